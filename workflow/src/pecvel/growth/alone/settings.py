"""The settings of a growth fit to velocities alone."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.fields.scatter.settings import DistanceSettings

NEEDS_GRAVITY = "needs a redshift survey or a density grid"
ONLY_ALONE = "is for a fit to velocities alone, without a redshift survey or a density grid"


class AloneSettings(DistanceSettings):
    """A growth fit to velocities alone."""

    cz_min: float = Field(default=2000.0, ge=0)
    """Lowest CMB-frame redshift [km/s]."""
    cz_max: float = Field(default=30_000.0, gt=0)
    """Highest CMB-frame redshift [km/s]."""
    damping: float | None = Field(default=None, ge=3, le=50)
    """Gaussian smoothing of the flow [Mpc/h]; it follows the clustering unless given."""
    sky_offset: float | None = Field(default=None, ge=0, le=0.3)
    """Rms offset of ln d across the sky to allow for; fitted unless given, and 0 allows none."""
    scan: bool = True
    """Whether to repeat the fit for other redshift cuts."""


def other_options(options: Mapping[str, Any], own: type[Model], other: type[Model]) -> list[str]:
    """Those of the `options` that are set, and that only the `other` kind of fit has."""
    found = other.among(options)
    return [key for key in found if key not in own.model_fields and found[key] is not None]
