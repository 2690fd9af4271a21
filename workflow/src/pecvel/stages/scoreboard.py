"""The scoreboard: every estimator on every survey, over many observers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """No settings: the inputs are whatever was scored."""


@stage
def run(settings: Settings, *scores: xr.Dataset) -> xr.Dataset:
    """Each score over (estimator, survey); as `*_profile`, against smoothing and distance too.

    The `misinformed_*` variables are the coupled filter under wrong assumptions.
    """
    import xarray as xr

    from pecvel.core.storage import labels
    from pecvel.mocks.scoring import summary
    from pecvel.mocks.scoring.contenders import CONTENDERS, MISINFORMED, privileged

    by_survey: dict[str, list[xr.Dataset]] = {}
    for one in scores:
        # Names of a fixed width would be cut to the first survey's longest.
        named = one.drop_dims(["x", "y"]).assign_coords(estimator=one["estimator"].astype(object))
        by_survey.setdefault(one.attrs["survey"], []).append(named)
    surveys = [xr.concat(group, "observer", data_vars="all") for group in by_survey.values()]
    moments = xr.concat(surveys, "survey", data_vars="all", join="outer")
    moments["survey"] = labels("survey", by_survey, "mock survey")
    headline, volume = scores[0].attrs["smoothing"], summary.over_volume(moments)

    board = xr.Dataset(
        summary.measured("bulk_flow_error", summary.BULK_FLOW, summary.bulk_flow_miss(moments))
    )
    views = {
        "": volume.sel(smoothing=headline, drop=True),
        "_smoothed": volume,
        "_profile": moments[summary.MOMENTS],
    }
    for name, score in summary.SCORES.items():
        for suffix, view in views.items():
            board.update(summary.measured(name + suffix, score, view))
    result = board.sel(estimator=CONTENDERS).transpose("estimator", "survey", ...)
    if set(MISINFORMED) <= set(board["estimator"].values):
        kept = [name + end for name in summary.SCORES for end in ("", "_uncertainty")]
        trials = board[kept].sel(estimator=list(MISINFORMED)).dropna("survey", how="all")
        trials = trials.rename({name: f"misinformed_{name}" for name in kept})
        result = result.assign(trials.rename(estimator="assumption", survey="misinformed_survey"))
    result["privileged"] = privileged()
    for name in ("galaxies", "bias"):
        result[name] = moments[name].mean("observer", keep_attrs=True)
    attrs = {
        "smoothing": headline,
        "near": summary.NEAR,
        "far": summary.FAR,
        "observers": moments.sizes["observer"],
    }
    return result.drop_attrs(deep=False).assign_attrs(attrs)
