"""`pecvel reconstruct` as one Python call: three stages, with no files between them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pecvel import resources
from pecvel.errors import InputError
from pecvel.growth.calls import grid_gravity, power_of, read
from pecvel.stages import read_catalog
from pecvel.stages import reconstruct as reconstruction

if TYPE_CHECKING:
    import xarray as xr

_READING = read_catalog.Settings.model_fields.keys() - {"path"}


def map_size(settings: reconstruction.Settings) -> int:
    """Nodes along a side of the map's mesh, with its margin."""
    return round(2 * settings.radius / settings.cell) + 20


def map_need(settings: reconstruction.Settings) -> resources.Need:
    """The memory and disk that a reconstruction takes."""
    return resources.mesh_need(map_size(settings), held=100, stored=8)


def feasible(options: Mapping[str, Any]) -> reconstruction.Settings:
    """The settings that `options` give, if they are valid and their map fits in memory."""
    settings = reconstruction.Settings.parse(options)
    job = f"a map of radius {settings.radius:g} with a cell of {settings.cell:g} Mpc/h"
    resources.require_memory(map_need(settings).memory, job)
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

    `options` are the settings of `pecvel.stages.reconstruct`, such as `estimator` and `cz_max`,
    and of `pecvel.stages.read_catalog`. `cosmology` holds those of the workflow's section of that
    name.
    """
    reading = {key: options.pop(key) for key in options.keys() & _READING}
    settings = feasible(options)
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    table = read(catalog, preset, columns, **reading)
    grids = [grid_gravity(density_grid)] if density_grid else []
    return reconstruction.run(settings, table, power_of(cosmology), *grids, seed=seed)
