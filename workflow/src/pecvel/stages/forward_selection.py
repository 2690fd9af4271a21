"""The data of the figure of Appendix B: the forward selection, by counting."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The figure of the counted forward selection (Appendix B), on the toy's density."""

    galaxies: int = Field(default=100_000, ge=2000, le=5_000_000)
    """Galaxies in the forward catalogue."""
    steps: int = Field(default=36, ge=2, le=1000)
    """Steps in distance over which F/T is counted."""


@stage
def run(settings: Settings, toy: xr.Dataset, *, seed: int) -> xr.Dataset:
    """The counted `selection`, and the `bias` of distances without and with it."""
    from pecvel.catalogs.toy import model_of
    from pecvel.core.streams import stream
    from pecvel.paper.trials import selection_trial

    rng = stream(seed, "forward selection")
    return selection_trial(model_of(toy).parent, settings.galaxies, settings.steps, rng)
