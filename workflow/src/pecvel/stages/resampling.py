"""The data of the figure of Appendix D: where posterior samples land."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The figure of posterior samples at fixed true distance (Appendix D), in the toy model."""

    galaxies: int = Field(default=20_000, ge=100, le=5_000_000)
    """Galaxies simulated at each true distance."""
    distance: float = Field(default=80.0, gt=0)
    """True distance at which the whole distribution is drawn [Mpc/h]."""


@stage
def run(settings: Settings, toy: xr.Dataset, *, seed: int) -> xr.Dataset:
    """The `density` and mean `shift` of r̂, measured and from each formula."""
    from pecvel.catalogs.toy import model_of
    from pecvel.core.streams import stream
    from pecvel.paper.trials import resampling_trial

    rng = stream(seed, "resampling")
    return resampling_trial(model_of(toy), settings.distance, settings.galaxies, rng)
