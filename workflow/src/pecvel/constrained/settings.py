"""The settings of a constrained draw. Light to import."""

from pydantic import Field

from pecvel.core.settings import Model

PARTICLES = 256
"""A side, unless given."""
_BOX_OVER_RADIUS = 2.5


class DrawSettings(Model):
    """The periodic box in which a map's constraints are placed."""

    box: float | None = Field(default=None, gt=0)
    """Side of the box [Mpc/h]; unless given, 2.5 times the map's radius."""

    def side(self, radius: float) -> float:
        """That of the box for a map of this `radius` [Mpc/h]."""
        return self.box or _BOX_OVER_RADIUS * radius
