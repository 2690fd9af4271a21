"""Tully-Fisher and the Fundamental Plane as one regression, forward or inverse.

Each has an `apparent` quantity [mag] that is an absolute one, Q, plus the distance modulus; a
`speed`, the logarithm of a linewidth or dispersion; and perhaps other distance-free terms.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import column, heliocentric_stretch, surveys_of
from pecvel.core.checks import Array, Index
from pecvel.errors import InputError
from pecvel.indicators.lognormal import modulus_from_distance

OBSERVABLES = {
    "tully-fisher": ("mag", "log_width"),
    "plane": ("log_radius", "log_dispersion", "log_brightness"),
}


@dataclass(frozen=True)
class Observables:
    """`apparent` [mag], `speed` and `others` (galaxy, term), and the errors of the first two.

    The last of the `others` mark the galaxies of each survey but the largest, for its zero point.
    """

    apparent: Array
    speed: Array
    others: Array
    apparent_error: Array
    speed_error: Array


def indicator_of(catalog: xr.Dataset) -> str:
    """The indicator whose observables the catalogue has."""
    for name, needed in OBSERVABLES.items():
        if all(role in catalog for role in needed):
            return name
    raise InputError(
        "a calibration needs mag and log_width, or else log_radius, log_dispersion and "
        "log_brightness; name them with --column ROLE=NAME"
    )


def lesser_surveys(survey: Index) -> Index:
    """The numbers of all surveys but the largest, from that of each galaxy's `survey`."""
    counts = np.bincount(survey)
    return np.delete(np.arange(len(counts)), counts.argmax())


def observables(catalog: xr.Dataset, indicator: str) -> Observables:
    """For the plane, Q = −5ρ, with ρ the log10 of the effective radius [kpc/h]."""

    def error(role: str) -> Array:
        stated = catalog.get(f"{role}_err", xr.zeros_like(catalog[role]))
        return np.nan_to_num(stated.values)

    first, speed, *others = (column(catalog, role) for role in OBSERVABLES[indicator])
    survey = surveys_of(catalog)[1]
    others += [1.0 * (survey == index) for index in lesser_surveys(survey)]
    rest = np.reshape(others, (len(others), len(speed))).T
    if indicator == "tully-fisher":
        return Observables(first, speed, rest, error("mag"), error("log_width"))
    # An angle gives the angular-diameter distance, which is (1 + z)² short of the modulus's.
    apparent = modulus_from_distance(heliocentric_stretch(catalog) ** 2) - 5 * first
    # Errors of radius and brightness nearly cancel in the plane, so they count as scatter.
    return Observables(apparent, speed, rest, np.zeros(len(speed)), error("log_dispersion"))


class Relation(NamedTuple):
    """y = `zero` + `slope`·x + `curvature`·x² + `linear`·others, all measured from their pivots.

    Forward, y is Q and x the speed; inverse, the other way round. Where ln of the slope has changed
    by `bend` the curve goes on straight, so it never turns and every y has one x.
    """

    zero: float
    slope: float
    curvature: float
    bend: float
    linear: Array

    @classmethod
    def of(cls, coefficients: Array) -> "Relation":
        """From a vector in the order of the fields."""
        zero, slope, curvature, bend = coefficients[:4]
        return cls(zero, slope, curvature, max(bend, 0.05), coefficients[4:])

    @property
    def _extremes(self) -> Array:
        """The least and the greatest slope, over that at the pivot."""
        return np.exp([-self.bend, self.bend])

    def slope_at(self, x: Array) -> Array:
        """dy/dx."""
        return self.slope + 2 * self.curvature * self._bent(x)

    def _bent(self, x: Array) -> Array:
        """The part of `x` over which the slope changes."""
        if not self.curvature:
            return x
        return np.clip(x, *np.sort((self._extremes - 1) * self.slope / (2 * self.curvature)))

    def at(self, x: Array, others: Array) -> Array:
        """y, for `others` of shape (galaxy, term)."""
        bent = self._bent(x)
        curve = self.slope * x + self.curvature * bent * (2 * x - bent)
        return self.zero + curve + others @ self.linear

    def bulge(self, x: Array, variance: Array) -> Array:
        """The mean of y over values about `x` with this `variance`, less y at `x`."""
        if not self.curvature:
            return np.zeros(len(x))
        step = np.sqrt(variance)
        # The mean change of slope, so that the result is smooth where the curve straightens.
        return (self.slope_at(x + step) - self.slope_at(x - step)) * step / 4

    def design(self, x: Array, others: Array) -> Array:
        """The derivatives of y by the coefficients, of shape (galaxy, coefficient)."""
        bent = self._bent(x)
        change = 2 * self.curvature / self.slope * bent
        by_bend = np.sign(change) * self.slope_at(x) * (x - bent)
        return np.c_[np.ones(len(x)), x + change * (x - bent), bent**2, by_bend, others]

    def solve(self, y: Array, others: Array) -> Array:
        """The x that gives `y`."""
        rise = (y - self.zero - others @ self.linear) / self.slope
        square = np.clip(1 + 4 * self.curvature / self.slope * rise, *self._extremes**2)
        # This is the root where the curve bends, and else a point on the right straight part.
        x = 2 * rise / (1 + np.sqrt(square))
        return x + (y - self.at(x, others)) / self.slope_at(x)
