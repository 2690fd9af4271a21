"""The settings of a prediction."""

from pydantic import Field

from pecvel.core.settings import Model


class TargetSettings(Model):
    """Where a table of targets is, and what its columns mean."""

    path: str | None = None
    """The table of targets."""
    columns: dict[str, str | int] = {}  # noqa: RUF012
    """The column of a role, by its name or its number from 1, with any unit, as in 2[rad]."""
    table: str | int | None = None
    """Which table of several in the file: its name, or its number from 1."""
    preset: str | None = None
    """A known layout, such as pantheon+; recognised from the header unless given."""
    keep: list[str] = []  # noqa: RUF012
    """A column to copy to the result, besides those that name the targets."""
    group_redshifts: bool | None = None
    """Whether every redshift is already that of its group; read off the table unless given."""
    from_distance: bool = False
    """Predict the redshift at each target's distance, and ignore any redshift."""


class PredictionSettings(Model):
    """What is predicted."""

    covariance: bool = False
    """Whether to give the covariance of the velocities."""
    draws: int = Field(default=0, ge=0, le=100_000)
    """Joint draws from the posterior of all targets."""
    leave_out: bool = True
    """Whether objects of the map that may hold a target's own distance are left out of it."""
    complete_to: float = Field(default=30.0, ge=0.1, le=1e4)
    """Distance [Mpc/h] to which targets fill space; beyond it their number per Mpc levels off."""
    hubble: float | None = Field(default=None, ge=10, le=500)
    """H0 [km/s/Mpc] for targets with moduli or distances in Mpc; the map's unless given."""
