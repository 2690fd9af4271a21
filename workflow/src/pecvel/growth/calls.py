"""`pecvel growth` and `pecvel calibrate` as Python calls: stages, with no files between them."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pecvel.errors import InputError
from pecvel.stages import calibration, density_grid, gravity, linear_power, plane, read_catalog
from pecvel.stages import growth as comparison

if TYPE_CHECKING:
    import xarray as xr

    Table = str | os.PathLike[str] | xr.Dataset
    Options = Mapping[str, Any] | None


def read(
    path: Table, preset: str | None = None, columns: Options = None, **options: Any
) -> xr.Dataset:
    """The catalogue in a file, or one that is already read.

    `options` are those of `pecvel.stages.read_catalog`, such as `table` and `drop_bad_rows`.
    """
    if not isinstance(path, str | os.PathLike):
        if preset or columns or options:
            raise InputError("reading options describe a file; a Dataset has fixed names")
        return path
    source = {"path": os.fspath(path), "preset": preset, "columns": dict(columns or {})}
    return read_catalog.run(read_catalog.Settings.parse(source | options))


_remembered_power = functools.lru_cache(1)(linear_power.run)


def power_of(cosmology: Options) -> xr.Dataset:
    """The linear power. CAMB's is kept for the next call; a table may change, and is read anew."""
    settings = linear_power.Settings.parse(cosmology or {})
    return (linear_power.run if settings.power_table else _remembered_power)(settings)


def calibrate(catalog: Table, *, cosmology: Options = None, **options: Any) -> xr.Dataset:
    """Distances from raw observables. `options` are those of `pecvel.stages.calibration`."""
    settings, table = calibration.Settings.parse(options), read(catalog)
    return calibration.run(settings, table, power_of(cosmology))


def fit_plane(path: str | os.PathLike[str], **options: Any) -> xr.Dataset:
    """The plane of a table without positions. `options` are those of `pecvel.stages.plane`."""
    return plane.run(plane.Settings.parse({"path": os.fspath(path), **options}))


def survey_gravity(
    survey: Table,
    *,
    survey_mask: str | os.PathLike[str] | None = None,
    survey_depth: str | os.PathLike[str] | None = None,
    cosmology: Options = None,
    **options: Any,
) -> xr.Dataset:
    """The grid of a redshift survey. `options` are those of `pecvel.stages.gravity`.

    `survey_mask` and `survey_depth` are HEALPix maps of its completeness and magnitude limit.
    """
    settings, table = gravity.Settings.parse(options), read(survey)
    maps = {"survey_mask": survey_mask, "survey_depth": survey_depth}
    paths = {name: os.fspath(path) for name, path in maps.items() if path}
    return gravity.run(settings, table, power_of(cosmology), **paths)


def grid_gravity(path: str | os.PathLike[str], **options: Any) -> xr.Dataset:
    """The grid in a file. `options` are those of `pecvel.stages.density_grid`."""
    return density_grid.run(density_grid.Settings.parse({"path": os.fspath(path), **options}))


def growth(
    catalog: Table, grid: xr.Dataset, *, cosmology: Options = None, **options: Any
) -> xr.Dataset:
    """fσ8 from distances and the `grid` of `survey_gravity` or `grid_gravity`.

    `options` are the settings of `pecvel.stages.growth`, such as `smoothing` and `cz_min`.
    """
    settings, table = comparison.Settings.parse(options), read(catalog)
    return comparison.run(settings, table, grid, power_of(cosmology))
