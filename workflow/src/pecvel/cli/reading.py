"""How every command reads a table."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.cli.options import Command, Given, flag, options
from pecvel.core.signatures import options_of
from pecvel.errors import InputError

_NAMES = {key: key for key in options_of(ReadSettings)} | {"columns": "column"}


def reading_options(
    prefix: str = "", *, distances: bool = True, about: str = ""
) -> Callable[[Command], Command]:
    """Give a command `<prefix>reading`: how to read a table, which may hold `distances`."""
    names = {key: prefix + name for key, name in _NAMES.items()}
    without = () if distances else ("error_velocity",)
    return options(ReadSettings, prefix + "reading", without=without, names=names, about=about)


@contextmanager
def table_of(path: Path, reading: Given) -> Iterator[Any]:
    """The table at `path`. Until it is closed, messages name its own flags and list its columns."""
    from pecvel.catalogs.reading.catalog import read_catalog

    header = ""
    try:
        table = read_catalog(path, **reading)
        header = table.attrs.get("header", "")
        yield table
    except InputError as error:
        message = str(error)
        for key, name in reading.names.items():
            message = re.sub(rf"(?<= ){flag(_NAMES[key])}\b", flag(name), message)
        lacks_list = header and f"{flag(reading.names['columns'])} " in message
        raise InputError(f"{message}; {header}" if lacks_list else message) from None
