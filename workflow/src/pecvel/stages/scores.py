"""One mock survey put through every placement and filter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.mocks.scoring.settings import ScoreSettings
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

Settings = ScoreSettings


@stage
def run(
    settings: Settings,
    mock: xr.Dataset,
    truth: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    survey: str = "",
    observer: int = 0,
    realizations: int = 0,
    misinform: bool = False,
) -> xr.Dataset:
    """Moments by (estimator, smoothing, distance), bulk flows, and a slice of each map.

    `realizations` adds coverage, and `misinform` the coupled filter under wrong assumptions.
    """
    from pecvel.core.streams import stream
    from pecvel.mocks.scoring.scores import score_mock

    rng = stream(seed, f"scores {survey} {observer}")
    scores = score_mock(settings, mock.load(), truth, power, realizations, misinform, rng)
    return scores.assign_attrs(survey=survey)
