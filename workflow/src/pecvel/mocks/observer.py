"""What an observer in a periodic box sees of any galaxies: the one way to a mock catalogue.

The box's axes serve as Galactic axes, and the observer moves through the box as the Sun does
through the CMB.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.observables import Columns
from pecvel.catalogs.schema import make_catalog
from pecvel.core.checks import Array, Index
from pecvel.core.storage import described, labels
from pecvel.core.streams import Keyed, stream
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.cosmology.frames import sky_angles, solar_stretch
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance

NORTH_POLE = np.array([-0.483835, 0.746982, 0.455984])
"""The celestial pole in Galactic axes."""


@dataclass(frozen=True)
class SurveyCuts:
    """What is observed: cz [km/s] within limits, and a sky [degrees] without the Galactic plane."""

    cz_min: float
    cz_max: float
    latitude_min: float
    declination_max: float

    def on_sky(self, direction: Array) -> NDArray[np.bool_]:
        """Which unit vectors are observed."""
        off_plane = np.abs(direction[:, 2]) >= np.sin(np.radians(self.latitude_min))
        return off_plane & (
            direction @ NORTH_POLE <= np.sin(np.radians(self.declination_max)) + 1e-6
        )

    def sky_fraction(self, rng: np.random.Generator) -> float:
        """The share of the sky that is observed."""
        points = rng.normal(size=(100_000, 3))
        return float(self.on_sky(points / np.linalg.norm(points, axis=1, keepdims=True)).mean())


def observer_position(index: int, box: float, seed: int) -> Array:
    """Observer number `index` [Mpc/h]. Each run of eight is spread as far apart as can be."""
    corner = np.array([index >> axis & 1 for axis in range(3)]) / 2
    return (Keyed(stream(seed, "observers")).generator(index // 8).random(3) + corner) % 1 * box


def farthest_cz(box: float, omega_m: float) -> float:
    """The highest redshift [km/s] to which few galaxies scatter from beyond half the `box`."""
    return float(cosmological_cz(0.9 * (box / 2), omega_m))


class Sightings:
    """`tracers` as the observer sees them, with a random `motion` [km/s] along each line of sight.

    They have an `id`, an `offset` [Mpc/h] from the observer and a `velocity` [km/s].
    1 + z = (1 + z̄)(1 + v/c), and the luminosity distance is r (1 + v/c)(1 + z_helio).
    """

    def __init__(self, tracers: Columns, motion: Array | float, omega_m: float, h: float) -> None:
        self.id: NDArray[Any] = tracers["id"]
        self._omega_m, self._h = omega_m, h
        self.r = np.linalg.norm(tracers["offset"], axis=1)
        self.direction = tracers["offset"] / self.r[:, None]
        self.speed = np.einsum("ij,ij->i", tracers["velocity"], self.direction) + motion
        doppler = 1 + self.speed / LIGHT
        self.cz = (LIGHT + cosmological_cz(self.r, omega_m)) * doppler - LIGHT
        self._stretch = solar_stretch(self.cz, self.direction)
        self.luminosity_distance = self.r * self._stretch * doppler

    def within(self, cuts: SurveyCuts) -> Index:
        """The rows that pass the `cuts`."""
        in_range = (cuts.cz_min < self.cz) & (self.cz < cuts.cz_max)
        return np.flatnonzero(in_range & cuts.on_sky(self.direction))

    def catalog(self, rows: Index, measured: Columns, cuts: SurveyCuts) -> xr.Dataset:
        """The catalogue of some `rows`, of which a survey with these `cuts` has `measured` more.

        Its distances and angles are given as if each galaxy lay at its luminosity distance.
        """
        if not len(rows):
            raise InputError("the mock survey sees no galaxy; loosen its cuts")
        measured, stretch, moduli = dict(measured), self._stretch[rows], {}
        if "log_radius" in measured:
            measured["log_radius"] = measured["log_radius"] + 2 * np.log10(stretch)
        if "distance" in measured:
            moduli["mu"] = modulus_from_distance(measured["distance"] / self._h)
            moduli["mu_err"] = measured["sigma_ln"] / LN_PER_MAG
            measured |= {n: measured[n] / stretch for n in ("distance", "corrected_distance")}
        glon, glat = sky_angles(self.direction[rows])
        return make_catalog(
            self.id[rows],
            glon=glon,
            glat=glat,
            cz_cmb=self.cz[rows],
            **moduli,
            redshift_distance=comoving_distance(self.cz[rows], self._omega_m),
            true_distance=self.r[rows],
            true_velocity=self.speed[rows],
            **measured,
        ).assign_attrs(omega_m=self._omega_m, h=self._h, cz_min=cuts.cz_min, cz_max=cuts.cz_max)


def with_truth(
    catalog: xr.Dataset, observer: Array, radius: Array, share: Array, bias: float | None = None
) -> xr.Dataset:
    """A mock with its `observer`, the `share` that is seen at each `radius` [Mpc/h], and `bias`."""
    known = {
        "true_selection": described("radius", share, "1", "share of the galaxies that are seen"),
        "true_observer": described("component", observer, "Mpc/h", "observer's place in the box"),
    }
    if bias is not None:
        known["true_bias"] = described((), bias, "1", "linear bias of the galaxies")
    return catalog.assign(known).assign_coords(
        radius=described("radius", radius, "Mpc/h", "true distance"),
        component=labels("component", "xyz", "axis"),
    )
