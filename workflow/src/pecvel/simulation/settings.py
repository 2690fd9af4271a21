"""The settings of a particle-mesh run."""

from pydantic import Field

from pecvel.core.settings import Model


class StepSettings(Model):
    """The particle-mesh run."""

    steps: int = Field(default=10, ge=1, le=10_000)
    """Time steps, equal in the growth factor."""
    mesh_factor: int = Field(default=1, ge=1, le=4)
    """Force-mesh cells per particle, along an axis."""
