"""What a halo is, and the finder's settings. Light to import."""

from pydantic import Field

from pecvel.core.settings import Model

LINKING = 0.2
"""Two particles are friends within this share of the mean spacing."""
FEWEST_PARTICLES = 20
"""Smaller groups are no halos."""


class HaloSettings(Model):
    """The halo finder."""

    field_density: float = Field(default=0.04, ge=0)
    """Particles outside halos that are kept, to host faint galaxies [per (Mpc/h)³]."""
