"""The Wiener filter, eq 56, by conjugate gradients: no covariance matrix is ever formed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pecvel.errors import InputError
from pecvel.fields.wiener.directions import Directions
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.operators import Operator
from pecvel.fields.wiener.prior import Prior
from pecvel.indicators.checks import Array, finite, positive


class Nuisance(NamedTuple):
    """Linear terms to marginalise: `templates` (row, term), with Gaussian priors of sd `width`."""

    templates: Array
    width: float


@dataclass(frozen=True)
class Data:
    """values = operator(field) + nuisance terms + independent noise of this `variance`."""

    operator: Operator
    values: Array
    variance: Array
    nuisances: dict[str, Nuisance] = field(default_factory=dict)

    def marginalising(self, **nuisances: Nuisance) -> "Data":
        """The same data with more nuisance terms."""
        return replace(self, nuisances=self.nuisances | nuisances)


class Solution(NamedTuple):
    """A field and nuisance terms, and what they leave of the data."""

    field: Field
    nuisances: dict[str, Array]
    residual: Array
    iterations: int


class Posterior:
    """The Gaussian distribution of the field, given a prior and data.

    Iteration stops when the norm of the whitened residual is below `tolerance`. Any linear function
    of the field is then within half that many posterior standard deviations of its exact value.
    The default is 3 × 10⁻⁴ of the noise in each row, and at most 0.2. Each solve starts from what
    the earlier ones found, so their order matters within that tolerance.
    """

    def __init__(self, prior: Prior, data: Data, tolerance: float | None = None) -> None:
        self.prior, self.data = prior, data
        self._tolerance = tolerance or min(3e-4 * len(data.values) ** 0.5, 0.2)
        self._sigma = np.sqrt(positive("the noise variance", data.variance))
        finite("the data", data.values)
        terms = [term.templates * term.width for term in data.nuisances.values()]
        self._terms = np.hstack([np.empty((len(self._sigma), 0)), *terms])
        self._u, self._s, self._vt = np.linalg.svd(self._terms / self._sigma[:, None], False)
        self._directions = Directions(len(self._sigma))

    def _shrink(self, rows: Array) -> Array:
        """With 1/σ, this whitens noise and nuisance terms together."""
        return rows - self._u @ ((1 - 1 / np.hypot(1, self._s)) * (rows @ self._u))

    def _field(self, weights: Array) -> Field:
        sources = self.prior.zeros()
        self.data.operator.spread(self._shrink(weights) / self._sigma, sources)
        return Field(self.prior, self.prior.correlate(sources))

    def filter(self, values: Array) -> Solution:
        """The posterior mean, had the data been `values`."""
        operator = self.data.operator

        def covariance(weights: Array) -> Array:
            return weights + self._shrink(operator.read(self._field(weights).meshes) / self._sigma)

        whitened = self._shrink(values / self._sigma)
        weights, iterations = self._directions.solve(covariance, whitened, self._tolerance)
        if weights is None:
            raise InputError(
                f"the Wiener filter did not converge in {iterations} iterations; some errors are "
                "implausibly small, so check them and sigma_v"
            )
        flow = self._field(weights)
        residual = values - operator.read(flow.meshes)
        terms = (self._s / (1 + self._s**2) * ((residual / self._sigma) @ self._u)) @ self._vt
        return Solution(flow, self._named(terms), residual - self._terms @ terms, iterations)

    def _named(self, terms: Array) -> dict[str, Array]:
        named = {}
        for name, (templates, width) in self.data.nuisances.items():
            own, terms = np.split(terms, [templates.shape[1]])
            named[name] = width * own
        return named

    @cached_property
    def mean(self) -> Solution:
        """The Wiener filter of the data."""
        return self.filter(self.data.values)

    def realization(self, rng: np.random.Generator) -> Solution:
        """A draw from the posterior: a constrained realisation (Hoffman & Ribak 1991)."""
        random, terms = Field(self.prior, self.prior.draw(rng)), rng.normal(size=len(self._vt.T))
        noise = rng.normal(0, self._sigma)
        mock = self.data.operator.read(random.meshes) + self._terms @ terms + noise
        rest = self.filter(self.data.values - mock)
        nuisances = {name: own + rest.nuisances[name] for name, own in self._named(terms).items()}
        return Solution(random + rest.field, nuisances, rest.residual + noise, rest.iterations)
