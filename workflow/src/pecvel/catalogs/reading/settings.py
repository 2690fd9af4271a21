"""The settings that every reader of a table has."""

from pecvel.core.settings import Model


class TableOptions(Model):
    """How any table is read."""

    columns: dict[str, str | int] = {}  # noqa: RUF012
    """The column of each role: its name or its number from 1, and any unit, as in 2[rad]."""
    table: str | int | None = None
    """Which table of several in the file: its name, or its number from 1."""
    drop_bad_rows: bool = False
    """Drop and count the rows with an impossible value, rather than refuse the table."""
