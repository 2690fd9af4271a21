"""The Wiener filter, eq 56, by conjugate gradients: no covariance matrix is ever formed."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, finite, non_negative
from pecvel.errors import InputError
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.directions import Directions
from pecvel.fields.wiener.evidence import signal_evidence
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Nuisance, Whitening
from pecvel.fields.wiener.prior import Prior

__all__ = ["Nuisance", "Posterior", "Solution"]

PROBE_NORM = 300.0
"""The norm, over the noise, at which `Posterior.solve` takes each vector."""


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
        self.whitening = Whitening(data.noise, data.nuisances)
        finite("the data", data.values)
        self._directions = Directions(len(data.values))

    def field_of(self, weights: Array) -> Field:
        """The prior's covariance with the sum of the data's rows that `weights` gives."""
        sources = self.prior.zeros()
        self.data.operator.spread(weights, sources)
        return Field(self.prior, self.prior.correlate(sources))

    def _signal(self, weights: Array) -> Array:
        """The whitened covariance that the field gives the data, times `weights`."""
        field = self.field_of(self.whitening.adjoint(weights))
        return self.whitening.apply(self.data.operator.read(field.meshes))

    def filter(self, values: Array) -> Solution:
        """The posterior mean, had the data been `values`."""
        operator, noise = self.data.operator, self.whitening
        weights, iterations = self._directions.solve(
            lambda weights: weights + self._signal(weights), noise.apply(values), self._tolerance
        )
        if weights is None:
            raise InputError(
                f"the Wiener filter did not converge in {iterations} iterations; some errors are "
                "implausibly small, so check them and sigma_v"
            )
        flow = self.field_of(noise.adjoint(weights))
        residual = values - operator.read(flow.meshes)
        terms = noise.fit(residual)
        named, left = noise.named(terms), residual - noise.terms @ terms
        return Solution(self._with_flows(flow, named), named, left, iterations)

    def _with_flows(self, field: Field, amplitudes: dict[str, Array]) -> Field:
        return sum((flow * amplitudes[name][0] for name, flow in self.data.flows.items()), field)

    @cached_property
    def mean(self) -> Solution:
        """The Wiener filter of the data."""
        return self.filter(self.data.values)

    def realization(self, rng: np.random.Generator) -> Solution:
        """A draw from the posterior: a constrained realisation (Hoffman & Ribak 1991)."""
        random, shared = Field(self.prior, self.prior.draw(rng)), self.whitening.terms
        terms, noise = rng.normal(size=shared.shape[1]), self.data.noise.draw(rng)
        mock = self.data.operator.read(random.meshes) + shared @ terms + noise
        rest = self.filter(self.data.values - mock)
        drawn = self.whitening.named(terms)
        nuisances = {key: own + rest.nuisances[key] for key, own in drawn.items()}
        field = self._with_flows(random + rest.field, drawn)
        return Solution(field, nuisances, rest.residual + noise, rest.iterations)

    def solve(self, vectors: Array) -> Array:
        """C⁻¹ times each column of `vectors`, for the covariance C of the data, flow included.

        These are the weights of generalised least squares.
        """
        noise, solved = self.data.noise, np.zeros_like(vectors)
        for index, vector in enumerate(vectors.T):
            # The tolerance is absolute, so each vector is given the size of real data.
            if size := np.sqrt(vector**2 @ (1 / noise.variance)) / PROBE_NORM:
                solved[:, index] = noise.solve(size * self.filter(vector / size).residual)
        return solved

    def evidence(
        self, rng: np.random.Generator, power: ArrayLike = 1.0, probes: int = 8
    ) -> tuple[Array, Array]:
        """ln P(data), with the field and the nuisance terms integrated out, and its error.

        It is given for each factor `power` on the prior's spectrum, at the cost of one. The error
        is that of the random `probes`, and is largely the same for nearby factors.
        """
        white, factors = self.whitening.apply(self.data.values), non_negative("power", power)
        value, error = signal_evidence(self._signal, white, factors.ravel(), probes, rng)
        value -= (self.whitening.log_determinant() + len(white) * np.log(2 * np.pi)) / 2
        return value.reshape(factors.shape), error.reshape(factors.shape)
