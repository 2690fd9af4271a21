"""The settings of basins. Light to import."""

from typing import Annotated

from pydantic import Field

from pecvel.core.settings import Model

KINDS = {"attractor": 1, "repeller": -1}
"""Where a streamline can end, and the sign with which the flow is followed to get there."""

Place = tuple[float, Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=0)]]


class BasinSettings(Model):
    """Basins of attraction and of repulsion."""

    realizations: int = Field(default=40, ge=1, le=1000)
    """Constrained realisations, over which probabilities are counted."""
    smoothing: float = Field(default=5.0, ge=0, le=100)
    """Standard deviation of the Gaussian that smooths the flow [Mpc/h]."""
    gap: float = Field(default=25.0, gt=0)
    """A streamline has left the data once it is this far from any of them [Mpc/h]."""
    match: float = Field(default=25.0, gt=0)
    """Attractors of different realisations are one if this near their centre [Mpc/h]."""
    places: dict[str, Place] = {}  # noqa: RUF012
    """Further places to report, by name: Galactic l and b [degrees], and distance [Mpc/h]."""
