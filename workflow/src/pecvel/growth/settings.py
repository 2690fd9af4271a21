"""The settings of a growth fit, and the table of its methods."""

from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from pecvel.fields.scatter.settings import DistanceSettings
from pecvel.fields.wiener.estimators import ESTIMATORS


class ComparisonMethod(NamedTuple):
    """A placement, its `prediction` in `methods.py`, and whether `spill` is a free term.

    A method that `rescales` first makes forward or corrected distances fit for its placement. One
    that `marginalises` is predicted by `likelihood.py` instead. `smoothing` [Mpc/h] is its default.
    """

    placement: str
    prediction: str = "at_coordinate"
    spills: bool = False
    rescales: bool = False
    marginalises: bool = False
    smoothing: float = 20.0


USUAL_METHOD = "marginalised"
METHODS = {
    USUAL_METHOD: ComparisonMethod(
        "redshift", spills=True, rescales=True, marginalises=True, smoothing=10.0
    ),
    "redshift-space": ComparisonMethod("redshift", "in_redshift_space", spills=True),
    "redshift": ComparisonMethod("redshift"),
    "hybrid": ComparisonMethod("hybrid"),
    "distance": ComparisonMethod("distance"),
    "mean-distance": ComparisonMethod("mean-distance"),
    "rescaled": ComparisonMethod("redshift", "in_redshift_space", spills=True, rescales=True),
    "true": ComparisonMethod("true"),
}
OFFERED = tuple(
    name for name, each in METHODS.items() if not ESTIMATORS[each.placement].needs_truth
)
GrowthMethod: TypeAlias = Literal[OFFERED]  # type: ignore[valid-type]


class GrowthSettings(DistanceSettings):
    """A velocity-gravity comparison."""

    method: GrowthMethod | None = None
    """Where a galaxy is put, and what is predicted there; marginalised unless given."""
    smoothing: float | None = Field(default=None, ge=0, le=50)
    """Width of the Gaussian that picks the scales [Mpc/h]; 10 for marginalised, else 20."""
    cz_min: float = Field(default=2000.0, ge=0)
    """Lowest CMB-frame redshift of the distance catalogue [km/s]."""
    cz_max: float = Field(default=16_000.0, gt=0)
    """Highest CMB-frame redshift of the distances [km/s]; 30,000 for velocities alone."""
    scan: bool = True
    """Whether to repeat the fit by every method, and over smoothings and redshift cuts."""

    def chosen(self) -> tuple[str, float]:
        """The method, and its smoothing [Mpc/h]."""
        method = self.method or USUAL_METHOD
        return method, METHODS[method].smoothing if self.smoothing is None else self.smoothing
