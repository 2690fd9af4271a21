"""The probability of Gaussian data with a signal integrated out, for choosing its size."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh_tridiagonal

from pecvel.core.checks import Array, whole
from pecvel.errors import unconverged

_MOST_STEPS, _CHECKED_EVERY = 600, 8
_SETTLED = 0.01
"""The change of a log likelihood, between checks, at which its integral counts as converged."""

Multiply = Callable[[Array], Array]


def terms_evidence(fisher: Array, pull: Array, widths: Array) -> Array:
    """The gain in ln P(data) from allowing some linear terms, for each row of prior `widths`.

    For their templates T and the data's covariance C without them, `fisher` is Tᵀ C⁻¹ T and `pull`
    is Tᵀ C⁻¹ data. `widths` has the shape (choice, term).
    """
    precision = np.eye(len(pull)) + fisher * widths[:, None] * widths[..., None]
    scaled = (widths * pull)[..., None]
    gain = np.sum(scaled * np.linalg.solve(precision, scaled), axis=(1, 2))
    return (gain - np.linalg.slogdet(precision)[1]) / 2


def _lanczos(
    multiply: Multiply, start: Array, function: Callable[[Array], Array]
) -> tuple[Array, Array, Array]:
    """A Krylov basis from `start`, and the matrix's eigenvalues and eigenvectors within it.

    It grows until startᵀ `function`(matrix) start settles. `function` gives (choice, eigenvalue).
    """
    size, norm = len(start), np.linalg.norm(start)
    # Rows cost no memory until written.
    basis, diagonal, beside = np.empty((min(size, _MOST_STEPS), size)), [], list[float]()
    vector, before = start / norm, np.full(1, np.inf)
    for count in range(1, len(basis) + 1):
        basis[count - 1], image = vector, multiply(vector)
        diagonal.append(vector @ image)
        for _ in range(2):  # Once leaves too much of the large eigenvalues.
            image = image - (basis[:count] @ image) @ basis[:count]
        length = float(np.linalg.norm(image))
        ended = count == size or length <= 1e-9 * max(diagonal)
        if ended or count % _CHECKED_EVERY == 0:
            values, vectors = eigh_tridiagonal(diagonal, beside)
            values = np.maximum(values, 0)
            now = norm**2 * function(values) @ vectors[0] ** 2
            if ended or np.abs(now - before).max() < _SETTLED:
                return basis[:count], values, vectors
            before = now
        vector = image / length
        beside.append(length)
    raise unconverged("the evidence")


def signal_evidence(
    multiply: Multiply, white: Array, factors: Array, probes: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """−(χ² + ln det)/2 of `white` data of covariance 1 + factor × B, and its error, by factor.

    `multiply` applies B. Lanczos quadrature from the data gives χ², and spans the directions in
    which B is large. Their share of ln det is summed; the rest's is sampled by random `probes`.
    """

    def logarithm(values: Array) -> Array:
        return np.log1p(factors[:, None] * values)

    def inverse(values: Array) -> Array:
        return 1 / (1 + factors[:, None] * values)

    start = white if white.any() else rng.standard_normal(len(white))
    basis, values, vectors = _lanczos(multiply, start, inverse)
    chi2 = white @ white * inverse(values) @ vectors[0] ** 2
    # The quadrature is exact only for the vectors that are well before the last.
    count = len(basis) if len(basis) == len(white) else len(basis) * 2 // 3
    known = logarithm(values) @ np.sum(vectors[:count] ** 2, axis=0)
    rest = np.zeros((whole("probes", probes, 2), len(factors)))
    for row in rest if count < len(white) else ():
        probe = rng.choice([-1.0, 1.0], len(white))
        probe -= (basis[:count] @ probe) @ basis[:count]
        _, nodes, modes = _lanczos(multiply, probe, logarithm)
        row[:] = probe @ probe * logarithm(nodes) @ modes[0] ** 2
    return -(chi2 + known + rest.mean(axis=0)) / 2, rest.std(axis=0, ddof=1) / np.sqrt(probes) / 2
