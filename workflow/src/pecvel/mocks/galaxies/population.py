"""The galaxies of a box, made only as faint as they are asked for."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from pecvel.core.checks import Array, Index, finite
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.errors import InputError
from pecvel.mesh.grid import Real
from pecvel.mocks.galaxies.hosts import (
    Draws,
    Hosts,
    field_density,
    field_hosts,
    galaxy_ids,
    halo_hosts,
)
from pecvel.mocks.galaxies.magnitudes import Abundances, RankScatter, dimming
from pecvel.mocks.galaxies.settings import GalaxySettings

MOST_GALAXIES = 30_000_000
"""In one table, which then takes about 8 GB to make."""
_DOPPLER = 0.1
"""More than a peculiar velocity changes an apparent magnitude [mag]."""
_STEPS = 2048
_BLOCK = 2**16
_COLUMNS = {
    "id": ("1", "galaxy id"),
    "position": ("Mpc/h", "comoving position"),
    "offset": ("Mpc/h", "position relative to the observer"),
    "velocity": ("km/s", "peculiar velocity"),
    "absolute_mag": ("mag", "K-band M - 5 log h"),
    "early": ("1", "whether the galaxy is an early type"),
    "satellite": ("1", "whether the galaxy is a satellite"),
    "halo": ("1", "id of the host halo; -1 in the field"),
    "halo_mass": ("Msun/h", "mass of the host halo; 0 in the field"),
    "halo_velocity": ("km/s", "peculiar velocity of the host halo or field particle"),
}
_Table = dict[str, NDArray[Any]]


class Population:
    """The galaxies of `halos`. Each is the same whoever looks, and to whatever limit.

    `density` is the halos' `field_density`, for a caller who tries many settings on one box.
    """

    def __init__(
        self, halos: xr.Dataset, settings: GalaxySettings, seed: int, density: Real | None = None
    ) -> None:
        self.box, self.omega_m = float(halos.attrs["box"]), float(halos.attrs["omega_m"])
        self._settings, self._draws = settings, Draws(seed)
        self._abundances, self._scatter = Abundances(settings), RankScatter(settings.scatter)
        resolved = halo_hosts(halos, settings, self._draws)
        density = field_density(halos) if density is None else density
        self._hosts = resolved, field_hosts(halos, density, resolved)

    def brighter_than(self, absolute_mag: float) -> xr.Dataset:
        """All galaxies of the box whose M − 5 log h is below `absolute_mag`, in order of id."""
        limit = self._abundances.of(finite("absolute_mag", absolute_mag))
        _check_size(float(limit) * self.box**3)
        parts = [
            self._galaxies(hosts, rows, np.full(len(rows), limit))
            for hosts in self._hosts
            for rows in _blocks(hosts)
        ]
        return self._dataset(parts)

    def seen_from(self, position: ArrayLike, mag_limit: float, depth: float) -> xr.Dataset:
        """The galaxies within `depth` [Mpc/h] of `position` that can be brighter than `mag_limit`.

        They include some up to 0.1 mag fainter, as the observer's cut depends on their velocities.
        They are in order of id, and have an `offset` from the observer.
        """
        if not 0 < depth <= self.box / 2:
            raise InputError(
                f"a survey {depth:g} Mpc/h deep needs a box twice that wide, not {self.box:g}"
            )
        observer = finite("the observer's position", position)
        step = depth / _STEPS
        radii = step * np.arange(_STEPS).clip(1e-6)
        faintest = finite("mag_limit", mag_limit) + _DOPPLER - dimming(radii, self.omega_m)
        limits = self._abundances.of(faintest)
        _check_size(4 * np.pi * step * np.sum(radii**2 * limits))
        parts = []
        for hosts in self._hosts:
            rows, shell = self._near(hosts, observer, step)
            table = self._galaxies(hosts, rows, limits[shell])
            table["offset"] = self._nearest_image(table["position"] - observer)
            r = np.linalg.norm(table["offset"], axis=1)
            bright = table["absolute_mag"] < np.interp(r, radii, faintest)
            keep = bright & (r > 0) & (r < depth)
            parts.append({name: column[keep] for name, column in table.items()})
        return self._dataset(parts)

    def _nearest_image(self, offset: Real) -> Real:
        return offset - self.box * np.rint(offset / self.box)

    def _near(self, hosts: Hosts, observer: Array, step: float) -> tuple[Index, Index]:
        """The hosts that reach into the survey, and the nearest shell that each reaches."""
        rows, shells = [], []
        for first in range(0, len(hosts.id), _BLOCK):
            part = slice(first, first + _BLOCK)
            offset = self._nearest_image(hosts.position[part] - observer.astype(np.float32))
            shell = (np.sqrt(np.einsum("ij,ij->i", offset, offset)) - hosts.reach[part]) / step
            inside = np.flatnonzero(shell < _STEPS)
            rows.append(first + inside)
            shells.append(shell[inside].clip(0).astype(np.intp))
        return np.concatenate(rows), np.concatenate(shells)

    def _galaxies(self, hosts: Hosts, rows: Index, limit: Array) -> _Table:
        """The galaxies of rising `rows` below each one's abundance `limit`."""
        s = self._settings
        row, slot, abundance = hosts.members(rows, limit / self._scatter.least)
        ids = galaxy_ids(hosts.id[row], slot)
        abundance *= self._scatter.factor(*(self._draws.uniform(f"scatter {n}", ids) for n in "12"))
        keep = abundance < limit[np.searchsorted(rows, row)]
        row, slot, ids = row[keep], slot[keep], ids[keep]
        offset, motion = hosts.displace(row, slot, ids)
        mass = hosts.mass[row]
        satellite = (slot > 0) & (mass > 0)
        rise = np.where(satellite, s.early_in_clusters, 1) - s.early_in_field
        early = s.early_in_field + rise * mass / (mass + s.early_mass)
        return {
            "id": ids,
            "position": (hosts.position[row] + offset) % self.box,
            "velocity": hosts.velocity[row] + motion,
            "absolute_mag": self._abundances.magnitude(abundance[keep]),
            "early": self._draws.uniform("type", ids) < early,
            "satellite": satellite,
            "halo": np.where(mass > 0, hosts.id[row].astype(np.int64), -1),
            "halo_mass": mass,
            "halo_velocity": hosts.velocity[row],
        }

    def _dataset(self, parts: list[_Table]) -> xr.Dataset:
        order = np.argsort(np.concatenate([part["id"] for part in parts]))
        variables = {}
        for name in list(parts[0]):
            column = np.concatenate([part.pop(name) for part in parts])[order]
            dims = ("galaxy", "component")[: column.ndim]
            variables[name] = described(dims, column, *_COLUMNS[name])
        coords = {"component": labels("component", "xyz", "axis")}
        return xr.Dataset(variables, coords, {"box": self.box, "omega_m": self.omega_m})


@stamped("galaxies")
def populate(
    settings: GalaxySettings, halos: xr.Dataset, *, seed: int, absolute_mag: float
) -> xr.Dataset:
    """All galaxies of the `halos` whose M − 5 log h is below `absolute_mag`."""
    return Population(halos, settings, seed).brighter_than(absolute_mag)


def _blocks(hosts: Hosts) -> list[Index]:
    return np.array_split(np.arange(len(hosts.id)), -(-len(hosts.id) // (16 * _BLOCK)))


def _check_size(number: float) -> None:
    if number > MOST_GALAXIES:
        raise InputError(
            f"that is {number:.2g} galaxies, and at most {MOST_GALAXIES:.0g} are made at "
            "once; choose a brighter limit"
        )
