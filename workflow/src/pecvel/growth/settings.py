"""The settings of a growth fit."""

from typing import Literal

from pydantic import Field

from pecvel.fields.scatter.settings import DistanceSettings

GrowthMethod = Literal[
    "redshift-space", "marginalised", "redshift", "hybrid", "distance", "mean-distance", "rescaled"
]


class GrowthSettings(DistanceSettings):
    """A velocity-gravity comparison."""

    method: GrowthMethod | None = None
    """Where a galaxy is put, and what is predicted there; null suits the relation."""
    smoothing: float = Field(default=20.0, ge=0, le=50)
    """Standard deviation of the Gaussian that picks the scales to compare [Mpc/h]."""
    cz_min: float = Field(default=2000.0, ge=0)
    """Lowest CMB-frame redshift of the distance catalogue [km/s]."""
    cz_max: float = Field(default=16_000.0, gt=0)
    """Its highest [km/s]."""
    scan: bool = True
    """Whether to repeat the fit by every method, and over smoothings and redshift cuts."""
