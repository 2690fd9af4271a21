"""The data of the figure of Appendix A: the biases of the three planes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The figure of the Fundamental Plane (Appendix A), on the toy's density."""

    galaxies: int = Field(default=50_000, ge=2000, le=5_000_000)
    """Galaxies in the catalogue of each form."""


@stage
def run(settings: Settings, toy: xr.Dataset, *, seed: int) -> xr.Dataset:
    """`bias(form, given, bin)`, and the `exact` curves."""
    from pecvel.catalogs.toy import model_of
    from pecvel.core.streams import stream
    from pecvel.paper.trials import plane_trial

    return plane_trial(model_of(toy).parent, settings.galaxies, stream(seed, "fundamental plane"))
