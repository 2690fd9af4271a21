"""The data of Figure 3: every velocity estimator in bins of every coordinate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Figure 3: the toy catalogue's velocity fields."""

    bin_width: float = Field(default=5.0, ge=0.2)
    """Width of the bins in every coordinate [Mpc/h]."""


@stage
def run(settings: Settings, toy: xr.Dataset) -> xr.Dataset:
    """`velocity(coordinate, estimator, bin)`, its `expected` value, and the `exact` curves."""
    from pecvel.paper.toy_profiles import velocity_profiles

    return velocity_profiles(toy, settings.bin_width)
