"""The distant observer's catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

    from pecvel.core.storage import Table


class Settings(Model):
    """The distant observer of section 7.1, who looks along z."""

    distance_error: float = Field(default=10.0, gt=0, le=100)
    """Standard deviation of the Gaussian distance errors [Mpc/h]."""
    tracer_density: float | None = Field(default=None, gt=0)
    """Mean density of tracers [(h/Mpc)³]; null takes every particle."""


@stage
def run(settings: Settings, snapshot: xr.Dataset, *, seed: int) -> Table:
    """The tracers of a snapshot, streamed."""
    from pecvel.core.streams import stream
    from pecvel.paper.distant.observer import DistantObserver

    observer = DistantObserver(snapshot, settings.distance_error, stream(seed, "distant observer"))
    return observer.catalog(settings.tracer_density)
