"""A grid of galaxy density and predicted velocity, on Galactic axes with the observer at 0."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, map_coordinates, spline_filter

from pecvel.core.checks import Array
from pecvel.core.storage import described, labels
from pecvel.errors import InputError
from pecvel.fields.redshift_posterior import relative_density
from pecvel.mesh.dataset import AXES
from pecvel.mesh.grid import Real

SIDES = (8, 320)
"""The fewest and most nodes along an axis."""
_UNITS = ("", "mpc/h", "mpc/littleh", "h-1mpc", "h^-1mpc", "mpch-1", "mpclittleh-1")


def check_frame(units: Sequence[str], frame: str) -> None:
    """Refuse coordinates that are not Galactic and in Mpc/h."""
    if any(unit.lower().replace(" ", "") not in _UNITS for unit in units):
        raise InputError(f"its coordinates must be in Mpc/h, not {', '.join(sorted(set(units)))}")
    if frame.lower() != "galactic":
        raise InputError(f"its axes must be Galactic, not {frame}")


def check_shape(shape: Sequence[int]) -> None:
    """Refuse a cube that is too small or too large, before it is loaded."""
    if len(shape) != 3 or not SIDES[0] <= min(shape) <= max(shape) <= SIDES[1]:
        raise InputError(f"it needs three axes of {SIDES[0]} to {SIDES[1]} nodes, not {shape}")


def check_steps(axes: Sequence[Array]) -> None:
    """Refuse coordinates that are not those of a regular grid."""
    if not all(x[1] > x[0] and np.allclose(np.diff(x), x[1] - x[0], rtol=1e-3) for x in axes):
        raise InputError("its coordinates must rise in equal steps")


def gravity_dataset(
    axes: Sequence[Array],
    density: Real,
    velocity: Real,
    information: Real,
    beta: float,
    galaxy_sigma8: tuple[float, float],
) -> xr.Dataset:
    """The stored form. `velocity` [km/s] is that of `beta`; `galaxy_sigma8` has its error."""
    cubes = {
        "density": (AXES, density, "1", "real-space density contrast of the galaxies"),
        "velocity": (("component", *AXES), velocity, "km/s", "linear velocity for this beta"),
        "information": (AXES, information, "(h/Mpc)^3", "inverse noise power of the density"),
    }
    variables = {n: described(d, v.astype(np.float32), *rest) for n, (d, v, *rest) in cubes.items()}
    variables |= {
        "beta": described((), beta, "1", "f/b that the velocity assumes"),
        "galaxy_sigma8": described((), galaxy_sigma8[0], "1", "bias times linear sigma8"),
        "galaxy_sigma8_error": described((), galaxy_sigma8[1], "1", "its standard error"),
    }
    coords = {n: described(n, x, "Mpc/h", f"Galactic {n}") for n, x in zip(AXES, axes, strict=True)}
    return xr.Dataset(variables, coords | {"component": labels("component", AXES, "Galactic axis")})


class Gravity:
    """A `gravity_dataset`, read at points of shape (n, 3) [Mpc/h]. Past its edge it refuses."""

    def __init__(self, grid: xr.Dataset) -> None:
        self.grid = grid.load()
        axes = [grid[name].values for name in AXES]
        self._low, self._high = (np.array([x[end] for x in axes]) for end in (0, -1))
        self.spacing = np.array([x[1] - x[0] for x in axes])
        self._velocities: dict[float, list[Real]] = {}

    def covers(self, points: Array) -> NDArray[np.bool_]:
        """Which points lie in the grid, and within the reach of the survey behind it."""
        boxed = np.all((self._low <= points) & (points <= self._high), axis=-1)
        return boxed & (np.linalg.norm(points, axis=-1) <= self.grid.attrs.get("reach", np.inf))

    def _read(self, coefficients: Real, points: Array) -> Array:
        if not self.covers(points).all():
            raise InputError("a point lies beyond the edge of the density grid")
        nodes = ((points - self._low) / self.spacing).T
        return map_coordinates(coefficients, nodes, float, mode="mirror", prefilter=False)

    @cached_property
    def _density(self) -> Real:
        return spline_filter(self.grid["density"].values, output=np.float32)

    def density(self, points: Array) -> Array:
        """The galaxies' density contrast."""
        return self._read(self._density, points)

    def density_or_mean(self, points: Array) -> Array:
        """n(r) over its mean, which is taken as 1 wherever the grid does not reach."""
        relative, inside = np.ones(len(points)), self.covers(points)
        relative[inside] = relative_density(self.density(points[inside]))
        return relative

    def on_axes(self, rotation: Array) -> Callable[[Array], Array]:
        """`density_or_mean` for points that are `rotation` times their Galactic coordinates."""
        return lambda points: self.density_or_mean(points @ rotation)

    def radial_velocity(self, direction: Array, r: Array, smoothing: float = 0.0) -> Array:
        """V [km/s] at `r` along each `direction`, after a Gaussian `smoothing` [Mpc/h]."""
        if smoothing not in self._velocities:
            width = smoothing / self.spacing
            self._velocities[smoothing] = [
                spline_filter(gaussian_filter(part, width, mode="nearest"), output=np.float32)
                for part in self.grid["velocity"].values
            ]
        points = direction * r[:, None]
        parts = [self._read(part, points) for part in self._velocities[smoothing]]
        return np.sum(np.transpose(parts) * direction, axis=1)
