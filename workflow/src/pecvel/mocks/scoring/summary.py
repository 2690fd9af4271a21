"""From each observer's moments to scores, with errors from the scatter between observers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr

NEAR, FAR = 10.0, 80.0
"""The range of distance [Mpc/h] that headline scores average over."""

MOMENTS = ["error", "truth_squared", "estimate_squared", "product", "covered"]


class Score(NamedTuple):
    """A function of the mean moments."""

    of: Callable[[xr.Dataset], xr.DataArray]
    units: str
    meaning: str


def _rms_error(m: xr.Dataset) -> xr.DataArray:
    return (m["estimate_squared"] - 2 * m["product"] + m["truth_squared"]) ** 0.5


SCORES = {
    "rms_error": Score(_rms_error, "km/s", "rms error of the smoothed radial velocity"),
    "slope": Score(
        lambda m: m["product"] / m["estimate_squared"], "1", "slope of truth on estimate"
    ),
    "mean_error": Score(lambda m: m["error"], "km/s", "mean of estimate less truth"),
    "coverage": Score(lambda m: m["covered"], "1", "share of the truth within 68% intervals"),
    "truth_rms": Score(lambda m: m["truth_squared"] ** 0.5, "km/s", "rms of the truth"),
    "relative_error": Score(
        lambda m: _rms_error(m) / _rms_error(m.sel(estimator="redshift", drop=True)),
        "1",
        "rms error over that of the filter at redshift positions",
    ),
}
BULK_FLOW = Score(lambda m: m["miss"] ** 0.5, "km/s", "rms length of the bulk flow's error")


def over_volume(moments: xr.Dataset) -> xr.Dataset:
    """The moments averaged over the volume from `NEAR` to `FAR`."""
    inside = moments[MOMENTS].sel(distance=slice(NEAR, FAR))
    return inside.weighted(inside["distance"] ** 2).mean("distance")


def bulk_flow_miss(scores: xr.Dataset) -> xr.Dataset:
    """The moment that `BULK_FLOW` needs."""
    miss = ((scores["bulk_flow"] - scores["true_bulk_flow"]) ** 2).sum("component", skipna=False)
    return xr.Dataset({"miss": miss})


def measured(name: str, score: Score, moments: xr.Dataset) -> dict[str, xr.DataArray]:
    """`name`, the score of all observers, and `name`_uncertainty by jackknife over them."""
    count, total = moments.sizes["observer"], moments.sum("observer", skipna=False)
    without_one = score.of((total - moments) / (count - 1))
    spread = ((without_one - without_one.mean("observer", skipna=False)) ** 2).mean(
        "observer", skipna=False
    )
    results = {
        name: (score.of(total / count), score.meaning),
        f"{name}_uncertainty": ((spread * (count - 1)) ** 0.5, f"standard error of {name}"),
    }
    return {
        key: values.astype(np.float64)
        .drop_attrs(deep=False)
        .assign_attrs(units=score.units, long_name=meaning)
        for key, (values, meaning) in results.items()
    }
