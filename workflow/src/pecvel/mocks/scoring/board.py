"""From each observer's moments to scores, with errors from the scatter between observers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.core.storage import described, labels
from pecvel.mocks.scoring.contenders import CONTENDERS, MISINFORMED, privileged
from pecvel.mocks.skies.ensemble import jackknife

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
    """`name`, the score of all observers, and `name`_uncertainty by `jackknife`."""
    value, error = jackknife(score.of, moments)
    results = {
        name: (value, score.meaning),
        f"{name}_uncertainty": (error, f"standard error of {name}"),
    }
    return {
        key: values.astype(np.float64)
        .drop_attrs(deep=False)
        .assign_attrs(units=score.units, long_name=meaning)
        for key, (values, meaning) in results.items()
    }


def _by_observer(scores: Sequence[xr.Dataset]) -> xr.Dataset:
    # Names of a fixed width would be cut to the first survey's longest.
    named = [
        one.drop_dims(["x", "y"]).assign_coords(estimator=one["estimator"].astype(object))
        for one in scores
    ]
    seeds = "observer", [one.attrs.get("box_seed", 0) for one in scores]
    return xr.concat(named, "observer", data_vars="all").assign_coords(box_seed=seeds)


def _survey_scores(moments: xr.Dataset, headline: float) -> xr.Dataset:
    volume = over_volume(moments)
    views = {
        "": volume.sel(smoothing=headline, drop=True),
        "_smoothed": volume,
        "_profile": moments[MOMENTS],
    }
    board = xr.Dataset(measured("bulk_flow_error", BULK_FLOW, bulk_flow_miss(moments)))
    for name, score in SCORES.items():
        for suffix, view in views.items():
            board.update(measured(name + suffix, score, view))
    return board.assign(moments[["galaxies", "bias"]].mean("observer", keep_attrs=True))


def scoreboard(scores: Sequence[xr.Dataset]) -> xr.Dataset:
    """Each of `SCORES` over (estimator, survey), from the moments of every survey and observer."""
    by_survey: dict[str, list[xr.Dataset]] = {}
    for one in scores:
        by_survey.setdefault(one.attrs["survey"], []).append(one)
    headline = scores[0].attrs["smoothing"]
    each = [_survey_scores(_by_observer(group), headline) for group in by_survey.values()]
    board = xr.concat(each, "survey", data_vars="all", join="outer")
    board["survey"] = labels("survey", by_survey, "mock survey")
    result = board.sel(estimator=CONTENDERS).transpose("estimator", "survey", ...)
    if set(MISINFORMED) <= set(board["estimator"].values):
        kept = [name + end for name in SCORES for end in ("", "_uncertainty")]
        trials = board[kept].sel(estimator=list(MISINFORMED)).dropna("survey", how="all")
        trials = trials.rename({name: f"misinformed_{name}" for name in kept})
        result = result.assign(trials.rename(estimator="assumption", survey="misinformed_survey"))
    observers = max(map(len, by_survey.values()))
    attrs = {"smoothing": headline, "near": NEAR, "far": FAR, "observers": observers}
    return result.assign(privileged=privileged()).drop_attrs(deep=False).assign_attrs(attrs)


def survey_maps(scores: xr.Dataset) -> xr.Dataset:
    """One mock's `image(estimator, x, y)`, `true_image(x, y)` and `rms_error(estimator)`."""
    score, scores = SCORES["rms_error"], scores.sel(estimator=CONTENDERS)
    error = score.of(over_volume(scores).sel(smoothing=scores.attrs["smoothing"]))
    rms = described("estimator", error.values, score.units, score.meaning)
    maps = scores[["image", "true_image", "galaxies"]]
    return maps.assign(rms_error=rms, privileged=privileged()).assign_attrs(near=NEAR, far=FAR)
