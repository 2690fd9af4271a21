"""The kinds of galaxy that a mock survey of the sky can observe."""

from dataclasses import dataclass

import numpy as np

from pecvel.catalogs.observables import ForwardSurvey, InverseSurvey, PlaneSurvey, Survey
from pecvel.indicators.checks import Array
from pecvel.indicators.fundamental_plane import PlanePopulation
from pecvel.indicators.lognormal import modulus_from_distance
from pecvel.indicators.luminosity import Schechter
from pecvel.indicators.tully_fisher import ForwardTullyFisher, InverseTullyFisher


@dataclass(frozen=True)
class _ExponentialReach(Schechter):
    """Luminosities for which the share seen at distance r is exp(−r/`scale`)."""

    scale: float = 45.0
    mag_limit: float = 12.0

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.mag_limit - modulus_from_distance(rng.exponential(self.scale, count))


def _early_types(scatter: float) -> PlanePopulation:
    """An illustration, not a fit: ρ = 1.2 s − 0.75 i, with `scatter` [mag] in s at fixed ρ, i."""
    size, brightness = np.array([0.25, 0, 0]), np.array([-0.225, 0.12, 0])
    dispersion = (size + 0.75 * brightness + [0, 0, scatter / 5]) / 1.2
    mixing = np.array([size, brightness, dispersion])
    return PlanePopulation(np.array([0.5, 2.19, 2.2]), mixing @ mixing.T, zero_point=9.975)


def population(indicator: str, scatter: float, mag_limit: float, scale: float | None) -> Survey:
    """Galaxies whose distance moduli by `indicator` scatter by `scatter` [mag].

    `indicator` is "inverse" or "forward" Tully-Fisher, or the inverse Fundamental "plane". The
    first has Schechter luminosities, unless `scale` [Mpc/h] asks for a selection exp(−r/scale).
    """
    if indicator == "forward":
        return ForwardSurvey(ForwardTullyFisher(-8.0, -22.0, scatter), mag_limit=mag_limit)
    if indicator == "plane":
        return PlaneSurvey(_early_types(scatter), "dispersion", mag_limit)
    luminosity = _ExponentialReach(scale=scale, mag_limit=mag_limit) if scale else Schechter()
    return InverseSurvey(InverseTullyFisher(-0.12, -2.64, 0.12 * scatter), luminosity, mag_limit)


def visible_share(
    survey: Survey, mag_limit: float, distance: Array, rng: np.random.Generator
) -> Array:
    """The share of galaxies seen at each luminosity `distance` [Mpc/h], by counting."""
    count, nearby = 10**6, 1e-6
    absolute = survey.observe(np.full(count, nearby), rng)["mag"] - modulus_from_distance(nearby)
    return np.searchsorted(np.sort(absolute), mag_limit - modulus_from_distance(distance)) / count
