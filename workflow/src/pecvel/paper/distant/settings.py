"""The settings of section 7.1."""

from pydantic import Field, PositiveFloat

from pecvel.core.settings import MeshSize, Model

FEWEST_TRACERS = 30


class TracerSettings(Model):
    """The distant observer of section 7.1, who looks along z."""

    distance_error: float = Field(default=10.0, gt=0, le=100)
    """Standard deviation of the Gaussian distance errors [Mpc/h]."""
    tracer_density: float | None = Field(default=None, gt=0)
    """Mean density of tracers [(h/Mpc)³]; null takes every particle."""


class PlacementSettings(Model):
    """The mesh on which the distant observer's fields are built."""

    mesh: MeshSize = 256
    """Cells a side."""
    smoothing: float = Field(default=20.0, gt=0)
    """Standard deviation of the Gaussian that smooths every field [Mpc/h]."""


class SparsitySettings(Model):
    """The figure of the filters against tracer density."""

    densities: tuple[PositiveFloat, ...] = Field(
        default=(1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2), max_length=16
    )
    """Densities [(h/Mpc)³] tried besides every particle, where the box has 30 tracers or more."""
