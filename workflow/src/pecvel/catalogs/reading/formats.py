"""Open a table with astropy: one in memory, or a file, whose contents tell its format."""

import io
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import xarray as xr
from astropy.io import fits, votable
from astropy.table import Column, Table

from pecvel.core.tables.source import (
    HEAD_LINES,
    TEXT,
    Cells,
    Rows,
    Source,
    check_size,
    contents,
    cut_off,
)
from pecvel.core.tables.text import decode, delimited
from pecvel.errors import InputError

Choice = str | int | None
"""One table of several in a file, by its name or its number from 1."""
Held: TypeAlias = xr.Dataset | pd.DataFrame | Table | Mapping[str, Any] | np.ndarray
"""A table in memory."""
TableLike: TypeAlias = str | os.PathLike[str] | Held

_NOT_TABLES = {
    b"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`",
    b"pk\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
}
#: What shows each of astropy's text formats that is not merely delimited.
_SIGNS = {
    "ecsv": r"\A# %ECSV",
    "html": r"(?is)\A\s*<(!doctype html|html|table).*<t[dh]\b",
    "ipac": r"\A(\\.*\n|\s*\n)*\|.*\|\s*\n(\|.*\|\s*\n){0,3} +[^|\s]",
    "aastex": r"\\begin\{deluxetable",
    "latex": r"\\begin\{tabular",
    "daophot": r"(?m)^#N .*\n#U ",
    "sextractor": r"\A# +1 +[A-Z_]{3,}\b.*\n(# +\d+ +\w.*\n){2,}[-+.\deE ]+\n",
    "tdat": r"\A\s*<HEADER>",
}
_FEWEST_COLUMNS = 3
_DESCRIPTION = re.compile(r"Byte-by-byte Description of file:(.*)", re.IGNORECASE)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(9)


def is_netcdf(path: Path) -> bool:
    """Whether the file starts as NetCDF does."""
    return _start(path).startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02", b"CDF\x05"))


def located(table: TableLike) -> tuple[str, Held | None]:
    """A table's path and None, or else a name for one that is in memory, and that table."""
    if isinstance(table, str | os.PathLike):
        return os.fspath(table), None
    is_rows = isinstance(table, np.ndarray) and table.dtype.names
    if not (is_rows or isinstance(table, pd.DataFrame | Table | Mapping)):
        raise InputError(
            "a table is a path, a DataFrame, an astropy Table, a dict of arrays or a Dataset, "
            f"not {type(table).__name__}"
        )
    return f"<{type(table).__name__}>", table


def _column(values: Any) -> Any:
    """What astropy can take for a column, with any unit."""
    if isinstance(values, xr.DataArray):
        unit, meaning = values.attrs.get("units"), values.attrs.get("long_name")
        return Column(values.values, unit=unit, description=meaning, copy=False)
    if isinstance(values, pd.Series | pd.Index):
        # As objects, integers with gaps keep all their digits.
        return np.asarray(values if isinstance(values.dtype, np.dtype) else values.astype(object))
    return values


def _named_columns(held: xr.Dataset | pd.DataFrame | Mapping[str, Any]) -> Mapping[Any, Any]:
    if isinstance(held, xr.Dataset):
        # The rows lie along the dimension that most variables have alone.
        dims = [variable.dims for variable in held.variables.values() if variable.ndim == 1]
        if not dims or dims.count(rows := max(dims, key=dims.count)) < _FEWEST_COLUMNS:
            raise InputError("it is no catalogue: it has no columns along one dimension")
        return {name: held[name] for name in (*held, *held.coords) if held[name].dims == rows}
    if isinstance(held, pd.DataFrame):
        if (twice := held.columns.duplicated()).any():
            raise InputError(f"it has two columns called {held.columns[twice][0]}")
        # An index with a name is a column too, and comes last so as to renumber none.
        index = [name for name in held.index.names if name and name not in held]
        return dict(held.items()) | {name: held.index.get_level_values(name) for name in index}
    return held


def _in_memory(held: Held) -> Table:
    if isinstance(held, Table | np.ndarray):
        return Table(held, copy=False)
    columns = {str(name): _column(values) for name, values in _named_columns(held).items()}
    table = Table({name: c for name, c in columns.items() if np.ndim(c)}, copy=False)
    for place, (name, column) in enumerate(columns.items()):
        if not np.ndim(column):
            table.add_column(column, place, name)
    table.meta = dict(getattr(held, "attrs", {}))
    return table


def open_table(path: Path | Held, known: set[str], table: Choice = None) -> Source:
    """The table in memory or in a file, gzipped or not. `known` names help to find a header."""
    if not isinstance(path, Path):
        _choose([""], table)
        try:
            # Astropy warns of every unit that it does not know, in unused columns too.
            with warnings.catch_warnings(action="ignore"):
                return _from_table(_in_memory(path))
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(f"it is no table of columns of one length ({error})") from None
    if _start(path) == b"SIMPLE  =":
        return _fits(path, table)
    for magic, kind in {b"PAR1": "parquet", b"\x89HDF": "hdf5"}.items():
        if _start(path).startswith(magic):
            with _parsing(kind):
                return _from_table(
                    Table.read(path, format=kind, **{"path": table} if table else {})
                )
    content = contents(path)
    if not (start := content[:4096].lstrip()):
        raise InputError("the file is empty; download or copy it again")
    for magic, what in _NOT_TABLES.items():
        if start.lower().startswith(magic):
            raise InputError(f"this is {what}")
    if start.startswith(b"SIMPLE  ="):
        return _fits(io.BytesIO(content), table)
    if b"<VOTABLE" in start:
        return _votable(content, known, table)
    return _text(path, decode(content), known, table)


def _text(path: Path, lines: list[str], known: set[str], table: Choice) -> Source:
    head = "\n".join(lines[:HEAD_LINES])
    _check_status(head + "\n".join(lines[-HEAD_LINES:]))
    # VizieR puts each table that was asked for under a heading of its own.
    if "\n#Table\t" in head:
        starts = [i for i, line in enumerate(lines) if line.startswith("#Table\t")]
        parts = {lines[i][7:].strip(": "): lines[i:j] for i, j in pairwise([*starts, len(lines)])}
        chosen = _choose(list(parts), table)
        return delimited([""] * starts[chosen] + [*parts.values()][chosen], known)
    _choose([path.name], table)
    for kind, sign in _SIGNS.items():
        if re.search(sign, head):
            check_size(len(lines) - head.count("\n#") - 3)
            with _parsing(kind):
                return _from_table(Table.read(lines, format=f"ascii.{kind}", guess=False))
    if re.match(r"(?i)\s*<(!doctype html|html)", head):
        raise InputError("this is a web page, not a table; download the raw file")
    if _DESCRIPTION.search(head) and not head.startswith("#"):
        if path.name == "ReadMe":
            raise InputError("this only describes the tables; give the data file beside it")
        return _cds(lines)
    if description := _description(path, lines):
        return _cds(description + lines)
    return delimited(lines, known)


def _check_status(text: str) -> None:
    """Refuse the answer to a query that was cut short or failed."""
    if re.search(r"QUERY_STATUS\W+OVERFLOW|truncated result", text):
        raise InputError(
            "this download was truncated at the row limit (QUERY_STATUS=OVERFLOW); download it "
            "again with the maximum set to unlimited (at VizieR, -out.max=unlimited)"
        )
    if failed := re.search(r"QUERY_STATUS\W+ERROR.{0,200}", text):
        raise InputError(f"the query failed ({failed[0].strip()}); run it again")


def _choose(names: Sequence[str], table: Choice) -> int:
    """The place among `names` of the table that is asked for, or of the only one."""
    if table is None and len(names) == 1:
        return 0
    for index, name in enumerate(names):
        if str(table).casefold() in (str(index + 1), name.casefold(), name.rpartition("/")[2]):
            return index
    if not names:
        raise InputError("the file holds no table; download or write it again")
    listed = ", ".join(f"{index + 1} {name}".strip() for index, name in enumerate(names[:40]))
    problem = f"holds {len(names)} tables" if table is None else f"has no table {table}"
    raise InputError(f"the file {problem}; choose with --table, by number or name: {listed}")


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    with warnings.catch_warnings():
        # Astropy warns of every unit and keyword that bends a standard, in unused columns too.
        warnings.simplefilter("ignore")
        try:
            yield
        except InputError:
            raise
        # Its parsers share no class of error, and some need a package that may be absent.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            if re.search("h5py|pyarrow|BeautifulSoup", cause):
                raise InputError(f"{cause}; install it, or save the table as CSV or FITS") from None
            raise InputError(
                f"this {kind} file is damaged or cut off ({cause}); download or write it again"
            ) from None


def _fits(file: Path | io.BytesIO, table: Choice) -> Source:
    with _parsing("FITS"), fits.open(file, memmap=False) as units:
        tables = [hdu for hdu in units if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        chosen = tables[_choose([hdu.name for hdu in tables], table)]
        check_size(chosen.header["NAXIS2"])
        _check_status(" ".join(str(card.value) for hdu in units for card in hdu.header.cards))
        return _from_table(Table.read(chosen), {"equinox": units[0].header.get("EQUINOX", "")})


def _votable(content: bytes, known: set[str], table: Choice) -> Source:
    with _parsing("VOTable"):
        root = ElementTree.fromstring(re.sub(rb"(?s)<TABLEDATA>.*?</TABLEDATA>", b"", content))
        for info in root.iterfind(".//{*}INFO"):
            _check_status(f"{info.get('name')}={info.get('value')} {(info.text or '').strip()}")
        every = root.findall(".//{*}TABLE")
        filled = [element for element in every if element.find("{*}DATA") is not None]
        chosen = filled[_choose([element.get("name", "") for element in filled], table)]
        check_size(max(int(chosen.get("nrows", 0)), content.count(b"<TR>")))
        # VizieR can wrap delimited text in a VOTable, which the standard and astropy do not allow.
        if (text := chosen.findtext("{*}DATA/{*}CSV")) is not None:
            above = content.count(b"\n", 0, max(0, content.find(text[:200].encode())))
            return delimited([""] * above + text.split("\n"), known)
        parsed = votable.parse_single_table(
            io.BytesIO(content), table_number=every.index(chosen), verify="ignore"
        )
        found = parsed.to_table(use_names_over_ids=True)
        systems = {system.get("ID"): system.attrib for system in root.iterfind(".//{*}COOSYS")}
        for field, column in zip(parsed.fields, found.columns.values(), strict=True):
            system = systems.get(field.ref, {})
            if equinox := system.get("equinox", "B1950" * ("FK4" in system.get("system", ""))):
                column.description = f"equinox {equinox}"
        return _from_table(found)


def _description(path: Path, lines: Sequence[str]) -> list[str]:
    """The lines of a neighbouring ReadMe that describe this file, if there are any."""
    readme, name = path.with_name("ReadMe"), path.name.removesuffix(".gz")
    text = "\n".join(decode(contents(readme))) if readme.is_file() else ""
    for match in _DESCRIPTION.finditer(text):
        if any(fnmatch(name, pattern) for pattern in re.split(r"[,\s]+", match[1])):
            summary = re.search(rf"^\s*{re.escape(name)}\s+(\d+)\s+(\d+)", text, re.MULTILINE)
            rows = len(lines) - (not lines[-1])
            if summary and rows < int(summary[2]):
                raise cut_off(f"it has {rows} rows, and its ReadMe lists {summary[2]}")
            if summary and 0 < len(lines[-1]) < int(summary[1]):
                raise cut_off(f"row {rows} is shorter than its ReadMe says")
            block = text[match.start() :].splitlines()
            rules = [i for i, line in enumerate(block) if line.startswith(("------", "======"))]
            return block[: rules[2] + 1] if len(rules) > 2 else block
    return []


def _cds(lines: list[str]) -> Source:
    rules = (i for i, line in enumerate(lines[:HEAD_LINES]) if line.startswith("------"))
    check_size(len(lines) - max(rules, default=0) - 2)
    if 0 < len(lines[-1]) < min(map(len, lines[-4:-1]), default=0):
        raise cut_off("its last row is shorter than those before it")
    with _parsing("CDS"):
        return _from_table(Table.read([*filter(None, lines)], format="ascii.cds", guess=False))


def _cells(name: str, column: Any) -> Cells:
    values, mask = np.asarray(column), np.ma.getmaskarray(column)
    if values.ndim != 1:
        raise InputError(f"column {name} has several values a row; choose another")
    if values.dtype.kind in "iuf":
        return np.ma.array(values, mask=mask)
    if values.dtype == object:
        mask = mask | pd.isna(values)
        values = np.array([v.decode() if isinstance(v, bytes) else str(v) for v in values], TEXT)
    return np.where(mask, "", values.astype(TEXT))


def _from_table(table: Table, defaults: Mapping[str, Any] | None = None) -> Source:
    check_size(len(table))
    found: dict[str, Any] = {}
    for name, column in table.columns.items():
        if hasattr(column, "galactic"):
            found |= {f"{name}.glon": column.galactic.l, f"{name}.glat": column.galactic.b}
        else:
            found[name] = column
    names, columns = list(found), list(found.values())
    listed = table.meta.get("keywords")
    keywords = {
        key: entry.get("value") if isinstance(entry, Mapping) else entry
        for key, entry in (listed.items() if isinstance(listed, Mapping) else ())
    }
    keywords = {**(defaults or {}), **keywords, **table.meta}
    comments = [
        f"{key}: {value}"
        for key, value in keywords.items()
        if isinstance(value, str | float | int) and value != ""
    ]
    return Source(
        names,
        [str(getattr(column, "unit", None) or "") for column in columns],
        lambda wanted, drop: ([_cells(names[i], columns[i]) for i in wanted], Rows(drop_bad=drop)),
        "".join(f"# {line}\n" for line in [*reversed(comments), *table.meta.get("comments", ())]),
        [column.info.description or "" for column in columns],
    )
