"""A mock survey of the sky, by an observer anywhere in a snapshot.

The box's axes serve as Galactic axes, and the observer moves through the box as the Sun does
through the CMB.
"""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.observables import Columns, Survey
from pecvel.catalogs.populations import visible_share
from pecvel.catalogs.schema import directions, make_catalog
from pecvel.core.checks import Array
from pecvel.core.jit import kernel
from pecvel.core.progress import track
from pecvel.core.storage import Chunks, described
from pecvel.core.streams import Keyed
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.cosmology.frames import sky_angles, solar_stretch
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance
from pecvel.mesh.grid import Real

_NORTH_POLE = np.array([-0.483835, 0.746982, 0.455984])
"""The celestial pole in Galactic axes."""


@dataclass(frozen=True)
class Footprint:
    """What is observed: cz [km/s] within limits, and a sky [degrees] without the Galactic plane."""

    cz_min: float
    cz_max: float
    latitude_min: float
    declination_max: float

    def on_sky(self, direction: Array) -> NDArray[np.bool_]:
        """Which unit vectors are observed."""
        off_plane = np.abs(direction[:, 2]) >= np.sin(np.radians(self.latitude_min))
        return off_plane & (
            direction @ _NORTH_POLE <= np.sin(np.radians(self.declination_max)) + 1e-6
        )

    def sky_fraction(self, rng: np.random.Generator) -> float:
        """The share of the sky that is observed."""
        points = rng.normal(size=(100_000, 3))
        return float(self.on_sky(points / np.linalg.norm(points, axis=1, keepdims=True)).mean())


def observer_position(index: int, box: float, keyed: Keyed) -> Array:
    """Observer number `index` [Mpc/h]. Each run of eight is spread as far apart as can be."""
    corner = np.array([index >> axis & 1 for axis in range(3)]) / 2
    return (keyed.generator(index // 8).random(3) + corner) % 1 * box


def mean_selection(
    survey: Survey,
    mag_limit: float,
    footprint: Footprint,
    depth: float,
    omega_m: float,
    rng: np.random.Generator,
) -> tuple[xr.DataArray, float]:
    """S(r) out to `depth`, and the volume [(Mpc/h)³] that holds as many galaxies as are seen."""
    r = np.linspace(0, depth, 201)[1:]
    cz = cosmological_cz(r, omega_m)
    share = visible_share(survey, mag_limit, r * (1 + cz / LIGHT), rng)
    passing = (footprint.cz_min < cz) & (cz < footprint.cz_max)
    volume = 4 * np.pi * footprint.sky_fraction(rng) * np.trapezoid(r**2 * share * passing, r)
    selection = described("radius", share, "1", "share of the galaxies that are seen")
    coords = {"radius": described("radius", r, "Mpc/h", "true distance")}
    return xr.DataArray(selection, coords), float(volume)


def hosting_rate(snapshot: xr.Dataset, galaxies: int, volume: float) -> float:
    """The share of the particles that must host a galaxy, to have `galaxies` in `volume`."""
    hosts = volume * snapshot.sizes["particle"] / float(snapshot.attrs["box"]) ** 3
    if hosts < galaxies:
        raise InputError(
            f"the simulation has particles for only {hosts:.0f} of a survey's {galaxies} galaxies; "
            "use more particles, fewer galaxies or a fainter mag_limit"
        )
    return galaxies / hosts


@kernel
def _within(position: Real, observer: Array, box: float, depth: float) -> NDArray[np.int64]:
    rows, found = np.empty(len(position), np.int64), 0
    for p in range(len(position)):
        squared = 0.0
        for axis in range(3):
            offset = abs(position[p, axis] - observer[axis])
            squared += min(offset, box - offset) ** 2
        rows[found] = p
        found += 0 < squared < depth**2
    return rows[:found]


def draw_tracers(
    snapshot: xr.Dataset, observer: Array, depth: float, chance: Real, rng: np.random.Generator
) -> Columns:
    """`id`, `offset` [Mpc/h] from the observer, and `velocity` [km/s] of galaxies within `depth`.

    A particle hosts one with the `chance` at its nearest node of a periodic mesh. The snapshot is
    streamed, and the result is in order of id.
    """
    box, keyed, parts = float(snapshot.attrs["box"]), Keyed(rng), []
    if depth > box / 2:
        raise InputError(f"a survey {depth:g} Mpc/h deep needs a box twice that wide, not {box:g}")
    highest = chance.max()
    for chunk in track(Chunks(snapshot, ["id", "position", "velocity"]), "drawing galaxies"):
        rows = _within(chunk["position"], observer, box, depth)
        draw = keyed.uniform(chunk["id"][rows])
        rows, draw = rows[draw < highest], draw[draw < highest]
        node = np.rint(chunk["position"][rows].T * (len(chance) / box)).astype(int) % len(chance)
        rows = rows[draw < chance[tuple(node)]]
        parts.append([chunk[name][rows] for name in ("id", "position", "velocity")])
    ids, position, velocity = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(ids)
    offset = (position[order] - observer + box / 2) % box - box / 2
    return {"id": ids[order], "offset": offset, "velocity": velocity[order]}


def observe(
    tracers: Columns,
    survey: Survey,
    footprint: Footprint,
    sigma_v: float,
    omega_m: float,
    h: float,
    rng: np.random.Generator,
) -> xr.Dataset:
    """The catalogue of the `tracers` that are seen, given a random motion of `sigma_v` [km/s].

    1 + z = (1 + z̄)(1 + v/c), and the luminosity distance is r (1 + v/c)(1 + z_helio).
    """
    r = np.linalg.norm(tracers["offset"], axis=1)
    direction = tracers["offset"] / r[:, None]
    speed = np.einsum("ij,ij->i", tracers["velocity"], direction) + rng.normal(0, sigma_v, len(r))
    cz = (LIGHT + cosmological_cz(r, omega_m)) * (1 + speed / LIGHT) - LIGHT
    stretch = solar_stretch(cz, direction)
    luminosity_distance = r * stretch * (1 + speed / LIGHT)
    wanted = (footprint.cz_min < cz) & (cz < footprint.cz_max) & footprint.on_sky(direction)
    rows = np.flatnonzero(wanted)
    seen = survey.observe(luminosity_distance[rows], rng)
    # The survey returns the distances of those it saw, and no two galaxies have the same.
    rows = rows[np.isin(luminosity_distance[rows], seen.pop("true_distance"))]
    if not len(rows):
        raise InputError("the mock survey sees no galaxy; loosen its cuts")
    if "log_radius" in seen:
        # The survey put it at the luminosity distance; angles are set by the angular one.
        seen["log_radius"] = seen["log_radius"] + 2 * np.log10(stretch[rows])
    glon, glat = sky_angles(direction[rows])
    catalog = make_catalog(
        tracers["id"][rows],
        glon=glon,
        glat=glat,
        cz_cmb=cz[rows],
        mu=modulus_from_distance(seen["distance"] / h),
        mu_err=seen["sigma_ln"] / LN_PER_MAG,
        redshift_distance=comoving_distance(cz[rows], omega_m),
        true_distance=r[rows],
        true_velocity=speed[rows],
        **seen | {name: seen[name] / stretch[rows] for name in ("distance", "corrected_distance")},
    )
    return catalog.assign_attrs(
        omega_m=omega_m, h=h, cz_min=footprint.cz_min, cz_max=footprint.cz_max
    )


def shallower_half(catalog: xr.Dataset, mag_limit: float) -> xr.Dataset:
    """The catalogue with a brighter `mag_limit` over the half of the sky where x < 0."""
    return catalog.isel(
        galaxy=(directions(catalog)[:, 0] >= 0) | (catalog["mag"].values < mag_limit)
    )
