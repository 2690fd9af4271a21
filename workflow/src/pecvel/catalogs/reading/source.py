"""A table in any format, before its columns have a meaning."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pecvel.errors import InputError
from pecvel.storage import StorageError

MAX_ROWS = 5_000_000
"""The longest table that is read."""

TEXT = np.dtypes.StringDType()
Cells = NDArray[Any]
_NAME_AND_UNIT = re.compile(r"(.*?)\s*[\[(]([^\[\]()]*)[\])]")


@dataclass(frozen=True)
class Rows:
    """Some columns of a table, keyed by position: numbers, which may be masked, or text."""

    cells: Mapping[int, Cells]
    lines: NDArray[np.int64] | None = None
    """The line of the file on which each row ends."""
    decimal_mark: str = ""
    """ "." or "," if the file shows which it uses."""
    commented: int = 0
    """Rows of data that were commented out."""


@dataclass(frozen=True)
class Source:
    """A table's header, and the means to load just the columns that are wanted."""

    names: Sequence[str]
    units: Sequence[str]
    load: Callable[[Sequence[int]], Rows]
    attrs: Mapping[str, str | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Column:
    """One loaded column, able to say where in the file a bad value is."""

    name: str
    unit: str
    cells: Cells
    rows: Rows

    def fault(self, index: int, problem: str) -> InputError:
        """The error for the cell at `index`, whose value is followed by `problem`."""
        line = "" if self.rows.lines is None else f" (line {self.rows.lines[index]})"
        value = str(self.cells[index]).strip()[:40]
        return InputError(f"row {index + 1}{line}, column {self.name}: {value!r} {problem}")

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        """Raise the fault of the first `bad` cell, if there is one."""
        if count := int(bad.sum()):
            others = f" ({count} such rows)" if count > 1 else ""
            raise self.fault(int(bad.argmax()), problem + others)


def split_unit(header: str) -> tuple[str, str]:
    """The name and the unit in a header such as `cz [km/s]`; the unit may be empty."""
    match = _NAME_AND_UNIT.fullmatch(header.strip())
    return (match[1], match[2].strip()) if match else (header.strip(), "")


def plain(header: str) -> str:
    """A header as it is compared: in lower case, without its unit, spaces or punctuation."""
    return re.sub(r"[\s_.#\-]+(?=.)", "", split_unit(header)[0].casefold())


def check_size(rows: int) -> None:
    """Refuse a table that is longer than `MAX_ROWS`."""
    if rows > MAX_ROWS:
        raise InputError(f"the table is over the limit of {MAX_ROWS:,} rows; split it or cut it")


def cut_off(evidence: str) -> InputError:
    """The error for a file that ends early."""
    return InputError(f"the file looks cut off: {evidence}; download or copy it again")


@contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turn any failure to read `file` into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except StorageError as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}; check the path") from None
