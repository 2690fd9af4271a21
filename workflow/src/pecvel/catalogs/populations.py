"""The kinds of galaxy that a mock survey can observe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pecvel.catalogs.observables import DistanceSurvey, ForwardSurvey, InverseSurvey, PlaneSurvey
from pecvel.core.checks import Array
from pecvel.indicators.fundamental_plane import PlanePopulation
from pecvel.indicators.lognormal import modulus_from_distance
from pecvel.indicators.luminosity import Schechter
from pecvel.indicators.tully_fisher import ForwardTullyFisher, InverseTullyFisher

_SIZE = np.array([0.25, 0, 0])


@dataclass(frozen=True)
class _ExponentialReach(Schechter):
    """Luminosities for which the share seen at distance r is exp(−r/`scale`)."""

    scale: float = 45.0
    mag_limit: float = 12.0

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.mag_limit - modulus_from_distance(rng.exponential(self.scale, count))


def _early_types(brightness: ArrayLike, dispersion: ArrayLike) -> PlanePopulation:
    """An illustration, not a fit: ρ = 0.5 ± 0.25, and a median magnitude of 12 at 100 Mpc/h.

    The arguments give i and s in terms of three unit deviates, the first of which is that of ρ.
    """
    mixing = np.array([_SIZE, brightness, dispersion])
    return PlanePopulation(np.array([0.5, 2.19, 2.2]), mixing @ mixing.T, zero_point=9.975)


EARLY_TYPES = _early_types([-0.225, 0.1, 0.12], [0, 0, 0.1])
"""The galaxies of Appendix A's figure and claims: s = 2.2 ± 0.1 and i = −0.9ρ + 1.2s ± 0.1."""


def early_types_with(scatter: float) -> PlanePopulation:
    """Those on the plane ρ = 1.2 s − 0.75 i, with `scatter` [mag] in s at fixed ρ and i."""
    brightness = np.array([-0.225, 0.12, 0])
    return _early_types(brightness, (_SIZE + 0.75 * brightness + [0, 0, scatter / 5]) / 1.2)


def tully_fisher_with(scatter: float) -> InverseTullyFisher:
    """The spirals' relation, with η = 0 at M = −22 and `scatter` [mag] in the moduli."""
    return InverseTullyFisher(-0.12, -2.64, 0.12 * scatter)


def population(
    indicator: str, scatter: float, mag_limit: float, scale: float | None
) -> DistanceSurvey:
    """Galaxies whose distance moduli by `indicator` scatter by `scatter` [mag].

    `indicator` is "inverse" or "forward" Tully-Fisher, or the inverse Fundamental "plane". The
    first has Schechter luminosities, unless `scale` [Mpc/h] asks for a selection exp(−r/scale).
    """
    if indicator == "forward":
        return ForwardSurvey(ForwardTullyFisher(-8.0, -22.0, scatter), mag_limit=mag_limit)
    if indicator == "plane":
        return PlaneSurvey(early_types_with(scatter), "dispersion", mag_limit)
    luminosity = _ExponentialReach(scale=scale, mag_limit=mag_limit) if scale else Schechter()
    return InverseSurvey(tully_fisher_with(scatter), luminosity, mag_limit)


def visible_share(
    survey: DistanceSurvey, mag_limit: float, distance: Array, rng: np.random.Generator
) -> Array:
    """The share of galaxies seen at each luminosity `distance` [Mpc/h], by counting."""
    count, nearby = 10**6, 1e-6
    absolute = survey.observe(np.full(count, nearby), rng)["mag"] - modulus_from_distance(nearby)
    return np.searchsorted(np.sort(absolute), mag_limit - modulus_from_distance(distance)) / count
