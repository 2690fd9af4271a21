"""One observer's mock survey of the sky."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.mocks.settings import ParticleSurvey
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

Settings = ParticleSurvey


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    truth: xr.Dataset,
    *,
    seed: int,
    h: float,
    observer: int,
    survey: str = "",
) -> xr.Dataset:
    """The catalogue, with its truth: `true_selection(radius)`, `true_bias` and `true_observer`."""
    from pecvel.mocks.particles import particle_mock

    return particle_mock(settings, snapshot, truth, int(observer), h, seed, survey)
