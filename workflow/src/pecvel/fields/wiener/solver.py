"""The Wiener filter, eq 56, by conjugate gradients: no covariance matrix is ever formed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array, finite
from pecvel.errors import InputError
from pecvel.fields.wiener.directions import Directions
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.operators import Operator
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.whitening import Nuisance, Whitening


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
        self.noise = Whitening(data.variance, data.nuisances)
        finite("the data", data.values)
        self._directions = Directions(len(data.values))

    def field_of(self, weights: Array) -> Field:
        """The field's covariance with the sum of the data's rows that `weights` gives."""
        sources = self.prior.zeros()
        self.data.operator.spread(weights, sources)
        return Field(self.prior, self.prior.correlate(sources))

    def filter(self, values: Array) -> Solution:
        """The posterior mean, had the data been `values`."""
        operator, noise = self.data.operator, self.noise

        def covariance(weights: Array) -> Array:
            field = self.field_of(noise.adjoint(weights))
            return weights + noise.apply(operator.read(field.meshes))

        weights, iterations = self._directions.solve(
            covariance, noise.apply(values), self._tolerance
        )
        if weights is None:
            raise InputError(
                f"the Wiener filter did not converge in {iterations} iterations; some errors are "
                "implausibly small, so check them and sigma_v"
            )
        flow = self.field_of(noise.adjoint(weights))
        residual = values - operator.read(flow.meshes)
        terms = noise.fit(residual)
        return Solution(flow, noise.named(terms), residual - noise.terms @ terms, iterations)

    @cached_property
    def mean(self) -> Solution:
        """The Wiener filter of the data."""
        return self.filter(self.data.values)

    def realization(self, rng: np.random.Generator) -> Solution:
        """A draw from the posterior: a constrained realisation (Hoffman & Ribak 1991)."""
        random, shared = Field(self.prior, self.prior.draw(rng)), self.noise.terms
        terms, noise = rng.normal(size=shared.shape[1]), rng.normal(0, self.noise.sigma)
        mock = self.data.operator.read(random.meshes) + shared @ terms + noise
        rest = self.filter(self.data.values - mock)
        nuisances = {key: own + rest.nuisances[key] for key, own in self.noise.named(terms).items()}
        return Solution(random + rest.field, nuisances, rest.residual + noise, rest.iterations)
