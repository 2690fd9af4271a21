"""`pecvel reconstruct` as a Python call."""

import os
from collections.abc import Mapping
from typing import Any

import xarray as xr

from pecvel import resources
from pecvel.catalogs.reading.catalog import read
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.fields.gravity.files import read_grid
from pecvel.fields.gravity.settings import GridSettings
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings

_READING = ReadSettings.model_fields.keys() - {"path"}


def feasible(options: Mapping[str, Any]) -> MapSettings:
    """The settings that `options` give, if they are valid and their map fits in memory."""
    settings = MapSettings.parse(options)
    job = f"a map of radius {settings.radius:g} with a cell of {settings.cell:g} Mpc/h"
    resources.require_memory(resources.map_need(settings.radius, settings.cell).memory, job)
    return settings


def reconstruct(
    catalog: str | os.PathLike[str] | xr.Dataset,
    *,
    preset: str | None = None,
    columns: Mapping[str, str | int] | None = None,
    cosmology: Mapping[str, Any] | None = None,
    density_grid: str | os.PathLike[str] | None = None,
    seed: int = 1,
    **options: Any,
) -> xr.Dataset:
    """The velocity map of a file, or of a catalogue already read.

    `options` are the settings of `MapSettings`, such as `estimator` and `cz_max`,
    and of `ReadSettings`. `cosmology` holds those of the workflow's section of that
    name.
    """
    reading = {key: options.pop(key) for key in options.keys() & _READING}
    settings = feasible(options)
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    table = read(catalog, preset, columns, **reading)
    grids = [read_grid(GridSettings(path=os.fspath(density_grid)))] if density_grid else []
    return make_map(settings, table, power_of(cosmology), *grids, seed=seed)
