"""The data of Figure 1: the distributions of true and measured distance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Figure 1: the toy catalogue's distances."""

    bin_width: float = Field(default=5.0, ge=0.2)
    """Width of the bins [Mpc/h]."""


@stage
def run(settings: Settings, toy: xr.Dataset) -> xr.Dataset:
    """`density(coordinate, bin)`, and the `exact` curves."""
    from pecvel.paper.toy_profiles import distance_distributions

    return distance_distributions(toy, settings.bin_width)
