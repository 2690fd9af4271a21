"""A user's table, read and checked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Where a table is, and what its columns mean."""

    path: str | None = None
    """The table; null downloads the Cosmicflows-4 groups."""
    preset: str | None = None
    """A known layout; null recognises it from the header."""
    columns: dict[str, str | int] = {}  # noqa: RUF012
    """The column name, or position from 1, of each role."""


@stage
def run(settings: Settings, *, name: str = "") -> xr.Dataset:
    """The usable rows, with Galactic positions, CMB redshifts and moduli."""
    from pecvel.catalogs.reading.catalog import read_catalog

    return read_catalog(str(settings.path), settings.preset, settings.columns)
