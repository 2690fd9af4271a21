"""`pecvel predict` as a Python call."""

import os
from typing import Any

import xarray as xr

from pecvel.catalogs.reading.formats import TableLike, located
from pecvel.core import storage
from pecvel.core.signatures import takes
from pecvel.errors import InputError
from pecvel.prediction.predicting import make_prediction
from pecvel.prediction.settings import PredictionSettings, TargetSettings
from pecvel.prediction.targets import load_targets


@takes(PredictionSettings, TargetSettings)
def predict(
    map: xr.Dataset | str | os.PathLike[str], targets: TableLike, *, seed: int = 1, **options: Any
) -> xr.Dataset:
    """Give each target its peculiar velocity, cosmological redshift and distance, from a map.

    The Dataset has `velocity` [km/s], `z_cosmo` and `distance` [Mpc/h] along `target`, each with
    its `_err`, in the table's order. docs/predict.md lists the rest.

    Parameters
    ----------
    map
        What `reconstruct` returned, or its file.
    targets
        Positions with redshifts, or with distances: a path, a DataFrame, an astropy Table, a dict
        of arrays or a Dataset.
    seed
        Seed of the draws.
    """
    settings, (name, held) = (
        PredictionSettings.parse(PredictionSettings.among(options)),
        located(targets),
    )
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    reading = TargetSettings.parse(TargetSettings.among(options) | {"path": name})
    with storage.opened(map, "a map") as stored:
        return make_prediction(settings, stored, load_targets(reading, held), seed=seed)
