"""What data hold besides the field: noise, diagonal or with a full covariance, and nuisance terms.

Wherever `values` are taken, they have one entry or one row for each datum.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg import block_diag, cho_solve, solve_triangular

from pecvel.core.checks import Array, Index, finite, positive
from pecvel.errors import InputError


class Noise:
    """Gaussian noise of this `variance` in each row: the covariance N = L Lᵀ.

    Rows are independent, except that those listed in `rows` have the `correlation` matrix.
    """

    def __init__(
        self, variance: ArrayLike, rows: ArrayLike = (), correlation: Array | None = None
    ) -> None:
        self.variance = positive("the noise variance", variance)
        self._sigma, self.rows = np.sqrt(self.variance), np.asarray(rows, np.intp)
        self.correlation = np.eye(0) if correlation is None else correlation
        try:
            self._root = np.linalg.cholesky(self.correlation)
        except np.linalg.LinAlgError:
            raise InputError("the covariance is not positive definite") from None

    @classmethod
    def full(cls, covariance: ArrayLike) -> Self:
        """The noise with this `covariance` matrix."""
        matrix = finite("the covariance", covariance)
        if matrix.ndim != 2 or len(matrix) != len(matrix.T):
            raise InputError(f"the covariance must be square, not of shape {matrix.shape}")
        sigma = np.sqrt(positive("the covariance's diagonal", np.diag(matrix)))
        correlation = matrix / np.outer(sigma, sigma)
        if not np.allclose(correlation, correlation.T, atol=1e-4):
            raise InputError("the covariance is not symmetric")
        return cls(sigma**2, np.arange(len(sigma)), correlation)

    @classmethod
    def stacked(cls, *parts: "Noise") -> Self:
        """That of the rows of independent `parts`, one after another."""
        starts = np.cumsum([0, *(len(part.variance) for part in parts[:-1])])
        return cls(
            np.concatenate([part.variance for part in parts]),
            np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=True)]),
            block_diag(*(part.correlation for part in parts)),
        )

    def only(self, rows: Index) -> "Noise":
        """That of some of the rows, in the given order."""
        place = np.full(len(self.variance), -1)
        place[self.rows] = np.arange(len(self.rows))
        kept = place[rows][place[rows] >= 0]
        shared = np.flatnonzero(place[rows] >= 0)
        return Noise(self.variance[rows], shared, self.correlation[np.ix_(kept, kept)])

    def whiten(self, values: Array) -> Array:
        """L⁻¹ `values`: noise becomes independent and of unit variance."""
        white = (values.T / self._sigma).T
        white[self.rows] = solve_triangular(self._root, white[self.rows], lower=True)
        return white

    def whiten_sparse(self, columns: sparse.csr_array) -> sparse.csr_array:
        """As `whiten`, and as sparse as the correlations allow."""
        white = sparse.diags_array(1 / self._sigma) @ columns
        if not (own := white[self.rows].toarray()).size:
            return white
        change = sparse.csr_array(solve_triangular(self._root, own, lower=True) - own)
        return white + sparse.eye_array(white.shape[0], format="csc")[:, self.rows] @ change

    def adjoint(self, values: Array) -> Array:
        """L⁻ᵀ `values`."""
        mixed = np.array(values, float)
        mixed[self.rows] = solve_triangular(self._root.T, mixed[self.rows])
        return (mixed.T / self._sigma).T

    def solve(self, values: Array) -> Array:
        """N⁻¹ `values`."""
        solved, sigma = (values.T / self.variance).T, self._sigma[self.rows]
        own = cho_solve((self._root, True), (values[self.rows].T / sigma).T)
        solved[self.rows] = (own.T / sigma).T
        return solved

    @cached_property
    def own_variance(self) -> Array:
        """Of each row's noise, given that of all the others."""
        own = self.variance.copy()
        inverse = solve_triangular(self._root, np.eye(len(self.rows)), lower=True)
        own[self.rows] /= np.sum(inverse**2, axis=0)
        return own

    def own(self, values: Array) -> Array:
        """One noise of each row, less what that of the others leads one to expect of it."""
        return self.own_variance * self.solve(values) if len(self.rows) else values

    def covariance(self, weights: Array) -> Array:
        """Of the sums that the columns of `weights` (row, sum) give: weightsᵀ N weights."""
        coloured = weights.T * self._sigma
        coloured[:, self.rows] = coloured[:, self.rows] @ self._root
        return coloured @ coloured.T

    def draw(self, rng: np.random.Generator) -> Array:
        """Random noise."""
        white = rng.standard_normal(len(self._sigma))
        white[self.rows] = self._root @ white[self.rows]
        return self._sigma * white

    def log_determinant(self) -> float:
        """ln det N."""
        return float(np.log(self.variance).sum() + 2 * np.log(np.diag(self._root)).sum())


class Nuisance(NamedTuple):
    """Linear terms to marginalise, with Gaussian priors of sd `width`.

    `templates` has the shape (row, term), and may be sparse.
    """

    templates: Array
    width: float


class Whitening:
    """M = N + T Tᵀ: the `noise`, and the `nuisances`' templates times their widths."""

    def __init__(self, noise: Noise, nuisances: Mapping[str, Nuisance]) -> None:
        self._noise, self._nuisances = noise, nuisances
        parts = [sparse.csr_array(term.templates) * term.width for term in nuisances.values()]
        none = sparse.csr_array((len(noise.variance), 0))
        self.terms = sparse.hstack([none, *parts], format="csr")
        self._scaled = noise.whiten_sparse(self.terms)
        self._adjoint = self._scaled.T
        strength, modes = np.linalg.eigh((self._adjoint @ self._scaled).toarray())
        self._roots = root = np.sqrt(1 + np.maximum(strength, 0))
        self._shrinking, self._fitting = (
            modes / (root + root**2) @ modes.T,
            modes / root**2 @ modes.T,
        )

    def _shrink(self, rows: Array) -> Array:
        return rows - self._scaled @ (self._shrinking @ (self._adjoint @ rows))

    def apply(self, values: Array) -> Array:
        """W `values`, where WᵀW = M⁻¹."""
        return self._shrink(self._noise.whiten(values))

    def adjoint(self, values: Array) -> Array:
        """Wᵀ `values`."""
        return self._noise.adjoint(self._shrink(values))

    def fit(self, residual: Array) -> Array:
        """The posterior mean of the amplitudes of `terms`."""
        return self._fitting @ (self._adjoint @ self._noise.whiten(residual))

    def named(self, amplitudes: Array) -> dict[str, Array]:
        """`amplitudes` of `terms`, as those of each nuisance's own templates."""
        named = {}
        for name, (templates, width) in self._nuisances.items():
            own, amplitudes = np.split(amplitudes, [templates.shape[1]])
            named[name] = width * own
        return named

    def covariance(self, weights: Array) -> Array:
        """Of the sums that the columns of `weights` (row, sum) give: weightsᵀ M weights."""
        shared = weights.T @ self.terms
        return self._noise.covariance(weights) + shared @ shared.T

    def log_determinant(self) -> float:
        """ln det M."""
        return self._noise.log_determinant() + 2 * float(np.log(self._roots).sum())
