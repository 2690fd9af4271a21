"""Monte Carlo catalogues on one line of sight, made the way a survey makes them.

Galaxies get magnitudes and linewidths (or sizes), those too faint are dropped, and distances
come from the indicator. No formula for P(r|d) or for a selection function shapes the raw
distances, so these catalogues can test such formulae.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import make_catalog
from pecvel.core.checks import Array, Profile, finite, non_negative, whole
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.indicators.fundamental_plane import PlanePopulation, apparent_mag
from pecvel.indicators.lognormal import corrected_distance, modulus_from_distance
from pecvel.indicators.luminosity import GaussianWidths, Schechter, look_up
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.redshift import redshift_distance
from pecvel.indicators.selection import magnitude_limited_forward
from pecvel.indicators.tully_fisher import ForwardTullyFisher, InverseTullyFisher

Columns = dict[str, Array]

# Both have 0.3 mag of scatter, and η = 0 at M = −22.
_INVERSE = InverseTullyFisher(slope=-0.12, intercept=-2.64, scatter=0.036)
_FORWARD = ForwardTullyFisher(slope=-8.0, intercept=-22.0, scatter=0.3)
_BATCH = 100_000
_LOWEST_YIELD = 1e-5


class DistanceSurvey(Protocol):
    """A population of galaxies, a distance indicator and a magnitude limit."""

    def observe(self, r: Array, rng: np.random.Generator) -> Columns:
        """Catalogue columns for those galaxies at true distances `r` [Mpc/h] that are seen."""


@dataclass(frozen=True)
class InverseSurvey:
    """Schechter luminosities, with linewidths scattered about the inverse relation (eq 19)."""

    relation: InverseTullyFisher = _INVERSE
    luminosity: Schechter = field(default_factory=Schechter)
    mag_limit: float = 12.0

    def observe(self, r: Array, rng: np.random.Generator) -> Columns:
        """See `DistanceSurvey.observe`."""
        absolute = self.luminosity.sample(r.size, rng)
        width = rng.normal(self.relation.log_width(absolute), self.relation.scatter)
        return _observe_spirals(self, r, absolute, width)


@dataclass(frozen=True)
class ForwardSurvey:
    """Gaussian linewidths, with magnitudes scattered about the forward relation (eq 12)."""

    relation: ForwardTullyFisher = _FORWARD
    widths: GaussianWidths = field(default_factory=GaussianWidths)
    mag_limit: float = 12.0

    def observe(self, r: Array, rng: np.random.Generator) -> Columns:
        """See `DistanceSurvey.observe`; the corrected distance includes the S^frw correction."""
        width = self.widths.sample(r.size, rng)
        absolute = rng.normal(self.relation.absolute_mag(width), self.relation.scatter)
        selection = magnitude_limited_forward(self.relation, self.widths, self.mag_limit)
        return _observe_spirals(self, r, absolute, width, selection)


@dataclass(frozen=True)
class PlaneSurvey:
    """Early-type galaxies, with distances from one `form` of the Fundamental Plane (Appendix A)."""

    population: PlanePopulation
    form: str = "dispersion"
    mag_limit: float = 12.0

    def observe(self, r: Array, rng: np.random.Generator) -> Columns:
        """See `DistanceSurvey.observe`.

        The "brightness" form's selection depends on the unknown r, so its corrected distance has
        only the lognormal correction and stays biased.
        """
        size, brightness, dispersion = self.population.sample(r.size, rng)
        angle = size - np.log10(r)
        mag = apparent_mag(angle, brightness, self.population.zero_point)
        observables = {
            "log_radius": angle,
            "log_brightness": brightness,
            "log_dispersion": dispersion,
        }
        seen = _visible(self.mag_limit, r, mag=mag, **observables)
        plane = self.population.plane(self.form)
        distance = plane.distance(**{name: seen[name] for name in observables})
        joint = self.population.selection(self.form, self.mag_limit)
        selection = (lambda d: joint(d, d)) if self.form == "forward" else None
        return seen | _distances(distance, plane.sigma_ln, selection)


def mock_catalog(
    survey: DistanceSurvey,
    parent: DistancePrior,
    count: int,
    rng: np.random.Generator,
    velocity: Profile | None = None,
    sigma_v: float = 0.0,
) -> xr.Dataset:
    """A catalogue of exactly `count` galaxies that `survey` sees along one line of sight.

    `parent` is their distribution before the survey's magnitude limit, usually r² n(r) out to an
    edge. `velocity` is V(r) [km/s], and `sigma_v` [km/s] a random motion added to it.
    """
    if parent.redshift_cut is not None:
        raise InputError("the parent population has no redshifts yet: cut the catalogue instead")
    draw = _distance_sampler(parent)
    batches: list[Columns] = []
    found = 0
    while found < whole("count", count):
        batches.append(survey.observe(draw(rng.random(_BATCH)), rng))
        found += batches[-1]["true_distance"].size
        if len(batches) >= 10 and found < _LOWEST_YIELD * _BATCH * len(batches):
            raise InputError(
                f"only {found} of {_BATCH * len(batches)} galaxies pass the magnitude limit; "
                "make it fainter or bring r_max nearer"
            )
    columns = {name: np.concatenate([b[name] for b in batches])[:count] for name in batches[0]}
    r = columns["true_distance"]
    dispersion = non_negative("sigma_v", sigma_v) / HUBBLE
    s = redshift_distance(r, velocity) + rng.normal(0, dispersion, count)
    return make_catalog(redshift_distance=s, true_velocity=HUBBLE * (s - r), **columns)


def _distance_sampler(parent: DistancePrior) -> Callable[[Array], Array]:
    """The function from quantiles to true distances [Mpc/h]."""
    r, density = parent.tabulate(20_001)
    cumulative = np.append(0, np.cumsum(density[1:] + density[:-1]))
    return lambda quantile: look_up(quantile * cumulative[-1], cumulative, r)


def _observe_spirals(
    survey: InverseSurvey | ForwardSurvey,
    r: Array,
    absolute_mag: Array,
    width: Array,
    selection: Profile | None = None,
) -> Columns:
    mag = absolute_mag + modulus_from_distance(r)
    seen = _visible(survey.mag_limit, r, mag=mag, log_width=width)
    distance = survey.relation.distance(seen["mag"], seen["log_width"])
    return seen | _distances(distance, survey.relation.sigma_ln, selection)


def _visible(mag_limit: float, r: Array, **observables: Array) -> Columns:
    keep = observables["mag"] < finite("mag_limit", mag_limit)
    return {name: values[keep] for name, values in (observables | {"true_distance": r}).items()}


def _distances(distance: Array, sigma_ln: float, selection: Profile | None = None) -> Columns:
    return {
        "distance": distance,
        "corrected_distance": corrected_distance(distance, sigma_ln, selection),
        "sigma_ln": np.full(distance.shape, sigma_ln),
    }
