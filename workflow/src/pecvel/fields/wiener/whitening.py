"""The covariance of independent noise and nuisance terms, which is diagonal plus low rank."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pecvel.core.checks import Array, positive


class Nuisance(NamedTuple):
    """Linear terms to marginalise, with Gaussian priors of sd `width`.

    `templates` has the shape (row, term), and may be sparse.
    """

    templates: Array
    width: float


class Whitening:
    """N = diag(`variance`) + T Tᵀ, where T has the `nuisances`' templates times their widths."""

    def __init__(self, variance: Array, nuisances: Mapping[str, Nuisance]) -> None:
        self.sigma, self._nuisances = np.sqrt(positive("the noise variance", variance)), nuisances
        parts = [sparse.csr_array(term.templates) * term.width for term in nuisances.values()]
        self.terms = sparse.hstack([sparse.csr_array((len(variance), 0)), *parts], format="csr")
        self._scaled = sparse.diags_array(1 / self.sigma) @ self.terms
        self._adjoint = self._scaled.T
        strength, modes = np.linalg.eigh((self._adjoint @ self._scaled).toarray())
        root = np.sqrt(1 + np.maximum(strength, 0))
        self._shrinking, self._fitting = (
            modes / (root + root**2) @ modes.T,
            modes / root**2 @ modes.T,
        )

    def _shrink(self, rows: Array) -> Array:
        return rows - self._scaled @ (self._shrinking @ (self._adjoint @ rows))

    def apply(self, values: Array) -> Array:
        """W `values`, where WᵀW = N⁻¹. Here and below, `values` may have several columns."""
        return self._shrink((values.T / self.sigma).T)

    def adjoint(self, values: Array) -> Array:
        """Wᵀ `values`."""
        return (self._shrink(values).T / self.sigma).T

    def fit(self, residual: Array) -> Array:
        """The posterior mean of the amplitudes of `terms`."""
        return self._fitting @ (self._adjoint @ (residual / self.sigma))

    def named(self, amplitudes: Array) -> dict[str, Array]:
        """`amplitudes` of `terms`, as those of each nuisance's own templates."""
        named = {}
        for name, (templates, width) in self._nuisances.items():
            own, amplitudes = np.split(amplitudes, [templates.shape[1]])
            named[name] = width * own
        return named

    def covariance(self, weights: Array) -> Array:
        """Of the sums that the columns of `weights` (row, sum) give: weightsᵀ N weights."""
        own, shared = weights.T * self.sigma, weights.T @ self.terms
        return own @ own.T + shared @ shared.T
