"""A user's table, read and checked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.catalogs.reading.settings import TableOptions
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(TableOptions):
    """Where a table is, and what its columns mean."""

    path: str | None = None
    """The table; null downloads the Cosmicflows-4 groups."""
    preset: str | None = None
    """A known layout, such as cf4-groups; recognised from the header unless given."""
    error_velocity: float | None = Field(default=None, ge=0, le=5000)
    """An rms velocity [km/s] that the distance errors already include, to be taken out."""


@stage
def run(settings: Settings, *, name: str = "") -> xr.Dataset:
    """The usable rows, with Galactic positions, CMB redshifts and moduli."""
    from pecvel.catalogs.reading.catalog import read_catalog

    return read_catalog(str(settings.path), **settings.model_dump(exclude={"path"}))
