"""Cells in redshift space that tile the sky outside the Galactic plane."""

import numpy as np
from numpy.typing import NDArray

from pecvel.core.checks import Array
from pecvel.cosmology.frames import sky_angles, unit_vectors

_WIDENING = 100.0
"""Beyond this distance [Mpc/h] cells keep their angle: a survey there resolves no more."""


class SkyCells:
    """Near-cubes of side `width`, out to `radius` [Mpc/h], at |b| > `latitude` [degrees].

    Each has a `direction`, `glon`, `glat`, central `distance`, radial `depth`, `volume` and the
    number of its `shell`. The innermost `width`, where a redshift is mostly velocity, has none.
    The shells have `edges` and central `radii`.
    """

    def __init__(self, width: float, radius: float, latitude: float) -> None:
        edges = [width]
        while edges[-1] < radius:
            edges.append(edges[-1] + width * max(1, edges[-1] / _WIDENING))
        self.edges = np.array(edges) * (radius / edges[-1])
        depth, self.radii = np.diff(self.edges), (self.edges[1:] + self.edges[:-1]) / 2
        self._latitude, span = latitude, 90 - latitude
        self._rings = np.ceil(np.radians(span) * self.radii / depth).astype(int)
        shell, place, self._first_ring = _expand(2 * self._rings)
        north, step = place >= self._rings[shell], span / self._rings[shell]
        low = latitude + place % self._rings[shell] * step
        area = 2 * np.pi * (np.sin(np.radians(low + step)) - np.sin(np.radians(low)))
        self._sectors = np.ceil(area / np.radians(step) ** 2).astype(int)
        ring, sector, self._first_cell = _expand(self._sectors)

        self.shell = shell[ring]
        self.glon = (sector + 0.5) * 360 / self._sectors[ring]
        self.glat = (np.where(north, 1, -1) * (low + step / 2))[ring]
        self.angle = step[ring]
        self.direction = unit_vectors(self.glon, self.glat)
        self.distance, self.depth = self.radii[self.shell], depth[self.shell]
        self.volume = (area / self._sectors)[ring] * np.diff(self.edges**3)[self.shell] / 3

    def __len__(self) -> int:
        return len(self.shell)

    def locate(self, glon: Array, glat: Array, s: Array) -> NDArray[np.intp]:
        """The cell of each point [degrees, Mpc/h], or −1 if it is in none."""
        inside = (self.edges[0] <= s) & (s < self.edges[-1]) & (abs(glat) >= self._latitude)
        shell = np.searchsorted(self.edges, s[inside], side="right") - 1
        rings = self._rings[shell]
        height = (abs(glat[inside]) - self._latitude) / (90 - self._latitude)
        ring = np.minimum((height * rings).astype(int), rings - 1)
        ring += self._first_ring[shell] + rings * (glat[inside] > 0)
        sector = (glon[inside] / 360 * self._sectors[ring]).astype(int) % self._sectors[ring]
        cell = np.full(len(s), -1)
        cell[inside] = self._first_cell[ring] + sector
        return cell

    def on_cube(self, values: Array, x: Array) -> Array:
        """One value per cell, on the cube with coordinates `x` [Mpc/h]; 0 outside the cells."""
        points = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1).reshape(-1, 3)
        cell = self.locate(*sky_angles(points), np.linalg.norm(points, axis=1))
        return np.where(cell >= 0, values[cell], 0).reshape((len(x),) * 3)


def _expand(counts: NDArray[np.intp]) -> tuple[NDArray[np.intp], ...]:
    """For parents with `counts` children: each child's parent and rank, and each first child."""
    first, parent = np.cumsum(counts) - counts, np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - first[parent], first
