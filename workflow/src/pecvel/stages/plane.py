"""The Fundamental Plane of a table with physical radii and no positions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.catalogs.reading.settings import TableOptions
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(TableOptions):
    """A table of log_radius, log_brightness and log_dispersion."""

    path: str
    """The table."""
    error_correlation: float = Field(default=-0.95, ge=-1, le=1)
    """Correlation of the errors of radius and brightness, which come from one profile fit."""


@stage
def run(settings: Settings, *, name: str = "") -> xr.Dataset:
    """`a`, `b`, `c` and `scatter` over `form`, with their errors."""
    from pecvel.catalogs.reading.plane_table import read_plane_table
    from pecvel.growth.calibration.plane import fit_plane

    table = read_plane_table(**settings.model_dump(exclude={"error_correlation"}))
    return fit_plane(table, settings.error_correlation)
