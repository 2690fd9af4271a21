"""The settings that maps and growth fits share."""

from typing import Literal

from pydantic import Field

from pecvel.core.settings import Model


class DistanceSettings(Model):
    """What is assumed of a catalogue's distances."""

    relation: Literal["inverse", "forward", "corrected"] = "inverse"
    """How the distances were made; corrected means already Malmquist-corrected."""
    zero_point_drift: float | None = Field(default=None, ge=0, le=0.3)
    """Rms drift of ln d with redshift to allow for; fitted unless given, and 0 allows none."""
    error_scale: float | None = Field(default=None, ge=0.1, le=10)
    """Factor on the stated distance errors; fitted for each survey unless given."""
    outlier_share: float | None = Field(default=None, ge=0, le=0.5)
    """Share of the distances that are outliers; fitted unless given."""
