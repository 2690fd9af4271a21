"""The data of the figure of section 4.1: mean true distances from counts alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The figure of the Feast-Landy-Szalay correction (section 4.1), on the toy's density."""

    galaxies: int = Field(default=100_000, ge=2000, le=5_000_000)
    """Galaxies in each of the inverse and forward catalogues."""
    bandwidth: float = Field(default=0.04, ge=0.005, le=1)
    """Width in ln d of the Gaussian that smooths the counts."""


@stage
def run(settings: Settings, toy: xr.Dataset, *, seed: int) -> xr.Dataset:
    """⟨r|d⟩ − d: the `truth`, its `exact` expectation, and the estimates from `counts`."""
    from pecvel.catalogs.toy import model_of
    from pecvel.core.streams import stream
    from pecvel.paper.trials import fls_trial

    return fls_trial(model_of(toy), settings.galaxies, settings.bandwidth, stream(seed, "fls"))
