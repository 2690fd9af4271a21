"""A user's density grid, read and checked, with its linear velocity."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """A grid of the galaxies' real-space density contrast, on Galactic axes."""

    path: str
    """A NetCDF, FITS or .npy file."""
    cell: float | None = Field(default=None, gt=0)
    """Side of a cell [Mpc/h], with the observer at the centre; for a file that states none."""
    galaxy_sigma8: float | None = Field(default=None, ge=0.1, le=5)
    """The galaxies' bias times the linear σ8, which turns β into fσ8."""
    reach: float | None = Field(default=None, gt=0)
    """Distance beyond which the grid holds no data [Mpc/h]; null trusts all of it."""
    noise_power: float | None = Field(default=None, gt=0)
    """White noise of the density [(Mpc/h)³], about 1/n̄, which sets the error bars; null is 1000."""


@stage
def run(settings: Settings, *, name: str = "") -> xr.Dataset:
    """The grid in the form that the stage `gravity` gives."""
    from pecvel.fields.gravity.files import read_gravity

    return read_gravity(**settings.model_dump())
