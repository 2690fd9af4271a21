"""The options with which every command reads a table."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import Options, take
from pecvel.errors import InputError

Command = Callable[..., None]

#: Each is a setting of `pecvel.stages.read_catalog`, which holds its default and its checks.
_OPTIONS: dict[str, Options] = {
    "preset": {"help": "A known layout, such as cf4-groups; recognised unless given."},
    "column": {
        "multiple": True,
        "metavar": "ROLE=NAME",
        "help": "Name or number a column, with any unit, as in 'ra=2[rad]'; repeatable.",
    },
    "table": {"help": "Which table of several in the file: its name, or its number from 1."},
    "drop_bad_rows": {
        "is_flag": True,
        "default": None,
        "help": "Drop and count the rows with an impossible value.",
    },
    "error_velocity": {
        "type": float,
        "help": "An rms velocity [km/s] that the distance errors already include.",
    },
}
READING = tuple(_OPTIONS)
SURVEY_READING = tuple(f"survey_{name}" for name in READING if name != "error_velocity")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def reading_options(*names: str) -> Callable[[Command], Command]:
    """Add the options `names`, which are among `READING` and `SURVEY_READING`."""

    def add(command: Command) -> Command:
        for name in reversed(names):
            own = name.removeprefix("survey_")
            other: Options = {"help": f"As {_flag(own)}, for the redshift survey."}
            settings = _OPTIONS[own] if own == name else _OPTIONS[own] | other
            command = click.option(_flag(name), **settings)(command)
        return command

    return add


def reading_of(given: Options, prefix: str = "") -> Options:
    """The settings of the reading options with this `prefix`, which `given` loses."""
    taken = take(given, (prefix + name for name in READING))
    found = {name.removeprefix(prefix): value for name, value in taken.items()}
    columns = found["columns"] = {}
    for pair in found.pop("column", ()):
        role, equals, name = pair.partition("=")
        if not equals:
            flag = _flag(prefix + "column")
            raise InputError(f"{flag} takes ROLE=NAME, such as cz_cmb=Vcmb, not {pair!r}")
        if columns.setdefault(role, name) != name:
            raise InputError(f"{_flag(prefix + 'column')} gives {role} twice; keep one")
    return found


@contextmanager
def table_of(path: Path, reading: Options, prefix: str = "") -> Iterator[Any]:
    """The table at `path`. Until it is closed, messages name its own flags and list its columns."""
    from pecvel.growth import read

    header = ""
    try:
        table = read(path, **reading)
        header = table.attrs.get("header", "")
        yield table
    except InputError as error:
        flags = "|".join(_flag(name)[2:] for name in READING)
        message = re.sub(rf"(?<= --)(?=({flags})\b)", prefix.replace("_", "-"), str(error))
        lacks_list = header and f"{_flag(prefix + 'column')} " in message
        raise InputError(f"{message}; {header}" if lacks_list else message) from None
