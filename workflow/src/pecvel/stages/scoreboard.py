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
    from pecvel.mocks.scoring.board import scoreboard

    return scoreboard(scores)
