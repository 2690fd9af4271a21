"""The toy model of section 6: one spherical overdensity, seen along any line of sight."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from pecvel.catalogs.observables import InverseSurvey, mock_catalog
from pecvel.core.checks import Array, finite, non_negative, single
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.indicators.luminosity import Schechter
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.selection import magnitude_limited_inverse
from pecvel.indicators.tully_fisher import InverseTullyFisher

# In scale radii; the profile is below 1e-18 there, so all the mass lies inside.
_OUTER_RADIUS = 14.0


@dataclass(frozen=True)
class ToyModel:
    """An overdensity of radius `scale` at distance `centre`, `angle` degrees off the line of sight.

    Lengths are in Mpc/h. The paper prints a scale of 1, whose flow peaks at 23 km/s and is lost in
    the noise of its own catalogue; 10 gives the figures that it describes.
    """

    centre: float = 80.0
    scale: float = 10.0
    amplitude: float = 1.0
    growth_rate: float = 1.0
    angle: float = 0.0
    r_max: float = 200.0
    survey: InverseSurvey = field(default_factory=InverseSurvey)

    def __post_init__(self) -> None:
        single("scale", self.scale)
        single("r_max", self.r_max)
        non_negative("centre", self.centre)
        non_negative("growth_rate", self.growth_rate)
        finite("angle", self.angle)
        if finite("amplitude", self.amplitude) < -1:
            raise InputError(f"an amplitude of {self.amplitude:g} makes the density negative")

    @property
    def sigma_ln(self) -> float:
        """Scatter in ln d."""
        return self.survey.relation.sigma_ln

    @property
    def parent(self) -> DistancePrior:
        """P(r) = r² n(r) of all galaxies out to the edge, before the magnitude limit."""
        return DistancePrior(self.density, r_max=self.r_max)

    @property
    def closest_approach(self) -> float:
        """The distance [Mpc/h] at which the line of sight passes the centre."""
        return float(self.centre * np.cos(np.radians(self.angle)))

    @property
    def prior(self) -> DistancePrior:
        """P(r) = r² n(r) S^inv(r) of the magnitude-limited catalogue, with its outer edge."""
        selection = magnitude_limited_inverse(self.survey.luminosity, self.survey.mag_limit)
        return DistancePrior(self.density, selection, r_max=self.r_max)

    def density(self, r: ArrayLike) -> Array:
        """n = 1 + δ at distances `r` along the line of sight (eq 53)."""
        _, radius = self._offset(r)
        return 1 + self.amplitude * _profile(radius)

    def velocity(self, r: ArrayLike) -> Array:
        """Line-of-sight velocity [km/s] of the linear infall, in the shape of `r` (eq 54)."""
        along, radius = self._offset(r)
        inner = np.minimum(radius, _OUTER_RADIUS)
        infall = _infall_rate()(inner) * (_OUTER_RADIUS / np.maximum(radius, _OUTER_RADIUS)) ** 3
        return -HUBBLE * self.growth_rate * self.amplitude * infall * along

    def _offset(self, r: ArrayLike) -> tuple[Array, Array]:
        """Offset from the centre along the line of sight [Mpc/h], and in all [scale radii]."""
        along = non_negative("true distance", r) - self.closest_approach
        return along, np.hypot(along, self.centre * np.sin(np.radians(self.angle))) / self.scale


def toy_catalog(model: ToyModel, rng: np.random.Generator, count: int = 20_000) -> xr.Dataset:
    """The magnitude-limited inverse Tully-Fisher catalogue of section 6.1, of `count` galaxies."""
    catalog = mock_catalog(model.survey, model.parent, count, rng, model.velocity)
    return catalog.assign_attrs(toy_model=json.dumps(asdict(model), default=float))


def model_of(catalog: xr.Dataset) -> ToyModel:
    """The model from which `toy_catalog` drew a catalogue."""
    if "toy_model" not in catalog.attrs:
        raise InputError("this catalogue was not drawn from the toy model")
    values = json.loads(catalog.attrs["toy_model"])
    survey = values.pop("survey")
    relation, luminosity = (
        InverseTullyFisher(**survey["relation"]),
        Schechter(**survey["luminosity"]),
    )
    return ToyModel(**values, survey=InverseSurvey(relation, luminosity, survey["mag_limit"]))


def _profile(radius: Array) -> Array:
    """δ of eq 53 at a radius in scale radii."""
    with np.errstate(over="ignore"):
        return 1 / (1 + radius ** (2 + radius))


@cache
def _infall_rate() -> CubicSpline:
    """x⁻³ ∫ δ u² du out to x scale radii, which is the speed of eq 54 over the radius."""
    radius = np.linspace(0, _OUTER_RADIUS, 1401)
    nodes, weights = np.polynomial.legendre.leggauss(128)
    fraction = (nodes + 1) / 2
    return CubicSpline(radius, _profile(np.outer(radius, fraction)) @ (fraction**2 * weights / 2))
