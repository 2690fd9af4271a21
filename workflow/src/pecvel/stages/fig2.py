"""The data of Figure 2: true against estimated distance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Figure 2: the toy catalogue's regressions."""

    points: int = Field(default=1500, ge=1)
    """Galaxies drawn; the regressions use them all."""


@stage
def run(settings: Settings, toy: xr.Dataset) -> xr.Dataset:
    """`slope(regression)`, and the `position` of the galaxies drawn."""
    from pecvel.paper.toy_profiles import distance_regressions

    return distance_regressions(toy, settings.points)
