"""`pecvel growth` and `pecvel calibrate` as Python calls."""

import os
from collections.abc import Mapping
from typing import Any

import xarray as xr

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.formats import TableLike, located
from pecvel.catalogs.reading.settings import OF_DISTANCES, ReadSettings
from pecvel.core.signatures import takes
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.fields.gravity.files import as_grid, read_grid
from pecvel.fields.gravity.settings import GridSettings
from pecvel.growth.alone.measurement import measure_alone
from pecvel.growth.alone.settings import NEEDS_GRAVITY, ONLY_ALONE, AloneSettings, other_options
from pecvel.growth.calibration.distances import make_distances
from pecvel.growth.calibration.plane import measure_plane
from pecvel.growth.calibration.settings import CalibrationSettings, PlaneSettings
from pecvel.growth.measurement import measure_growth
from pecvel.growth.settings import GrowthSettings

File = str | os.PathLike[str]
Options = Mapping[str, Any] | None

read = read_catalog


@takes(CalibrationSettings, ReadSettings, without=OF_DISTANCES)
def calibrate(catalog: TableLike, *, cosmology: Options = None, **options: Any) -> xr.Dataset:
    """Fit Tully-Fisher or the Fundamental Plane, and give each galaxy a distance.

    The Dataset is a catalogue with `mu` and `mu_err` [mag], which `reconstruct` and `growth` take.
    It also has the relation's `zero_point`, `slope` and `scatter`; see docs/calibration.md.

    Parameters
    ----------
    catalog
        The observables: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    """
    settings = CalibrationSettings.parse(CalibrationSettings.among(options))
    table = read(catalog, **ReadSettings.among(options))
    return make_distances(settings, table, power_of(cosmology))


@takes(PlaneSettings)
def fit_plane(path: TableLike, **options: Any) -> xr.Dataset:
    """Fit the Fundamental Plane to a table with physical radii and no positions.

    The Dataset has `a`, `b`, `c` and `scatter` of ρ = a·i + b·s + c over `form`, with their errors.

    Parameters
    ----------
    path
        The table: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    """
    name, held = located(path)
    return measure_plane(PlaneSettings.parse(options | {"path": name}), held)


@takes(GridSettings)
def grid_gravity(path: File, **options: Any) -> xr.Dataset:
    """Make a gravity grid, as `survey_gravity` gives, from your own grid of the galaxies' density.

    Parameters
    ----------
    path
        A NetCDF, FITS or .npy file of the real-space density contrast, on Galactic axes.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError("grid_gravity takes a file; save the grid as NetCDF, FITS or .npy")
    return read_grid(GridSettings.parse(options | {"path": os.fspath(path)}))


@takes(AloneSettings, GrowthSettings, ReadSettings)
def growth(
    catalog: TableLike,
    grid: File | xr.Dataset | None = None,
    *,
    cosmology: Options = None,
    **options: Any,
) -> xr.Dataset:
    """Measure fσ8 from a table of distances, against a gravity grid or from its velocities alone.

    The Dataset has `fsigma8`, `fsigma8_error` and `external_flow(component)` [km/s].
    docs/growth.md lists the rest. Without a grid it has the curve `log_likelihood` in place of
    the flow; see docs/growth-alone.md.

    Parameters
    ----------
    catalog
        The distances: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    grid
        A result of `survey_gravity` or `grid_gravity`, or its file; None fits the velocities alone.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    """
    if grid is None:
        for key in other_options(options, AloneSettings, GrowthSettings):
            raise InputError(f"{key} {NEEDS_GRAVITY}; leave it out")
        alone = AloneSettings.parse(AloneSettings.among(options))
        table = read(catalog, **ReadSettings.among(options))
        return measure_alone(alone, table, power_of(cosmology))
    for key in other_options(options, GrowthSettings, AloneSettings):
        raise InputError(f"{key} {ONLY_ALONE}; leave it out")
    settings = GrowthSettings.parse(GrowthSettings.among(options))
    table = read(catalog, **ReadSettings.among(options))
    return measure_growth(settings, table, as_grid(grid), power_of(cosmology))
