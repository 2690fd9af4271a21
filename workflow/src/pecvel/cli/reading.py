"""How every command reads a table."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pecvel.catalogs.reading.settings import OF_DISTANCES, ReadSettings
from pecvel.cli.options import Command, Given, flag, options, pairs
from pecvel.core.signatures import options_of
from pecvel.errors import InputError

_NAMES = {key: key for key in options_of(ReadSettings)} | {"columns": "column"}


def reading_options(
    prefix: str = "", *, distances: bool = True, about: str = "", several: bool = False
) -> Callable[[Command], Command]:
    """Give a command `<prefix>reading`: how to read a table, which may hold `distances`.

    That of `several` tables must go through `readings_of`.
    """
    names = {key: prefix + name for key, name in _NAMES.items()}
    without = () if distances else OF_DISTANCES
    return options(
        ReadSettings,
        prefix + "reading",
        without=without,
        names=names,
        about=about,
        unparsed=several,
    )


def readings_of(reading: Given, count: int) -> list[Given]:
    """How each of `count` tables is read. Of several, the Nth alone takes a value `N:value`."""
    each = [Given({}, reading.names) for _ in range(count)]
    for key, words in reading.items():
        shared, own = _by_table(key, words, count) if isinstance(words, tuple) else ([words], {})
        for number, found in enumerate(each, 1):
            if key == "columns":
                found[key] = pairs("--column", shared) | pairs("--column", own.get(number, []))
            elif values := [*shared, *own.get(number, [])]:
                found[key] = values[-1]
    return each


def _by_table(
    key: str, words: tuple[str, ...], count: int
) -> tuple[list[str], dict[int, list[str]]]:
    """The values of an option for all tables, and those for each by its number."""
    shared, own, option = [], dict[int, list[str]](), flag(_NAMES[key])
    for word in words:
        if not (count > 1 and (match := re.fullmatch(r"(\d{1,9}):(.*)", word, re.DOTALL))):
            shared.append(word)
        elif 1 <= int(match[1]) <= count:
            own.setdefault(int(match[1]), []).append(match[2])
        else:
            raise InputError(f"{option} {word} names a table that is not among the {count} given")
    if key == "covariance" and shared and count > 1:
        raise InputError(f"say which table has the covariance, as in {option} 2:{shared[0]}")
    return shared, own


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
