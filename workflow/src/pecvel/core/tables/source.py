"""A table in any format, before its columns have a meaning."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pecvel.core.checks import Mask
from pecvel.errors import InputError

MAX_ROWS = 5_000_000
"""The longest table that is read."""
HEAD_LINES = 2000
"""The header must lie within this many lines of the top."""

GZIP_MAGIC = b"\x1f\x8b"
TEXT = np.dtypes.StringDType()
Cells = NDArray[Any]
_BLOCK = 2**17
#: No table of measurements shrinks by this factor, and a file is not held to it below this size.
_MOST_COMPRESSION, _FREE_BYTES = 100, 2**28
_NAME_AND_UNIT = re.compile(r"(.*?)[\[(](?!cmb|helio)((?:\w+\([^()]*\))|[^\[\]()]*)[\])]", re.I)


@dataclass(frozen=True)
class Rows:
    """What the columns of a table share."""

    lines: NDArray[np.int64] | None = None
    """The line of the file on which each row ends."""
    decimal_mark: str = ""
    """ "." or "," if the file shows which it uses."""
    commented: int = 0
    """Rows of data that were commented out."""
    drop_bad: bool | None = None
    """Whether faulty rows are dropped rather than refused; None if the user has no such choice."""
    bad: set[int] = field(default_factory=set)
    """The faulty rows that were found so far, from 0."""

    def place(self, index: int) -> str:
        """The row at `index`, as a message names it."""
        return f"row {index + 1}" + ("" if self.lines is None else f" (line {self.lines[index]})")

    def faulty(self, count: int) -> Mask:
        """Which of `count` rows are to be dropped."""
        return np.isin(np.arange(count), list(self.bad))

    def refuse(self, bad: Mask, fault: Callable[[int], str]) -> None:
        """Mark the `bad` rows to be dropped, or else raise the `fault` of the first."""
        # Where most rows are bad, the fault is in the column or its unit.
        few = 2 * (count := int(bad.sum())) <= len(bad)
        if self.drop_bad and few:
            self.bad.update(np.flatnonzero(bad).tolist())
        elif count:
            others = f" ({count} such rows)" if count > 1 else ""
            offered = few and self.drop_bad is not None
            way_out = ". To leave such rows out, give --drop-bad-rows" if offered else ""
            raise InputError(fault(int(bad.argmax())) + others + way_out)


@dataclass(frozen=True)
class Column:
    """One loaded column, of text or of numbers that may be masked."""

    name: str
    unit: str
    cells: Cells
    rows: Rows
    note: str = ""
    """Its whole heading and its description, which may state an equinox."""

    def refuse(self, bad: Mask, problem: str) -> None:
        """As `Rows.refuse`, naming this column and the value, which is followed by `problem`."""

        def fault(index: int) -> str:
            value = str(self.cells[index]).strip()[:40]
            return f"{self.rows.place(index)}, column {self.name}: {value!r} {problem}"

        self.rows.refuse(bad, fault)


@dataclass(frozen=True)
class Source:
    """A table's header, and the means to load just the columns that are wanted."""

    names: Sequence[str]
    units: Sequence[str]
    load: Callable[[Sequence[int], bool | None], tuple[Sequence[Cells], Rows]]
    comments: str = ""
    """The text around the header, and any keywords as lines `# key: value`."""
    descriptions: Sequence[str] = ()

    def columns(self, places: Iterable[int], drop_bad: bool | None = None) -> dict[int, Column]:
        """The columns at `places`, which count from 0."""
        wanted, found = sorted(set(places)), {}
        cells, rows = self.load(wanted, drop_bad)
        if not len(cells[0]):
            raise InputError("the table has a header but no rows; download or write it again")
        for i, own in zip(wanted, cells, strict=True):
            name, unit = split_unit(self.names[i])
            note = " ".join([self.names[i], *self.descriptions[i : i + 1]])
            found[i] = Column(name, self.units[i] or unit, own, rows, note)
        return found


def split_unit(header: str) -> tuple[str, str]:
    """The name and the unit in a header such as `cz [km/s]`; the unit may be empty."""
    match = _NAME_AND_UNIT.fullmatch(header.strip())
    return (match[1].strip(), match[2].strip()) if match else (header.strip(), "")


@lru_cache(maxsize=2**14)
def plain(header: str) -> str:
    """A header as it is compared: in lower case, without its unit, spaces or punctuation."""
    return re.sub(r"[\s_.#\-]+(?=.)|[()\[\]]", "", split_unit(header)[0].casefold())


def listing(names: Sequence[str]) -> str:
    """The end of a message that lists a table's columns."""
    return f"the columns are {', '.join(names[:60])[:1000]}{', ...' * (len(names) > 60)}"


def check_size(rows: int) -> None:
    """Refuse a table that is longer than `MAX_ROWS`."""
    if rows > MAX_ROWS:
        raise InputError(f"the table is over the limit of {MAX_ROWS:,} rows; split it or cut it")


def cut_off(evidence: str) -> InputError:
    """The error for a file that ends early."""
    return InputError(f"the file looks cut off: {evidence}; download or copy it again")


def contents(path: Path) -> bytes:
    """A file's bytes, unzipped. One that is over a limit is refused before it fills the memory."""
    blocks: list[bytes] = []
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek().startswith(GZIP_MAGIC) else raw
        rows = 0
        try:
            while block := file.read(_BLOCK):
                blocks.append(block)
                size = len(blocks) * _BLOCK
                if file is not raw and size > max(_FREE_BYTES, _MOST_COMPRESSION * raw.tell()):
                    raise InputError(
                        f"it unzips to over {_MOST_COMPRESSION} times its size, and over the limit "
                        f"of {_FREE_BYTES // 2**20} MiB for such a file; check that it is a table"
                    )
                if b"<VOTABLE" in blocks[0]:
                    rows += block.count(b"<TR>")
                elif not blocks[0].startswith((b"SIMPLE  =", b"PK\x03")):
                    rows += (breaks := block.count(b"\n") or block.count(b"\r"))
                    if not breaks and len(block) == _BLOCK:
                        raise InputError(f"it has a line over the limit of {_BLOCK:,} bytes")
                check_size(rows - 2 * HEAD_LINES)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise cut_off(f"it cannot be unzipped ({error})") from None
    return b"".join(blocks)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turn any failure to read `file` into an `InputError` that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except OSError as error:
        system = f"cannot read {file}: {error.strerror}; check the path"
        raise InputError(system if error.strerror else str(error)) from None
