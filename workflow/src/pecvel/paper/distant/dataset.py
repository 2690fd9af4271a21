"""A distant observer's field as a Dataset, and what later stages take from one."""

import xarray as xr

from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.mesh.dataset import AXES, coordinates
from pecvel.mesh.grid import Grid, Real, convolve


def field_dataset(
    name: str, grid: Grid, velocity: Real, smoothing: float, distance_error: float
) -> xr.Dataset:
    """The smoothed line-of-sight `velocity` [km/s] of the field called `name`."""
    return xr.Dataset(
        {"velocity": described(AXES, velocity, "km/s", "smoothed line-of-sight velocity")},
        coordinates(grid),
        {"field": name, "box": grid.box, "smoothing": smoothing, "distance_error": distance_error},
    )


def line_of_sight_gradient(grid: Grid, velocity: Real) -> Real:
    """∂V_z/∂z in units of H0, of a `velocity` in km/s: the quantity of Figures 4 and 5."""
    return convolve(velocity, grid.z_derivative() / HUBBLE, axes=(2,))
