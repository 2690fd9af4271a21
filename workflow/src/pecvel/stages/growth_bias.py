"""The bias and scatter of fσ8, over all the boxes of mock observers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The summary has no settings."""


@stage
def run(settings: Settings, *boxes: xr.Dataset) -> xr.Dataset:
    """`bias`, `bias_error`, `scatter` and `error_ratio` over strategy and smoothing."""
    from pecvel.mocks.growth_bias import summarise

    return summarise(boxes)
