"""`pecvel reconstruct` as a Python call."""

from collections.abc import Mapping, Sequence
from typing import Any

import xarray as xr
from pydantic import create_model

from pecvel import resources
from pecvel.catalogs.combining import combine
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.formats import TableLike
from pecvel.catalogs.reading.settings import OF_DISTANCES, ReadSettings
from pecvel.core.settings import Model
from pecvel.core.signatures import options_of, takes
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.fields.gravity.calls import File, stored_gravity, survey_gravity
from pecvel.fields.gravity.files import as_grid
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.reconstruct.mapping import make_joint_map, make_map
from pecvel.reconstruct.settings import (
    GRAVITY_NAMES,
    NEEDS_DISTANCES,
    MapSettings,
    needing_distances,
)

_OF_SURVEY = options_of(ReadSettings, GravitySettings, without=OF_DISTANCES)
_SURVEY_NAMES = {
    f"survey_{key}" if key in {*ReadSettings.model_fields, *GRAVITY_NAMES} else key: key
    for key in _OF_SURVEY
}
"""The keyword of `survey_gravity` for each of a map's."""
_FIELDS: dict[str, Any] = {
    name: (_OF_SURVEY[key].annotation, _OF_SURVEY[key]) for name, key in _SURVEY_NAMES.items()
}
_SurveyOptions = create_model("SurveyOptions", __base__=Model, **_FIELDS)


def feasible(options: Mapping[str, Any]) -> MapSettings:
    """The settings that `options` give, if they are valid and their map fits in memory."""
    settings = MapSettings.parse(options)
    job = f"a map of radius {settings.radius:g} with a cell of {settings.cell:g} Mpc/h"
    resources.require_memory(resources.map_need(settings.radius, settings.cell).memory, job)
    return settings


def _distances(tables: Sequence[Any], reading: Mapping[str, Any]) -> xr.Dataset:
    if len(tables) == 1:
        return read_catalog(tables[0], **reading)
    if reading.get("covariance") is not None:
        raise InputError("a covariance is that of one table; give it to that table's read_catalog")
    return combine(Model(), *(read_catalog(table, **reading) for table in tables))


def _gravity(
    survey: TableLike | None, cosmology: Mapping[str, Any] | None, options: Mapping[str, Any]
) -> xr.Dataset | None:
    """The grid of any redshift `survey`, which those `options` describe that are not None."""
    given = [name for name, value in options.items() if value is not None]
    if survey is not None and (grid := stored_gravity(survey)) is None:
        own = {_SURVEY_NAMES.get(name, name): options[name] for name in given}
        return survey_gravity(survey, cosmology=cosmology, **own)
    if given:
        raise InputError(f"{given[0]} describes the table of a redshift_survey; leave it out")
    return None if survey is None else grid


@takes(MapSettings, ReadSettings, _SurveyOptions)
def reconstruct(
    catalog: TableLike | Sequence[TableLike] | None = None,
    *,
    redshift_survey: TableLike | None = None,
    survey_mask: File | None = None,
    survey_depth: File | None = None,
    cosmology: Mapping[str, Any] | None = None,
    density_grid: File | xr.Dataset | None = None,
    seed: int = 1,
    **options: Any,
) -> xr.Dataset:
    """Make a velocity map from tables of distances, a redshift survey, or both.

    The Dataset has `velocity(component, x, y, z)` [km/s], `density(x, y, z)`, `bulk_flow` and, if
    there are distances, `H0`, with their errors. docs/reconstruct.md lists the rest.

    Parameters
    ----------
    catalog
        The distances: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset; or a
        list of those. Give one its own reading options by passing it through `read_catalog`.
    redshift_survey
        A flux-limited table in any of these forms, or a result of `survey_gravity` or its file.
    survey_mask, survey_depth
        HEALPix FITS maps of its completeness, from 0 to 1, and of its magnitude limit.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    density_grid
        The n(r) of the estimator `modified`: a gravity grid, or its file.
    seed
        Seed of the realisations and folds.
    """
    settings, reading = feasible(MapSettings.among(options)), ReadSettings.among(options)
    tables = [] if catalog is None else catalog if isinstance(catalog, list | tuple) else [catalog]
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    if redshift_survey is not None and density_grid is not None:
        raise InputError("a redshift survey gives the density itself; leave out the density grid")
    if not tables and redshift_survey is None:
        raise InputError("a map needs a catalogue of distances, a --redshift-survey, or both")
    if not tables and (unused := [*needing_distances(options), *reading]):
        raise InputError(f"{unused[0]} {NEEDS_DISTANCES}; leave it out")
    table = _distances(tables, reading) if tables else None
    maps = {"survey_mask": survey_mask, "survey_depth": survey_depth}
    gravity = _gravity(redshift_survey, cosmology, _SurveyOptions.among(options) | maps)
    if gravity is not None:
        return make_joint_map(settings, gravity, power_of(cosmology), table, seed=seed)
    assert table is not None
    grids = [] if density_grid is None else [as_grid(density_grid)]
    return make_map(settings, table, power_of(cosmology), *grids, seed=seed)
