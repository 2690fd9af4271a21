"""The settings of reading a table."""

from pydantic import Field

from pecvel.core.settings import Model

OF_DISTANCES = ("error_velocity", "covariance")
"""The settings that only a table of distances takes."""


class TableOptions(Model):
    """How any table is read."""

    columns: dict[str, str | int] = {}  # noqa: RUF012
    """The column of a role, by its name or its number from 1, with any unit, as in 2[rad]."""
    table: str | int | None = None
    """Which table of several in the file: its name, or its number from 1."""
    drop_bad_rows: bool = False
    """Drop and count the rows with an impossible value, rather than refuse the table."""


class ReadSettings(TableOptions):
    """Where a table is, and what its columns mean."""

    path: str | None = None
    """The table; null downloads the Cosmicflows-4 groups."""
    preset: str | None = None
    """A known layout, such as cf4-groups; recognised from the header unless given."""
    error_velocity: float | None = Field(default=None, ge=0, le=5000)
    """An rms velocity [km/s] that the distance errors already include, to be taken out."""
    covariance: str | None = None
    """That of the moduli [mag²] in row order: .npy, text with the size first, or an array."""
