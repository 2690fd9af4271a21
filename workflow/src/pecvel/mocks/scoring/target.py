"""Where reconstructions are compared with a mock's truth, and how."""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from scipy.ndimage import map_coordinates

from pecvel.core.checks import Array
from pecvel.cosmology.frames import even_directions
from pecvel.errors import InputError
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Grid, Real
from pecvel.mesh.spline import along_axes

SHELL = 10.0
"""The thickness [Mpc/h] of the shells in which scores are kept."""
_RADII_PER_SHELL, _DIRECTIONS, _PIXELS = 2, 400, 81

Reader = Callable[[Array], Array]
"""The radial velocity [km/s] at points (n, 3) [Mpc/h]."""


def blurred(mesh: Real, spacing: float, smoothing: float) -> Real:
    """A cloud-in-cell `mesh` smoothed so that, read linearly, its total smoothing is as asked."""
    if smoothing < spacing:
        raise InputError(
            f"a smoothing of {smoothing:g} Mpc/h needs cells no wider; they are {spacing:.3g}"
        )
    # The deposit and the interpolation each add a sixth of a squared cell.
    x = np.arange(len(mesh)) * spacing
    kernel = np.exp(-0.5 * (x[:, None] - x) ** 2 / (smoothing**2 - spacing**2 / 3))
    kernel = np.where(kernel > 1e-8, kernel / kernel[len(x) // 2].sum(), 0).astype(np.float32)
    return along_axes(mesh, kernel, kernel, kernel)


class Neighbourhood:
    """The nodes of a periodic mesh within `half_width` of `observer` [Mpc/h] on each axis."""

    def __init__(self, grid: Grid, observer: Array, half_width: float) -> None:
        self.spacing = grid.spacing
        reach = int(np.ceil(half_width / grid.spacing)) + 1
        nodes = np.rint(observer / grid.spacing).astype(int)[:, None] + np.arange(-reach, reach + 1)
        self._cut = np.ix_(*nodes % grid.size)
        self.axes = nodes * grid.spacing - observer[:, None]

    def cut(self, mesh: Real) -> Real:
        """The values of a whole `mesh` on these nodes."""
        return mesh[self._cut]

    def indices(self, points: Array) -> Array:
        """The fractional indices, of shape (3, n), of `points` (n, 3) relative to the observer."""
        return (points - self.axes[:, 0]).T / self.spacing

    def sphere_means(self, cuts: Sequence[Real], radii: Array) -> Array:
        """The mean of each of the `cuts` within `radii` [Mpc/h], of shape (radius, cut)."""
        x, y, z = np.ix_(*self.axes)
        r = np.sqrt(x**2 + y**2 + z**2, dtype=np.float32)
        spheres = (np.clip((radius - r) / self.spacing + 0.5, 0, 1) for radius in radii)
        return np.array([[np.sum(v * inside) / inside.sum() for v in cuts] for inside in spheres])


class Target:
    """Points on shells out to `radius`, a slice through the observer, and the truth there."""

    def __init__(
        self, truth: xr.Dataset, observer: Array, radius: float, smoothings: Sequence[float]
    ) -> None:
        self.smoothings, self.radius = smoothings, radius
        self.around = Neighbourhood(grid_of(truth), observer, radius + 3.5 * max(smoothings))
        self._velocity = [self.around.cut(mesh) for mesh in truth["velocity"].values]
        self.shells = SHELL * (np.arange(round(radius / SHELL)) + 0.5)
        self._r = SHELL / _RADII_PER_SHELL * (np.arange(len(self.shells) * _RADII_PER_SHELL) + 0.5)
        self._directions = even_directions(_DIRECTIONS)
        self.points = (self._r[:, None, None] * self._directions).reshape(-1, 3)
        self.pixels = np.linspace(-radius, radius, _PIXELS)
        self.truth = np.array([self.true_reader(s)(self.points) for s in smoothings])

    def true_reader(self, smoothing: float) -> Reader:
        """The radial part of the true velocity, smoothed by `smoothing` [Mpc/h]."""
        meshes = [blurred(mesh, self.around.spacing, smoothing) for mesh in self._velocity]

        def read(points: Array) -> Array:
            velocity = [map_coordinates(m, self.around.indices(points), order=1) for m in meshes]
            return np.einsum("ij,ji->i", points, velocity) / np.linalg.norm(points, axis=1).clip(
                1e-9
            )

        return read

    def true_bulk_flow(self, radii: Array) -> Array:
        """The mean true velocity [km/s] in spheres, of shape (radius, 3)."""
        return self.around.sphere_means(self._velocity, radii)

    def radial_bulk_flow(self, radial: Array, radii: Array) -> Array:
        """The same from the `radial` velocity at `points`: 3⟨V n̂⟩, averaged over r."""
        dipoles = 3 * radial.reshape(len(self._r), -1) @ self._directions / _DIRECTIONS
        return np.array([dipoles[self._r < radius].mean(axis=0) for radius in radii])

    def by_shell(self, values: Array) -> Array:
        """The mean over each shell's volume of `values` (..., point)."""
        spheres = values.reshape(*values.shape[:-1], len(self.shells), -1, _DIRECTIONS).mean(
            axis=-1
        )
        volume = self._r.reshape(len(self.shells), -1) ** 2
        return np.sum(spheres * volume, axis=-1) / volume.sum(axis=-1)

    def image(self, read: Reader) -> Array:
        """The radial velocity at z = 0, indexed [x, y] over `pixels`; NaN past `radius`."""
        x, y = np.meshgrid(self.pixels, self.pixels, indexing="ij")
        values = read(np.stack([x, y, 0 * x], axis=-1).reshape(-1, 3)).reshape(x.shape)
        return np.where(np.hypot(x, y) <= self.radius, values, np.nan)
