"""The settings of the scoreboard on the real sky."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from pecvel.core.settings import Model, plain_names

Frame = Literal["galactic", "supergalactic"]
NO_FLOW, DIPOLE = BASELINES = "no flow", "dipole"
"""The fields that every scoreboard has."""


def check_names(names: Sequence[str]) -> None:
    """Refuse `names` of fields that repeat, or that cannot name a file."""
    plain_names(dict.fromkeys(names))
    for name in (name for name in names if [*BASELINES, *names].count(name) > 1):
        raise ValueError(f"two fields are called {name!r}; rename one")


class JudgeSettings(Model):
    """The distances that judge the fields."""

    relation: Literal["inverse", "forward", "corrected"] = "inverse"
    """How the distances were made; corrected means already Malmquist-corrected."""
    cz_min: float = Field(default=1500.0, ge=1000)
    """Lowest CMB-frame redshift [km/s]. Nearer objects would outweigh all the others."""
    cz_max: float = Field(default=15_000.0, gt=0)
    """Highest CMB-frame redshift [km/s]."""


class FoldSettings(Model):
    """How a map is kept from seeing the distances that it predicts."""

    folds: int = Field(default=10, ge=1, le=1000)
    """Parts of the distances, each predicted by the map without it; 1 leaves out all."""


class PublishedGrid(Model):
    """Someone else's cubes of density, velocity or both, as .npy or FITS files."""

    density: str | None = None
    """The density contrast δ. Without `velocity`, linear theory gives the flow."""
    velocity: str | None = None
    """The velocity in the CMB frame, with its x, y and z components first or last."""
    axes: Frame
    """The axes of the cube and of the components."""
    cell: float = Field(gt=0)
    """Distance between nodes [Mpc/h]."""
    origin: float | tuple[float, float, float] | None = None
    """Coordinate [Mpc/h] of the first node, or its x, y and z; the cube is centred unless given."""
    order: Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"] = "xyz"
    """The axis along each index of the array, as NumPy or astropy loads it."""
    unit: float | None = None
    """The velocity [km/s] that 1 stands for in `velocity`; 1 unless given."""
    beta: float | None = Field(default=None, gt=0, le=5)
    """f/b for the flow of a `density`; the cosmology's f unless given, which suits matter."""

    def files(self) -> list[str]:
        """The paths that are given."""
        return [path for path in (self.density, self.velocity) if path]

    @model_validator(mode="after")
    def _has_a_flow(self) -> Self:
        if not self.files():
            raise ValueError("give density, velocity or both")
        if self.beta is not None and self.velocity:
            raise ValueError("beta makes the flow of a density that has no velocity; leave it out")
        if self.unit is not None and not self.velocity:
            raise ValueError("unit is that of a velocity; leave it out")
        return self


class PublishedColumn(Model):
    """Someone else's radial velocities, in a table with a row for each row of the distances."""

    path: str
    """The table. It may be that of the distances."""
    column: str | int
    """The name of the velocities' column, or its number from 1, with any unit, as in 3[km/s]."""
