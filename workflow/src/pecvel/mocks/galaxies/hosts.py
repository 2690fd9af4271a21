"""Which galaxies each halo and each field particle holds.

A galaxy's rank is its abundance a, the number density of brighter ones, so a volume V holds V da
galaxies between a and a + da. The centrals, the satellites and the field share that volume out,
which gives the whole box its luminosity function whatever the halos' resolution.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import count

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.checks import Array, Index
from pecvel.core.streams import Keyed, stream
from pecvel.errors import InputError
from pecvel.mesh.grid import Grid, Real
from pecvel.mocks.galaxies.settings import GalaxySettings
from pecvel.mocks.galaxies.virial import mean_density, nfw_radius, virial_dispersion, virial_radius

Ids = NDArray[np.int64]

MOST_PER_HOST = 500_000
_PIVOT_MASS, _BARREN_MASS = 1e14, 1e12
"""[M☉/h]. Satellites fade out in halos below the second."""
_MOST_SATELLITES = 0.9
_SMOOTHING = 3.0
"""Of the density that weights the field [Mpc/h]."""
_BLUR = 0.25
"""The rms offset along each axis of a field galaxy off its host, in mean spacings of the hosts."""
_CLIP = 3.0
"""Such offsets end at so many times that."""
_SPARSEST = 3e-4
"""Halos per (Mpc/h)³ that can stand in for the field. A little below it, the faint galaxies that
are put around them cluster twice too strongly."""


@dataclass(frozen=True)
class Draws:
    """Random numbers that depend only on the seed, their purpose and a galaxy's id."""

    seed: int

    def uniform(self, purpose: str, ids: Ids) -> Array:
        """One deviate in [0, 1) for each id."""
        return Keyed(stream(self.seed, f"galaxy {purpose}")).uniform(ids)

    def normal(self, purpose: str, ids: Ids) -> Array:
        """One standard normal deviate for each id."""
        return Keyed(stream(self.seed, f"galaxy {purpose}")).normal(ids).astype(np.float64)

    def vector(self, purpose: str, ids: Ids) -> Array:
        """Three of them, in the shape (id, 3)."""
        return np.stack([self.normal(f"{purpose} {axis}", ids) for axis in "xyz"], axis=1)


def galaxy_ids(host: NDArray[np.integer], slot: NDArray[np.integer] | int) -> Ids:
    """The id of the galaxy in a `slot` of a host. The stride is odd, so huge ids wrap safely."""
    first = host.astype(np.uint64) * np.uint64(2 * MOST_PER_HOST + 1)
    return ((first + np.asarray(slot, np.uint64)) & np.uint64(2**63 - 1)).view(np.int64)


@dataclass(frozen=True)
class Hosts(ABC):
    """Places for galaxies, each of which stands for a `volume` [(Mpc/h)³] at abundances beyond its
    `start`. Its galaxies lie within `reach` [Mpc/h] of it. A `mass` of 0 marks the field."""

    id: NDArray[np.integer]
    position: Real
    velocity: Real
    mass: Array
    start: Array
    volume: Array
    reach: Array
    draws: Draws

    @abstractmethod
    def members(self, rows: Index, limit: Array) -> tuple[Index, Index, Array]:
        """The row, slot and abundance of each galaxy of the `rows` below that row's `limit`."""

    @abstractmethod
    def displace(self, rows: Index, slot: Index, ids: Ids) -> tuple[Array, Array]:
        """Those galaxies' offsets [Mpc/h] and velocities [km/s] relative to their hosts."""

    def _room(self, rows: Index, limit: Array) -> Array:
        """The mean number of galaxies that follow each host's `start`."""
        room = (limit - self.start[rows]) * self.volume[rows]
        if room.max(initial=0) > 0.9 * MOST_PER_HOST:
            raise InputError(
                f"one halo would hold {room.max():.0f} galaxies; give more halos, or a brighter "
                "faint_limit"
            )
        return room


@dataclass(frozen=True)
class HaloHosts(Hosts):
    """Halos: a central in slot 0, then ever fainter satellites as a Poisson process."""

    settings: GalaxySettings
    omega_m: float

    def members(self, rows: Index, limit: Array) -> tuple[Index, Index, Array]:
        """See `Hosts.members`."""
        room, lit = self._room(rows, limit), self.start[rows] < limit
        found = [(rows[lit], np.zeros(lit.sum(), np.intp), self.start[rows[lit]])]
        filled = np.zeros(len(rows))
        for slot in count(1):
            filled -= np.log1p(-self.draws.uniform("rank", galaxy_ids(self.id[rows], slot)))
            fits = filled < room
            rows, room, filled = rows[fits], room[fits], filled[fits]
            if not len(rows):
                break
            abundance = self.start[rows] + filled / self.volume[rows]
            found.append((rows, np.full(len(rows), slot), abundance))
        row, slots, abundance = map(np.concatenate, zip(*found, strict=True))
        return row, slots, abundance

    def displace(self, rows: Index, slot: Index, ids: Ids) -> tuple[Array, Array]:
        """See `Hosts.displace`."""
        s, satellite = self.settings, slot > 0
        radius = np.zeros(len(rows))
        radius[satellite] = nfw_radius(
            self.draws.uniform("radius", ids[satellite]), s.concentration
        )
        direction = self.draws.vector("offset", ids)
        length = radius * self.reach[rows] / np.linalg.norm(direction, axis=1)
        bias = np.where(satellite, s.velocity_bias, s.central_velocity_bias)
        sigma = bias * virial_dispersion(self.mass[rows], self.omega_m)
        return length[:, None] * direction, sigma[:, None] * self.draws.vector("motion", ids)


@dataclass(frozen=True)
class FieldHosts(Hosts):
    """Points that trace the unresolved halos. Each takes a second galaxy only once it has its
    first, as a Poisson process would make close pairs that nature does not."""

    vacant: bool
    """Whether the first galaxy may sit on the point itself."""

    def members(self, rows: Index, limit: Array) -> tuple[Index, Index, Array]:
        """See `Hosts.members`."""
        room = self._room(rows, limit)
        first = self.draws.uniform("rank", galaxy_ids(self.id[rows], MOST_PER_HOST))
        held = np.flatnonzero(first < room)
        number = np.ceil(room[held] - first[held]).astype(np.intp)
        held = np.repeat(held, number)
        order = np.arange(len(held)) - np.repeat(np.cumsum(number) - number, number)
        rows = rows[held]
        abundance = self.start[rows] + (first[held] + order) / self.volume[rows]
        return rows, MOST_PER_HOST + order, abundance

    def displace(self, rows: Index, slot: Index, ids: Ids) -> tuple[Array, Array]:
        """See `Hosts.displace`."""
        offset, moved = np.zeros((len(rows), 3)), (slot > MOST_PER_HOST) | (not self.vacant)
        step = self.draws.vector("offset", ids[moved]).clip(-_CLIP, _CLIP) / (_CLIP * np.sqrt(3))
        offset[moved] = step * self.reach[rows[moved], None]
        return offset, np.zeros_like(offset)


def field_density(halos: xr.Dataset) -> Real:
    """The smoothed density of matter at each field particle, over the mean."""
    box, position = float(halos.attrs["box"]), halos["field_position"].values
    if not len(position):
        return np.empty(0)
    # Cells grow where the particles are sparse, so that the mesh never outgrows them.
    size = min(box / _SMOOTHING, 2 * np.cbrt(len(position)))
    grid = Grid(2 * max(2, round(size / 2)), box)

    def cells(points: Real) -> Index:
        index = np.floor(points.T / grid.spacing).astype(np.intp)
        return np.asarray(np.ravel_multi_index(tuple(index), (grid.size,) * 3, mode="wrap"))

    share = halos["mass"].values / (mean_density(halos.attrs["omega_m"]) * box**3)
    own, cube = cells(position), grid.size**3
    mesh = np.bincount(own, minlength=cube) * (max(1 - share.sum(), 0.01) / len(own))
    mesh += np.bincount(cells(halos["position"].values), share, cube)
    smooth = grid.smooth(cube * mesh.reshape((grid.size,) * 3), max(_SMOOTHING, grid.spacing))
    return np.maximum(smooth.ravel()[own], 0.01).astype(np.float32)


def halo_hosts(halos: xr.Dataset, settings: GalaxySettings, draws: Draws) -> HaloHosts:
    """The halos from the heaviest down, which is the order of their centrals' abundances."""
    box, omega_m = float(halos.attrs["box"]), float(halos.attrs["omega_m"])
    ids, mass = halos["id"].values, halos["mass"].values.astype(np.float64)
    if not len(ids):
        raise InputError("there is no halo to hold galaxies; use more particles or a smaller box")
    # Light halos often tie, and their ids follow their places.
    order = np.lexsort((draws.uniform("tie", ids), -mass))
    mass = mass[order]
    tilt = (mass / _PIVOT_MASS) ** (settings.satellite_slope - 1) * np.exp(-_BARREN_MASS / mass)
    volume = settings.satellites * tilt * mass / mean_density(omega_m)
    if (share := volume.sum() / box**3) > _MOST_SATELLITES:
        raise InputError(
            f"satellites would be {share:.0%} of all faint galaxies; lower galaxies.satellites, "
            "or check the box's size and that the halos' masses are in M☉/h"
        )
    # The next central comes once the volume that no satellites stand for has gained one galaxy.
    step = 1 / (box**3 - np.cumsum(volume) + volume)
    reach = settings.extent * virial_radius(mass, omega_m)
    position, velocity = (halos[name].values[order] for name in ("position", "velocity"))
    start = np.cumsum(step) - step[0] / 2
    return HaloHosts(
        ids[order], position, velocity, mass, start, volume, reach, draws, settings, omega_m
    )


def field_hosts(halos: xr.Dataset, density: Real, resolved: HaloHosts) -> FieldHosts:
    """The field particles, of that `density`, or if there are none the lighter half of the halos.

    They stand for all the volume that satellites do not, at abundances beyond the last central's.
    """
    box, vacant = float(halos.attrs["box"]), len(density) > 0
    if vacant:
        ids, position, velocity = (
            halos[f"field_{name}"].values for name in ("id", "position", "velocity")
        )
        weight = (density**resolved.settings.field_exponent).astype(np.float64)
    else:
        _check_plentiful(len(resolved.id), box)
        light = slice(len(resolved.id) // 2, None)
        ids, position, velocity = (
            column[light] for column in (resolved.id, resolved.position, resolved.velocity)
        )
        weight = np.ones(len(ids))
    free = box**3 - resolved.volume.sum()
    blur = _BLUR * box / np.cbrt(len(ids))
    mass, start, reach = (
        np.broadcast_to(value, len(ids))
        for value in (0.0, resolved.start[-1] + 0.5 / free, _CLIP * np.sqrt(3) * blur)
    )
    volume = weight * (free / weight.sum())
    return FieldHosts(ids, position, velocity, mass, start, volume, reach, resolved.draws, vacant)


def _check_plentiful(halos: int, box: float) -> None:
    if halos < (fewest := _SPARSEST * box**3):
        raise InputError(
            f"{halos:,} halos are too few to hold the galaxies of a box of {box:g} Mpc/h, which "
            f"takes {np.ceil(fewest):,.0f} if there are no field particles; give all halos down to "
            "1e13 Msun/h or below, or a snapshot with a halos.field_density above 0"
        )
