"""fσ8 by every method, for several mock observers in one box."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pecvel.mocks.settings import SurveyPairSettings
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

Settings = SurveyPairSettings


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    gravity: dict[str, Any],
    growth: dict[str, Any],
) -> xr.Dataset:
    """`fsigma8(observer, strategy, smoothing)` and its error.

    `gravity` and `growth` are the settings of those stages, which are under test.
    """
    from pecvel.mocks.survey_pairs import growth_rates

    return growth_rates(settings, snapshot, power, seed, gravity, growth)
