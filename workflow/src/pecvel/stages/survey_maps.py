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
    from pecvel.mocks.scoring.board import survey_maps

    return survey_maps(scores)
