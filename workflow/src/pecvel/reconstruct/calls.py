"""`pecvel reconstruct` as a Python call."""

import os
from collections.abc import Mapping
from typing import Any

import xarray as xr

from pecvel import resources
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.formats import TableLike
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.core.signatures import takes
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.fields.gravity.files import as_grid
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings


def feasible(options: Mapping[str, Any]) -> MapSettings:
    """The settings that `options` give, if they are valid and their map fits in memory."""
    settings = MapSettings.parse(options)
    job = f"a map of radius {settings.radius:g} with a cell of {settings.cell:g} Mpc/h"
    resources.require_memory(resources.map_need(settings.radius, settings.cell).memory, job)
    return settings


@takes(MapSettings, ReadSettings)
def reconstruct(
    catalog: TableLike,
    *,
    cosmology: Mapping[str, Any] | None = None,
    density_grid: str | os.PathLike[str] | xr.Dataset | None = None,
    seed: int = 1,
    **options: Any,
) -> xr.Dataset:
    """Make a velocity map, with its bulk flow and H0, from a table of distances.

    The Dataset has `velocity(component, x, y, z)` [km/s], `density(x, y, z)`, `bulk_flow` and `H0`,
    with their errors. docs/reconstruct.md lists the rest.

    Parameters
    ----------
    catalog
        The distances: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    density_grid
        The n(r) of the estimator `modified`: a gravity grid, or its file.
    seed
        Seed of the realisations and folds.
    """
    settings = feasible(MapSettings.among(options))
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    table = read_catalog(catalog, **ReadSettings.among(options))
    grids = [] if density_grid is None else [as_grid(density_grid)]
    return make_map(settings, table, power_of(cosmology), *grids, seed=seed)
