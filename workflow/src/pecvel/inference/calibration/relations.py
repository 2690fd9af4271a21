"""Tully-Fisher and the Fundamental Plane as one regression, forward or inverse.

Each has an `apparent` quantity [mag] that is an absolute one, Q, plus the distance modulus; a
`speed`, the logarithm of a linewidth or dispersion; and perhaps other distance-free terms.
"""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import column, heliocentric_stretch
from pecvel.errors import InputError
from pecvel.indicators.checks import Array
from pecvel.indicators.lognormal import modulus_from_distance

OBSERVABLES = {
    "tully-fisher": ("mag", "log_width"),
    "plane": ("log_radius", "log_dispersion", "log_brightness"),
}


@dataclass(frozen=True)
class Observables:
    """`apparent` [mag], `speed` and `others` (galaxy, term), and the errors of the first two."""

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


def observables(catalog: xr.Dataset, indicator: str) -> Observables:
    """For the plane, Q = −5ρ, with ρ the log10 of the effective radius [kpc/h]."""

    def error(role: str) -> Array:
        stated = catalog.get(f"{role}_err", xr.zeros_like(catalog[role]))
        return np.nan_to_num(stated.values)

    first, speed, *others = (column(catalog, role) for role in OBSERVABLES[indicator])
    rest = np.reshape(others, (len(others), len(speed))).T
    if indicator == "tully-fisher":
        return Observables(first, speed, rest, error("mag"), error("log_width"))
    # An angle gives the angular-diameter distance, which is (1 + z)² short of the modulus's.
    apparent = modulus_from_distance(heliocentric_stretch(catalog) ** 2) - 5 * first
    # Errors of radius and brightness nearly cancel in the plane, so they count as scatter.
    return Observables(apparent, speed, rest, np.zeros(len(speed)), error("log_dispersion"))


@dataclass(frozen=True)
class Relation:
    """y = polynomial in (x − `pivot`) + linear terms in (others − `centre`).

    Forward, y is Q and x the speed; inverse, the other way round. Coefficients run: zero point,
    slope, curvature if `curved`, and then the other terms.
    """

    pivot: float
    centre: Array
    curved: bool

    def design(self, x: Array, others: Array) -> Array:
        """The terms that the coefficients multiply, of shape (galaxy, coefficient)."""
        return np.c_[np.vander(x - self.pivot, 2 + self.curved, True), others - self.centre]

    def slope(self, coefficients: Array, x: Array) -> Array:
        """dy/dx."""
        return coefficients[1] + 2 * self.curvature(coefficients) * (x - self.pivot)

    def curvature(self, coefficients: Array) -> float:
        """The coefficient of (x − pivot)²."""
        return coefficients[2] if self.curved else 0.0

    def solve(self, coefficients: Array, y: Array, others: Array) -> Array:
        """The x that gives `y`, on the pivot's branch; NaN where the curve turns back first."""
        rise = y - self.design(np.full(len(y), self.pivot), others) @ coefficients
        square = 1 + 4 * self.curvature(coefficients) * rise / coefficients[1] ** 2
        root = np.sqrt(np.where(square > 0, square, np.nan))
        return self.pivot + 2 * rise / coefficients[1] / (1 + root)
