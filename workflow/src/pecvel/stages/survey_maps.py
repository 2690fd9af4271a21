"""The data of the figure of one mock's maps beside the truth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """No settings: the slice passes through the observer."""


@stage
def run(settings: Settings, scores: xr.Dataset) -> xr.Dataset:
    """`image(estimator, x, y)`, `true_image(x, y)` and each estimator's `rms_error`."""
    from pecvel.core.storage import described
    from pecvel.mocks.scoring import summary
    from pecvel.mocks.scoring.contenders import CONTENDERS, privileged

    score = summary.SCORES["rms_error"]
    scores = scores.sel(estimator=CONTENDERS)
    error = score.of(summary.over_volume(scores).sel(smoothing=scores.attrs["smoothing"]))
    return (
        scores[["image", "true_image", "galaxies"]]
        .assign(
            rms_error=described("estimator", error.values, score.units, score.meaning),
            privileged=privileged(),
        )
        .assign_attrs(near=summary.NEAR, far=summary.FAR)
    )
