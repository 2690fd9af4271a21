"""Fields that are taken as they are: cubes in any geometry, and columns of velocities."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self, get_args

import numpy as np
import xarray as xr
from astropy.io import fits

from pecvel.catalogs.reading import roles
from pecvel.catalogs.reading.conversion import convert, stated_unit
from pecvel.catalogs.reading.formats import open_table
from pecvel.core.checks import Array
from pecvel.core.tables.cells import numbers
from pecvel.core.tables.source import naming
from pecvel.cosmology.frames import axes_rotation
from pecvel.errors import InputError
from pecvel.fields.gravity.files import linear_velocity
from pecvel.fields.gravity.grid import (
    Gravity,
    check_frame,
    check_shape,
    check_steps,
    gravity_dataset,
)
from pecvel.mesh.dataset import AXES
from pecvel.mesh.grid import Real
from pecvel.prediction.real_sky.settings import Frame, PublishedColumn, PublishedGrid

_FASTEST = 8000.0
"""[km/s]. A larger peculiar velocity is a code for a missing one, or in a wrong unit."""


def _array(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r") if path.suffix.lower() == ".npy" else fits.getdata(path)
    except FileNotFoundError:
        raise
    except (OSError, ValueError, EOFError, TypeError, IndexError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"it is no .npy array or FITS image: {reason}") from None


def _cube(values: np.ndarray, order: str, vector: bool) -> Real:
    """Indexed [x, y, z], after the component if it is a `vector`. What is unknown becomes 0."""
    if vector and (values.ndim != 4 or 3 not in values.shape[::3]):
        raise InputError(f"a velocity needs three components first or last, not {values.shape}")
    if vector and values.shape[0] != 3:
        values = np.moveaxis(values, 3, 0)
    check_shape(values.shape[vector:])
    if values.dtype.kind not in "iuf":
        raise InputError(f"it must hold real numbers, not {values.dtype}")
    turn = [*range(vector), *(vector + order.index(axis) for axis in "xyz")]
    cube = np.nan_to_num(np.array(values.transpose(turn), np.float32), False, 0, 0, 0)
    if not vector and cube.min() >= 0:
        raise InputError("the density is nowhere negative, so it is no contrast δ; subtract 1")
    return cube


def _cube_in(path: str, order: str, vector: bool) -> Real:
    with naming(path):
        return _cube(_array(Path(path)), order, vector)


class GridFlow:
    """Cubes over `nodes` [Mpc/h] on some `axes`, read as a map's flow is.

    Nothing moves beyond their edge, or beyond `reach` [Mpc/h].
    """

    def __init__(
        self,
        nodes: Sequence[Array],
        axes: str,
        velocity: Real,
        density: Real | None,
        reach: float = np.inf,
    ) -> None:
        empty = np.zeros(velocity.shape[1:], np.float32)
        cubes = empty if density is None else density, velocity, empty
        grid = gravity_dataset(nodes, *cubes, np.nan, (np.nan, np.nan))
        self._grid, self._turn = Gravity(grid.assign_attrs(reach=reach)), axes_rotation(axes).T

    @classmethod
    def published(cls, grid: PublishedGrid, growth_rate: float) -> Self:
        """That of a user's files. `growth_rate` turns a density of matter into a flow."""
        density = _cube_in(grid.density, grid.order, False) if grid.density else None
        if grid.velocity:
            velocity = _cube_in(grid.velocity, grid.order, True) * np.float32(grid.unit or 1)
        else:
            assert density is not None
            velocity = linear_velocity(density, [grid.cell] * 3, grid.beta or growth_rate)
        shape = velocity.shape[1:]
        if density is not None and density.shape != shape:
            raise InputError(f"{grid.density} has the shape {density.shape}, its velocity {shape}")
        centred = -grid.cell * (np.array(shape) - 1) / 2
        first = centred if grid.origin is None else np.broadcast_to(grid.origin, 3)
        nodes = [x + grid.cell * np.arange(n) for x, n in zip(first, shape, strict=True)]
        return cls(nodes, grid.axes, velocity, density)

    @classmethod
    def stored(cls, grid: xr.Dataset) -> Self:
        """That of a Dataset with `velocity`, and perhaps `density`, laid out as a map's are."""
        shapes = {"velocity": ("component", *AXES), "density": AXES}
        names = [name for name in shapes if name in grid or name == "velocity"]
        for name in names:
            if name not in grid or set(grid[name].dims) != set(shapes[name]):
                raise InputError(f"it is no map, and has no {name}({', '.join(shapes[name])})")
        check_shape([grid.sizes[x] for x in AXES])
        if not all(x in grid.coords and grid[x].min() < 0 < grid[x].max() for x in AXES):
            raise InputError("it needs the coordinates x, y and z, with the observer inside, at 0")
        if (axes := str(grid.attrs.get("axes", "galactic")).lower()) not in get_args(Frame):
            raise InputError(f"its axes must be galactic or supergalactic, not {axes}")
        check_frame([grid[x].attrs.get("units", "Mpc/h") for x in AXES], "galactic")
        if (unit := grid["velocity"].attrs.get("units", "km/s")) not in ("km/s", "km s-1"):
            raise InputError(f"its velocity must be in km/s, not {unit}")
        cubes = grid[names].sortby(list(AXES)).transpose("component", *AXES)
        check_steps(nodes := [cubes[x].values.astype(float) for x in AXES])
        velocity, density = _cube(cubes["velocity"].values, "xyz", True), None
        if "density" in names:
            density = _cube(cubes["density"].values, "xyz", False)
            density *= float(grid.get("galaxy_bias", 1))
        return cls(nodes, axes, velocity, density, grid.attrs.get("reach", np.inf))

    def _points(self, direction: Array, r: Array) -> Array:
        return (direction @ self._turn)[:, None] * r[..., None]

    def covers(self, direction: Array, r: Array) -> np.ndarray:
        """Whether the cube holds each of `r` (line, node) [Mpc/h], along Galactic unit vectors."""
        return self._grid.covers(self._points(direction, r))

    def velocity(self, direction: Array, r: Array) -> Array:
        """The radial velocity [km/s] there."""
        found, inside = np.zeros(r.shape), self.covers(direction, r)
        lines = (direction @ self._turn)[np.nonzero(inside)[0]]
        found[inside] = self._grid.radial_velocity(lines, r[inside])
        return found

    def density(self, direction: Array, r: Array) -> Array:
        """The density over its mean there."""
        points = self._points(direction, r).reshape(-1, 3)
        return self._grid.density_or_mean(points).reshape(r.shape)


def read_column(source: PublishedColumn) -> Array:
    """The velocity [km/s] in each row, or NaN."""
    with naming(source.path):
        columns, role = {"velocity": source.column}, "velocity"
        table = open_table(Path(source.path), roles.known_names(columns))
        header = roles.Header.of(table.names, columns, {"columns": {}}, [role])
        if not (place := header.locate(role)):
            raise InputError("name the column of the velocities")
        column = roles.load(table, {role: place}, None)[role]
        raw = numbers(column)[0]
        values = convert(
            column, role, "km/s", raw, stated_unit(column, role, "km/s", raw, None), None
        )
        column.refuse(abs(values) > _FASTEST, "is no peculiar velocity; leave a missing one empty")
    return values
