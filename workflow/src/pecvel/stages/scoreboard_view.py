"""The data of the scoreboard's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

_SHOWN = {
    "scoreboard": ["rms_error", "slope", "mean_error"],
    "scoreboard_profiles": [
        *("rms_error_profile", "slope_profile", "mean_error_profile", "coverage_profile"),
        *("rms_error_smoothed", "bulk_flow_error", "truth_rms_profile"),
    ],
}


class Settings(Model):
    """No settings."""


@stage
def run(settings: Settings, board: xr.Dataset, *, name: str, survey: str) -> xr.Dataset:
    """The headline scores of all surveys, or the profiles of one `survey`."""
    shown = board[
        [key + end for key in _SHOWN[name] for end in ("", "_uncertainty")]
        + ["privileged", "galaxies"]
    ]
    return shown if name == "scoreboard" else shown.sel(survey=survey)
