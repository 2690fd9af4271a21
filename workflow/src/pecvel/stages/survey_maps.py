"""The data of the figure of one mock's maps beside the truth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """No settings: the slice passes through the observer."""


@stage
def run(settings: Settings, scores: xr.Dataset) -> xr.Dataset:
    """`image(estimator, x, y)`, `true_image(x, y)` and each estimator's `rms_error`."""
    from pecvel.inference.scoring import summary
    from pecvel.inference.scoring.contenders import BINNED, FILTERS, is_privileged
    from pecvel.storage import described

    names, score = [*FILTERS, *BINNED], summary.SCORES["rms_error"]
    scores = scores.sel(estimator=names)
    error = score.of(summary.over_volume(scores).sel(smoothing=scores.attrs["smoothing"]))
    return (
        scores[["image", "true_image", "galaxies"]]
        .assign(
            rms_error=described("estimator", error.values, score.units, score.meaning),
            privileged=described(
                "estimator",
                list(map(is_privileged, names)),
                "1",
                "uses knowledge that no observer has",
            ),
        )
        .assign_attrs(near=summary.NEAR, far=summary.FAR)
    )
