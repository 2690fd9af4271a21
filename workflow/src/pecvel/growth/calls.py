"""`pecvel growth` and `pecvel calibrate` as Python calls."""

import os
from collections.abc import Mapping
from typing import Any

import xarray as xr

from pecvel.catalogs.reading.catalog import read
from pecvel.cosmology.linear_power import power_of
from pecvel.fields.gravity.files import read_grid
from pecvel.fields.gravity.prediction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings, GridSettings
from pecvel.growth.calibration.distances import make_distances
from pecvel.growth.calibration.plane import measure_plane
from pecvel.growth.calibration.settings import CalibrationSettings, PlaneSettings
from pecvel.growth.measurement import measure_growth
from pecvel.growth.settings import GrowthSettings

Table = str | os.PathLike[str] | xr.Dataset
Options = Mapping[str, Any] | None


def calibrate(catalog: Table, *, cosmology: Options = None, **options: Any) -> xr.Dataset:
    """Distances from raw observables. `options` are those of `CalibrationSettings`."""
    settings, table = CalibrationSettings.parse(options), read(catalog)
    return make_distances(settings, table, power_of(cosmology))


def fit_plane(path: str | os.PathLike[str], **options: Any) -> xr.Dataset:
    """The plane of a table without positions. `options` are those of `PlaneSettings`."""
    return measure_plane(PlaneSettings.parse({"path": os.fspath(path), **options}))


def survey_gravity(
    survey: Table,
    *,
    survey_mask: str | os.PathLike[str] | None = None,
    survey_depth: str | os.PathLike[str] | None = None,
    cosmology: Options = None,
    **options: Any,
) -> xr.Dataset:
    """The grid of a redshift survey. `options` are those of `GravitySettings`.

    `survey_mask` and `survey_depth` are HEALPix maps of its completeness and magnitude limit.
    """
    settings, table = GravitySettings.parse(options), read(survey)
    maps = {"survey_mask": survey_mask, "survey_depth": survey_depth}
    paths = {name: os.fspath(path) for name, path in maps.items() if path}
    return make_gravity(settings, table, power_of(cosmology), **paths)


def grid_gravity(path: str | os.PathLike[str], **options: Any) -> xr.Dataset:
    """The grid in a file. `options` are those of `GridSettings`."""
    return read_grid(GridSettings.parse({"path": os.fspath(path), **options}))


def growth(
    catalog: Table, grid: xr.Dataset, *, cosmology: Options = None, **options: Any
) -> xr.Dataset:
    """fσ8 from distances and the `grid` of `survey_gravity` or `grid_gravity`.

    `options` are the settings of `GrowthSettings`, such as `smoothing` and `cz_min`.
    """
    settings, table = GrowthSettings.parse(options), read(catalog)
    return measure_growth(settings, table, grid, power_of(cosmology))
