"""The weights w(r|d) of eq 60 on nodes along each galaxy's line of sight."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, evaluate_weight
from pecvel.core.units import HUBBLE
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior, RedshiftCut
from pecvel.indicators.quadrature import Conditional

DensityField = Callable[[Array], ArrayLike]
"""The galaxy density over its mean, at points of shape (n, 3) [Mpc/h]."""

REACH = 3.7
"""How far the nodes extend, in standard deviations of ln r."""
_FEWEST, _MOST = 7, 28
_NUDGE = 0.01


def cut_offset(cut: RedshiftCut | None, r: Array) -> Array:
    """⟨s − r⟩ [Mpc/h] of the galaxies at `r` that pass the cut: σ² dln P(pass)/dr."""
    if cut is None:
        return np.zeros_like(r)
    below, above = (np.log(np.maximum(cut(r + h), 1e-300)) for h in (-_NUDGE, _NUDGE))
    return (cut.sigma_v / HUBBLE) ** 2 * (above - below) / (2 * _NUDGE)


def mean_redshift(posterior: Conditional, cut: RedshiftCut | None) -> Array:
    """Each galaxy's mean s [Mpc/h] in the absence of flows, given its P(r|d)."""
    return posterior.expectation(lambda r: r + cut_offset(cut, r))


class Weights:
    """P(r|d) for each raw `distance`, on nodes about `step` [Mpc/h] apart.

    `radius` and `weight` run over all nodes; galaxy i has those from `start[i]` to `start[i + 1]`.
    `mean` [Mpc/h] and `variance` are those of its redshift coordinate s in the absence of flows.
    That mean is r̄ + `cut_offset`, because a redshift cut also selects on the random velocity.
    """

    def __init__(
        self,
        direction: Array,
        distance: Array,
        sigma_ln: Array,
        prior: DistancePrior,
        step: float,
        density: DensityField | None = None,
    ) -> None:
        self._prior = prior
        smooth = true_given_observed(distance, sigma_ln, prior)
        self.mean, self.variance = smooth.mean(), smooth.variance()
        spread = np.sqrt(np.log1p(self.variance / self.mean**2))
        self._count = np.clip(np.ceil(2 * REACH * spread * self.mean / step), _FEWEST, _MOST)
        self._count = self._count.astype(np.int64)
        self.start = np.append(0, np.cumsum(self._count))
        place = np.arange(self.start[-1]) - self.each(self.start[:-1] - 0.5)
        place = 2 * place / self.each(self._count) - 1
        centre = np.log(self.mean) - spread**2 / 2
        log_r = self.each(centre) + self.each(REACH * spread) * place
        self.radius = np.exp(log_r)
        chi2 = ((log_r - self.each(np.log(distance))) / self.each(sigma_ln)) ** 2
        self.weight = self._normalised(self.radius * prior(self.radius) * np.exp(-chi2 / 2))
        mean = mean_redshift(smooth, prior.redshift_cut)
        self.mean, self.cut_offset = mean, mean - self.mean
        if density:
            self._follow(density, direction)

    def _follow(self, density: DensityField, direction: Array) -> None:
        """Multiply by n(r). Moments change by what the nodes see, so quadrature errors cancel."""
        mean, variance = self.average(self.radius), self.covariance(self.radius, self.radius)
        points = np.repeat(direction, self._count, axis=0) * self.radius[:, None]
        factor = evaluate_weight("the density", lambda _: density(points), self.radius)
        # A galaxy has been seen here, so not even a void is empty.
        self.weight = self._normalised(self.weight * np.maximum(factor, 1e-3))
        self.mean = self.mean + self.average(self.radius) - mean
        self.variance = self.variance * self.covariance(self.radius, self.radius) / variance

    def _normalised(self, weight: Array) -> Array:
        return weight / self.each(np.add.reduceat(weight, self.start[:-1]))

    def each(self, values: Array) -> Array:
        """One value per galaxy, repeated for each of its nodes."""
        return np.repeat(values, self._count)

    def average(self, values: Array) -> Array:
        """Each galaxy's mean of `values`, given per node."""
        return np.add.reduceat(self.weight * values, self.start[:-1])

    def centred(self, values: Array) -> Array:
        """`values` less their galaxy's mean."""
        return values - self.each(self.average(values))

    def covariance(self, a: Array, b: Array) -> Array:
        """Each galaxy's covariance of two quantities given per node."""
        return self.average(self.centred(a) * b)

    def density_weight(self) -> Array:
        """The response of `mean` to the density contrast at each node: w (r − r̄)."""
        return self.weight * self.centred(self.radius)

    def velocity_weight(self) -> Array:
        """The response of `mean` to a displacement at each node.

        It is `weight`, except that near a redshift cut a flow also moves galaxies out of the
        catalogue, which takes back part of the shift.
        """
        cut = self._prior.redshift_cut
        if cut is None:
            return self.weight
        offset = cut_offset(cut, self.radius)
        gradient = (cut_offset(cut, self.radius + _NUDGE) - offset) / _NUDGE
        lost = self.centred(self.radius + offset) * offset / (cut.sigma_v / HUBBLE) ** 2
        return self.weight * (1 + gradient + lost)
