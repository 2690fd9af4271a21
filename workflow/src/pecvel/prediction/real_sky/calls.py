"""`pecvel score` as a Python call."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import xarray as xr

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.formats import TableLike
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.core import storage
from pecvel.core.settings import Model
from pecvel.core.signatures import takes
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.prediction.real_sky.fields import of_column, of_grid, of_stored
from pecvel.prediction.real_sky.sample import make_sample
from pecvel.prediction.real_sky.scores import score_fields
from pecvel.prediction.real_sky.settings import (
    FoldSettings,
    JudgeSettings,
    PublishedColumn,
    PublishedGrid,
    check_names,
)

Given = xr.Dataset | str | os.PathLike[str] | Mapping[str, Any]


def _opened(
    name: str, field: Given, files: ExitStack
) -> xr.Dataset | PublishedColumn | PublishedGrid:
    if isinstance(field, xr.Dataset):
        return field
    if isinstance(field, str | os.PathLike):
        return files.enter_context(storage.read(field))
    if not isinstance(field, Mapping):
        raise InputError(f"the field {name} must be a Dataset, a path or a dict of settings")
    plain = {str(k): os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in field.items()}
    return (PublishedColumn if {"path", "column"} & {*field} else PublishedGrid).parse(plain)


@takes(JudgeSettings, FoldSettings, ReadSettings)
def score(
    distances: TableLike,
    fields: Mapping[str, Given],
    *,
    cosmology: Mapping[str, Any] | None = None,
    seed: int = 1,
    **options: Any,
) -> xr.Dataset:
    """Rank flow fields by how well they predict distances that they have not seen.

    The Dataset has `gain`, `amplitude` and `sigma_v`, each with its `_error`, over `field`.
    docs/real-sky.md lists the rest.

    Parameters
    ----------
    distances
        The judges: a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset.
    fields
        By name: a map or a grid in its layout, as a Dataset or a file; or a dict that describes
        published cubes or a column of velocities, as the workflow's settings do.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    seed
        Seed of the folds.
    """
    cuts = JudgeSettings.parse(JudgeSettings.among(options))
    folds = FoldSettings.parse(FoldSettings.among(options))
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    if isinstance(fields, xr.Dataset) or not isinstance(fields, Mapping):
        raise InputError('give the fields by name, as in {"mine": "map.nc"}')
    try:
        check_names(list(map(str, fields)))
    except ValueError as error:
        raise InputError(str(error)) from None
    table, power = read_catalog(distances, **ReadSettings.among(options)), power_of(cosmology)
    sample, predictions = make_sample(cuts, table, power), []
    with ExitStack() as files:
        # All are opened first, so that a wrong path costs no wait.
        opened = {str(name): _opened(name, field, files) for name, field in fields.items()}
        for name, field in opened.items():
            if isinstance(field, PublishedColumn):
                predictions.append(of_column(field, sample, field=name))
            elif isinstance(field, PublishedGrid):
                predictions.append(of_grid(field, sample, power, field=name))
            else:
                predictions.append(of_stored(folds, sample, field, field=name, seed=seed))
    return score_fields(Model(), sample, *predictions)
