"""The settings of a map."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from pecvel.fields.scatter.settings import DistanceSettings
from pecvel.fields.wiener.estimators import having

EstimatorName: TypeAlias = Literal[having("offered")]  # type: ignore[valid-type]
Axes = Literal["supergalactic", "galactic"]
GRAVITY_NAMES = {"radius": "survey_radius", "cell": "survey_cell"}
"""Of the settings of a redshift survey's grid that a map has too."""
NEEDS_DISTANCES = "needs a catalogue of distances, and this map has only a redshift survey"
_OF_ANY_MAP = ("sigma_v", "smoothing", "axes", "radius", "cell", "realizations", "landmarks")


class MapSettings(DistanceSettings):
    """A reconstruction."""

    estimator: EstimatorName | None = None
    """What is taken as an object's velocity, and where it is put; chosen unless given."""
    cz_min: float | None = None
    """Lowest CMB-frame redshift [km/s]."""
    cz_max: float | None = None
    """Highest CMB-frame redshift [km/s]."""
    sigma_v: float | None = Field(default=None, ge=10, le=3000)
    """Random velocity beyond linear theory [km/s]; fitted unless given."""
    bias: float | None = Field(default=None, gt=0, le=5)
    """Linear bias of the objects, for the coupled estimator alone; 1 unless given."""
    smoothing: float = Field(default=5.0, ge=0, le=100)
    """Standard deviation of the Gaussian that smooths the map [Mpc/h]."""
    axes: Axes = "supergalactic"
    """Axes of the grid and of every vector."""
    radius: float = Field(default=200.0, ge=150, le=3000)
    """Half-width of the map [Mpc/h]. Objects beyond it still count."""
    cell: float = Field(default=4.0, ge=1, le=25)
    """Side of a cell [Mpc/h]."""
    realizations: int = Field(default=40, ge=0, le=10_000)
    """Constrained realisations, which give the errors; 0 gives the mean field alone."""
    mv_radii: list[Annotated[float, Field(ge=10, le=3000)]] = [50.0, 100.0, 150.0]  # noqa: RUF012
    """Radii of the minimum-variance bulk flows [Mpc/h], up to the map's; need realisations."""
    folds: int | None = Field(default=None, ge=0, le=100)
    """Folds of the cross-validation; unless given, 5, or none without realisations."""
    landmarks: bool = True
    """Whether figures name the real clusters."""

    @model_validator(mode="after")
    def _has_training_data(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds must be at least 2, or 0 for no cross-validation")
        return self

    @model_validator(mode="after")
    def _holds_its_spheres(self) -> Self:
        if max(self.mv_radii, default=0) > self.radius:
            raise ValueError("mv_radii must not exceed the map's radius; raise that")
        return self

    @model_validator(mode="after")
    def _uses_its_bias(self) -> Self:
        if self.bias is not None and self.estimator not in (takers := having("takes_bias")):
            raise ValueError(
                f"bias is used by the estimator {' or '.join(takers)} alone; leave it out"
            )
        return self


def needing_distances(options: Mapping[str, Any]) -> list[str]:
    """Those of a map's `options` that ask for what a redshift survey alone cannot do."""
    usual = MapSettings().model_dump()
    idle = {"folds": 0, "mv_radii": []}
    return [
        key
        for key, value in MapSettings.among(options).items()
        if key not in _OF_ANY_MAP and value not in (usual[key], idle.get(key))
    ]
