"""A velocity field and its density, readable anywhere, that can be saved."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, finite
from pecvel.core.storage import described, read, write
from pecvel.core.units import HUBBLE
from pecvel.cosmology.frames import axes_rotation
from pecvel.cosmology.power import Spectrum, top_hat
from pecvel.errors import InputError
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.mesh.dataset import AXES
from pecvel.mesh.grid import Grid, Real, to_fourier
from pecvel.mesh.spline import along_axes, evaluation, spline_window


class Field:
    """A potential flow, as the `bands` of a `prior`.

    Points are in Mpc/h from the observer. They and all vectors are on the field's own `axes`,
    unless a call names others.
    """

    def __init__(self, prior: Prior, bands: Sequence[Real]) -> None:
        self.prior, self.bands = prior, bands

    @property
    def axes(self) -> str:
        """Either "galactic" or "supergalactic"."""
        return self.prior.axes

    def to_dataset(self) -> xr.Dataset:
        """The stored form: each band's spline coefficients, and all that defines the prior."""
        power = self.prior.power
        bands = {
            f"band{i}": described(
                [f"band{i}_{x}" for x in AXES], band, "km/s Mpc/h", "spline of the potential"
            )
            for i, band in enumerate(self.bands)
        }
        theory = {
            "k": described("k", power.k, "h/Mpc", "wavenumber"),
            "power": described("k", power.power, "(Mpc/h)^3", "linear matter power today"),
            "growth_rate": described((), self.prior.growth_rate, "1", "linear growth rate f"),
        }
        return xr.Dataset(bands | theory, attrs=self.prior.geometry)

    @classmethod
    def of(cls, stored: xr.Dataset) -> Self:
        """The field of `to_dataset`."""
        if "band0" not in stored:
            raise InputError("this result holds no field; `Field.save` writes one")
        geometry = (stored.attrs[key] for key in ("radius", "cell", "depth", "axes"))
        prior = Prior(Spectrum.of(stored), float(stored["growth_rate"]), *geometry)
        return cls(prior, [stored[f"band{i}"].values for i in range(len(prior.levels))])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the field as NetCDF."""
        write(self.to_dataset(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The field that `save` wrote."""
        with read(path) as stored:
            return cls.of(stored)

    @cached_property
    def meshes(self) -> list[Real]:
        """What an `Operator` reads."""
        return self.prior.assemble(self.bands)

    def __add__(self, other: "Field") -> "Field":
        return Field(self.prior, [a + b for a, b in zip(self.bands, other.bands, strict=True)])

    def __mul__(self, factor: float) -> "Field":
        return Field(self.prior, [np.float32(factor) * band for band in self.bands])

    def _each_band(self, action: Callable[[Grid, Real], Real]) -> list[Real]:
        pairs = zip(self.prior.levels, self.bands, strict=True)
        return [action(level.grid, band) for level, band in pairs]

    def smoothed(self, radius: float) -> "Field":
        """This field convolved with a Gaussian of standard deviation `radius` [Mpc/h]."""
        return Field(self.prior, self._each_band(lambda g, band: g.smooth(band, radius)))

    def _rotation(self, axes: str | None) -> Array:
        """From the field's axes to `axes`."""
        return np.eye(3) if axes is None else axes_rotation(axes) @ self.prior.rotation.T

    def _at(self, points: ArrayLike, axes: str | None, **row: Any) -> Array:
        if np.shape(points)[-1:] != (3,):
            raise InputError(f"points must have the shape (n, 3), not {np.shape(points)}")
        points = np.reshape(finite("points", points), (-1, 3)) @ self._rotation(axes)
        r = np.linalg.norm(points, axis=1)
        direction = points / np.maximum(r, 1e-30)[:, None]
        return Sightlines(self.prior, direction, r, **row).read(self.meshes)

    def velocity(self, points: ArrayLike, axes: str | None = None) -> Array:
        """v [km/s] at `points`; both have shape (n, 3)."""
        parts = [self._at(points, axes, velocity=1, axis=axis) for axis in self._rotation(axes)]
        return np.stack(parts, axis=1)

    def radial_velocity(self, points: ArrayLike, axes: str | None = None) -> Array:
        """The velocity away from the observer [km/s] at `points`, of shape (n,)."""
        return self._at(points, axes, velocity=1)

    def density(self, points: ArrayLike, axes: str | None = None) -> Array:
        """The linear density contrast at `points`, of shape (n,)."""
        return self._at(points, axes, density=1)

    def on_grid(self, x: Real) -> tuple[Real, Real]:
        """v [km/s], of shape (3, n, n, n), and δ, on the cube with coordinates `x` on each axis."""
        grid = self._finest(np.abs(x).max())
        value, slope, curvature = (evaluation(grid, x, order) for order in range(3))

        def derivatives(matrix: Real) -> list[Real]:
            choices = (
                [matrix if axis == along else value for axis in range(3)] for along in range(3)
            )
            return [along_axes(self.meshes[0], *matrices) for matrices in choices]

        laplacian = np.sum(derivatives(curvature), axis=0)
        return np.stack(derivatives(slope)), laplacian / (-HUBBLE * self.prior.growth_rate)

    def bulk_flow(self, radii: ArrayLike) -> Array:
        """The mean velocity [km/s] in a sphere of each radius, of shape (radius, 3)."""
        return self.sphere_flows(radii)[0]

    def sphere_flows(self, radii: ArrayLike) -> tuple[Array, Array]:
        """`bulk_flow`, and the monopole: the mean radial velocity [km/s] on each sphere."""
        radii = np.atleast_1d(finite("radii", radii))
        self._finest(radii.max())

        def flow(grid: Grid, band: Real) -> Real:
            # The gradient and Laplacian at the origin, summed over each sphere of equal |k|.
            modes = to_fourier(np.fft.ifftshift(band))
            modes *= -grid.multiplicity() * spline_window(grid)
            shell = sum(grid.squared_indices()).ravel()  # type: ignore[union-attr]
            sums = [np.bincount(shell, (modes.imag * k).ravel()) for k in grid.wavenumbers()]
            laplacian = np.bincount(shell, modes.real.ravel()) * grid.tabulated_k() ** 2
            return top_hat(radii[:, None] * grid.tabulated_k()) @ np.transpose([*sums, laplacian])

        means = np.sum(self._each_band(flow), axis=0)
        return means[:, :3], means[:, 3] * radii / 3

    def _finest(self, extent: float) -> Grid:
        level = self.prior.levels[0]
        if extent > level.far:
            raise InputError(f"the field is resolved to {level.far:g} Mpc/h, not to {extent:g}")
        return level.grid
