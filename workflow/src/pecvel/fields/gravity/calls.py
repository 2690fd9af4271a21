"""A redshift survey's gravity grid as a Python call."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.formats import TableLike, is_netcdf
from pecvel.catalogs.reading.settings import OF_DISTANCES, ReadSettings
from pecvel.core import storage
from pecvel.core.signatures import takes
from pecvel.core.tables.source import naming
from pecvel.cosmology.linear_power import power_of
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings

File = str | os.PathLike[str]


@takes(GravitySettings, ReadSettings, without=OF_DISTANCES)
def survey_gravity(
    survey: TableLike,
    *,
    survey_mask: File | None = None,
    survey_depth: File | None = None,
    cosmology: Mapping[str, Any] | None = None,
    **options: Any,
) -> xr.Dataset:
    """Make the gravity grid of a flux-limited redshift survey.

    The Dataset has `density(x, y, z)` and the `velocity(component, x, y, z)` [km/s] that it
    predicts, on Galactic axes. docs/gravity.md lists the rest.

    Parameters
    ----------
    survey
        The redshifts: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    survey_mask, survey_depth
        HEALPix FITS maps of its completeness, from 0 to 1, and of its magnitude limit.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    """
    settings = GravitySettings.parse(GravitySettings.among(options))
    table = read_catalog(survey, **ReadSettings.among(options))
    maps = {"survey_mask": survey_mask, "survey_depth": survey_depth}
    paths = {name: os.fspath(path) for name, path in maps.items() if path}
    return make_gravity(settings, table, power_of(cosmology), **paths)


def stored_gravity(survey: TableLike) -> xr.Dataset | None:
    """The gravity grid that `survey` is or names, or None if it is a table."""
    if not isinstance(survey, str | os.PathLike):
        return survey if isinstance(survey, xr.Dataset) and "information" in survey else None
    with naming(survey):
        if not is_netcdf(path := Path(survey)) or path.suffix in (".h5", ".hdf5"):
            return None
        with storage.read(path) as stored:
            return stored.load() if "information" in stored else None
