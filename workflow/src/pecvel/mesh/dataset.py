"""A periodic mesh as the coordinates of a Dataset, and back."""

from collections.abc import Iterable

import xarray as xr

from pecvel.core.storage import described
from pecvel.mesh.grid import Grid

AXES = ("x", "y", "z")


def coordinates(grid: Grid, axes: Iterable[str] = AXES) -> dict[str, xr.Variable]:
    """The nodes [Mpc/h] along each of `axes`."""
    return {axis: described(axis, grid.nodes(), "Mpc/h", f"comoving {axis}") for axis in axes}


def grid_of(data: xr.Dataset) -> Grid:
    """The mesh of a Dataset with those coordinates and the attribute `box`."""
    return Grid(data.sizes["x"], float(data.attrs["box"]))
