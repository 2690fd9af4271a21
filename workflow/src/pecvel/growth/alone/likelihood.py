"""The Gaussian likelihood of velocities, for any fσ8 and any sizes of the calibration's errors.

Only NumPy's linear algebra is used. SciPy's has threads of its own, and when the two alternate,
each waits on the cores for which the other is idling: that makes a fit four times as slow.
"""

import numpy as np

from pecvel.core.checks import Array
from pecvel.fields.wiener.evidence import terms_evidence
from pecvel.fields.wiener.noise import Noise

_CHUNK = 256
"""Columns at a time, so that no copy of them all is made in double precision."""


def _root(fisher: Array, widths: Array) -> np.ndarray:
    """The Cholesky factor of the terms' posterior precision, in units of their `widths`."""
    return np.linalg.cholesky(np.eye(len(widths)) + np.outer(widths, widths) * fisher)


def _evidence(products: Array, *blocks: Array) -> Array:
    """The last block is integrated out once for all choices of the others, and so on."""
    *earlier, last = blocks
    if not earlier:
        return terms_evidence(products[:-1, :-1], products[:-1, -1], last) - products[-1, -1] / 2
    first, found = len(products) - 1 - last.shape[1], []
    own, others = slice(first, -1), np.r_[:first, -1]
    for widths in last:
        root = _root(products[own, own], widths)
        part = np.linalg.solve(root, widths[:, None] * products[own, others])
        left = products[np.ix_(others, others)] - part.T @ part
        found.append(_evidence(left, *earlier) - np.log(np.diag(root)).sum())
    return np.stack(found, axis=-1)


class VelocityLikelihood:
    """Of `values` with the covariance `noise` + (fσ8)² `flow` `flow`ᵀ + `terms` W² `terms`ᵀ.

    `flow` has the shape (object, mode) and `terms` (object, term). W is diagonal, and holds the
    terms' prior `widths`. Everything is reduced once to matrices of the size of those columns.
    """

    def __init__(self, values: Array, noise: Noise, flow: Array, terms: Array) -> None:
        self._values, self._noise = values, noise
        self._flow = np.empty(flow.shape, np.float32)
        for start in range(0, flow.shape[1], _CHUNK):
            self._flow[:, start : start + _CHUNK] = noise.whiten(flow[:, start : start + _CHUNK])
        self._white = white = noise.whiten(np.c_[terms, values])
        strength, self._mixing = np.linalg.eigh(self._flow.T @ self._flow)
        self._strength, self._own = np.maximum(strength, 0, dtype=float), white.T @ white
        self._shared = np.float64(self._mixing.T @ (self._flow.T @ np.float32(white)))

    def _gain(self, fsigma8: float) -> Array:
        """The posterior variance of each mode's amplitude, were the terms known."""
        return fsigma8**2 / (1 + fsigma8**2 * self._strength)

    def _products(self, fsigma8: float) -> Array:
        """XᵀC⁻¹X, where X has the terms and then the values, and C lacks the terms."""
        return self._own - self._shared.T * self._gain(fsigma8) @ self._shared

    def _reduced(self, fsigma8: float) -> tuple[Array, Array, float]:
        """Its parts: TᵀC⁻¹T, TᵀC⁻¹ values and χ²."""
        left = self._products(fsigma8)
        return left[:-1, :-1], left[:-1, -1], left[-1, -1]

    def log(self, fsigma8: float, *blocks: Array) -> Array:
        """ln P(values), with an axis for each of the `blocks` into which the terms are cut.

        A block has its terms' widths, with a row for each choice of them.
        """
        volume = np.log1p(fsigma8**2 * self._strength).sum() + self._noise.log_determinant()
        volume += len(self._values) * np.log(2 * np.pi)
        return _evidence(self._products(fsigma8), *blocks) - volume / 2

    def terms(self, fsigma8: float, widths: Array) -> tuple[Array, Array]:
        """The posterior mean and covariance of the terms' amplitudes."""
        fisher, pull, _ = self._reduced(fsigma8)
        square = np.outer(widths, widths)
        covariance = square * np.linalg.inv(np.eye(len(pull)) + square * fisher)
        return covariance @ pull, covariance

    def chi2(self, fsigma8: float, widths: Array) -> float:
        """Of the values, under their whole covariance."""
        _, pull, chi2 = self._reduced(fsigma8)
        return float(chi2 - pull @ self.terms(fsigma8, widths)[0])

    def left_out(self, fsigma8: float, widths: Array) -> tuple[Array, Array]:
        """Each value less its prediction from all the others, and the variance of that."""
        gain, (fisher, pull, _) = self._gain(fsigma8), self._reduced(fsigma8)
        # With the flow integrated out: N C⁻¹ of the terms and of the values, whitened.
        fitted = self._flow @ np.float32(self._mixing @ (gain[:, None] * self._shared))
        left = self._noise.adjoint(self._white - fitted)
        inverse = np.linalg.inv(_root(fisher, widths))
        terms = inverse @ (left[:, :-1] * widths).T
        precision = 1 / self._noise.own_variance - np.sum(terms**2, axis=0)
        scaled = (self._mixing * np.sqrt(gain)).astype(np.float32)
        for start in range(0, len(gain), _CHUNK):
            part = self._noise.adjoint(self._flow @ scaled[:, start : start + _CHUNK])
            precision -= np.einsum("ij,ij->i", part, part)
        weights = left[:, -1] - inverse @ (widths * pull) @ terms
        return weights / precision, 1 / precision
