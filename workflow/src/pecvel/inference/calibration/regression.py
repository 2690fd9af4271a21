"""The likelihood of one observable given the others and the redshift, under selection.

A redshift gives the modulus up to the galaxy's velocity. That adds scatter, and also a shift,
because more galaxies move in from one side than from the other.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial
from scipy.optimize import minimize
from scipy.special import log_ndtr

from pecvel.indicators.checks import Array
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.inference.calibration.relations import Observables, Relation


class Moments(NamedTuple):
    """Of y before any truncation: its `mean`, the terms of that, and its response to velocity.

    `per_speed` is the change of y for each km/s, and `variance` that of y at a known distance.
    """

    mean: Array
    design: Array
    per_speed: Array
    variance: Array


@dataclass(frozen=True)
class Regression:
    """Galaxies whose redshift gives `modulus` [mag], too high by `per_speed` [mag] a km/s.

    `headroom` [mag] is how much fainter each could be and still be seen; the forward relation
    needs it. `sigma_v` [km/s] is the motion that no flow shares, and `limits` the cut in `modulus`.
    """

    data: Observables
    modulus: Array
    per_speed: Array
    limits: tuple[float, float]
    sigma_v: float
    curved: bool
    headroom: Array | None

    @property
    def forward(self) -> bool:
        """Whether Q is the variable that scatters."""
        return self.headroom is not None

    @cached_property
    def absolute(self) -> Array:
        """Q, had the galaxy no velocity."""
        return self.data.apparent - self.modulus

    @property
    def y(self) -> Array:
        """The variable that scatters."""
        return self.absolute if self.forward else self.data.speed

    @cached_property
    def relation(self) -> Relation:
        """Pivoted near the sample's middle, so that the coefficients are nearly independent."""
        x = self.data.speed if self.forward else self.absolute
        centre = np.round(np.median(self.data.others, axis=0), 1)
        return Relation(round(float(np.median(x)), 1), centre, self.curved)

    @cached_property
    def _true_absolute(self) -> Array:
        """⟨Q | apparent, redshift⟩, by Tweedie's formula."""
        rest = np.c_[np.ones(len(self.modulus)), self.data.others]
        typical = rest @ np.linalg.lstsq(rest, self.absolute)[0]
        near, far = (self.data.apparent - limit - typical for limit in self.limits)
        score = truncated_score(self.absolute - typical, far, near)
        # The error is Gaussian in distance, not in its logarithm.
        return self.absolute + (self.per_speed * self.sigma_v) ** 2 * (score + 1.5 * LN_PER_MAG)

    def moments(self, coefficients: Array, scatter: float) -> Moments:
        """For the relation's `coefficients` and its intrinsic `scatter` in y."""
        data, blur = self.data, (self.per_speed * self.sigma_v) ** 2
        x = data.speed if self.forward else self._true_absolute
        design, slope = self.relation.design(x, data.others), self.relation.slope(coefficients, x)
        mean = design @ coefficients
        if self.forward:
            # Volume grows outward, so at a given redshift a galaxy is more likely to be farther.
            variance = scatter**2 + data.apparent_error**2 + (slope * data.speed_error) ** 2
            return Moments(mean + 1.5 * LN_PER_MAG * blur, design, -self.per_speed, variance)
        variance = scatter**2 + data.speed_error**2 + (slope * data.apparent_error) ** 2
        mean = mean + self.relation.curvature(coefficients) * blur
        return Moments(mean, design, slope * self.per_speed, variance)

    def log_likelihood(self, moments: Moments, speed: float) -> Array:
        """Of each galaxy, if its whole velocity is normal with the rms `speed` [km/s]."""
        sigma = np.sqrt(moments.variance + (moments.per_speed * speed) ** 2)
        z = (self.y - moments.mean) / sigma
        seen = 0 if self.headroom is None else log_ndtr(z + self.headroom / sigma)
        return -(z**2) / 2 - np.log(sigma) - seen

    def linearised(self, moments: Moments, speed: float) -> tuple[Array, Array]:
        """Residuals that respond to the mean one for one, and their variance, flows included."""
        variance = moments.variance + (moments.per_speed * speed) ** 2
        residual, sigma = self.y - moments.mean, np.sqrt(variance)
        if self.headroom is None:
            return residual, variance
        limit = (residual + self.headroom) / sigma
        hazard = np.exp(-(limit**2) / 2 - log_ndtr(limit)) / np.sqrt(2 * np.pi)
        narrowing = np.maximum(1 - hazard * (limit + hazard), 1e-3)
        return (residual + sigma * hazard) / narrowing, variance / narrowing


def truncated_score(values: Array, low: Array, high: Array) -> Array:
    """dln p/dx at `values`, for p = exp(a quartic) seen only between each `low` and `high`."""
    centre, width = values.mean(), values.std()
    z, grid = (values - centre) / width, np.linspace(-8, 8, 801)
    # Beyond the bulk of the sample the exponent goes on in a straight line.
    edges = np.quantile(z, [0.002, 0.998])
    powers = [Polynomial.basis(n) for n in range(1, 5)]

    def basis(x: Array) -> Array:
        inside = np.clip(x, *edges)
        return np.transpose([p(inside) + p.deriv()(inside) * (x - inside) for p in powers])

    on_grid, mean = basis(grid), basis(z).mean(axis=0)
    first, last = ((edge - centre) / width for edge in (low, high))

    def cost(terms: Array) -> float:
        exponent = on_grid @ terms
        density = np.exp(exponent - exponent.max())
        total = np.cumsum(density) - density / 2
        seen = np.interp(last, grid, total) - np.interp(first, grid, total)
        return np.log(seen + 1e-12).mean() + exponent.max() - mean @ terms

    terms = minimize(cost, [0, -0.5, 0, 0], method="BFGS", tol=1e-4).x
    return Polynomial([0, *terms]).deriv()(np.clip(z, *edges)) / width
