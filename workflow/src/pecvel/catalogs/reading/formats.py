"""Tell a file's format from its contents, and open it with astropy."""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from astropy.io import ascii as astropy_ascii
from astropy.io import fits, votable
from astropy.table import Table

from pecvel.catalogs.reading import source
from pecvel.catalogs.reading.source import TEXT, Cells, Rows, Source, check_size, cut_off
from pecvel.catalogs.reading.text import HEAD_LINES, delimited
from pecvel.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
_NOT_TABLES = {
    b"version https://git-lfs": "a Git LFS pointer, not the data; run `git lfs pull`",
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"<!doctype html": "a web page, not a table; download the raw file",
    b"<html": "a web page, not a table; download the raw file",
}
_OVERFLOW = re.compile(r"QUERY_STATUS\W+(value\W+)?OVERFLOW|truncated result")
_DESCRIPTION = re.compile(r"Byte-by-byte Description of file:(.*)", re.IGNORECASE)


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == GZIP_MAGIC
    return gzip.open(path) if zipped else path.open("rb")


def is_netcdf(path: Path) -> bool:
    """Whether the file starts as NetCDF does."""
    with path.open("rb") as file:
        return file.read(4) in (b"\x89HDF", b"CDF\x01", b"CDF\x02", b"CDF\x05")


def open_table(path: Path, known: Collection[str]) -> Source:
    """The table in a file, gzipped or not. `known` names help to find a text file's header."""
    try:
        with _open(path) as file:
            start = file.read(4096)
            file.seek(0)
            if not start.strip():
                raise InputError("the file is empty; download or copy it again")
            for magic, what in _NOT_TABLES.items():
                if start.lstrip().lower().startswith(magic.lower()):
                    raise InputError(f"this is {what}")
            if start.startswith(b"SIMPLE  ="):
                return _fits(path)
            text = io.TextIOWrapper(file, encoding="utf-8-sig")
            if b"<VOTABLE" in start:
                return _votable(path, text, known)
            lines = list(islice(text, source.MAX_ROWS + 2 * HEAD_LINES))
            if text.read(1):
                check_size(len(lines))
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text, FITS or NetCDF; save it as UTF-8") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise cut_off(f"it cannot be unzipped ({error})") from None
    return _text(path, lines, known)


def _text(path: Path, lines: list[str], known: Collection[str]) -> Source:
    head = "".join(lines[:HEAD_LINES])
    if "\0" in head:
        raise InputError("this is binary data, not UTF-8 text, FITS or NetCDF; save it as UTF-8")
    _check_overflow(head + "".join(lines[-HEAD_LINES:]))
    if head.startswith("# %ECSV"):
        check_size(len(lines) - head.count("\n#") - 2)
        with _parsing("ECSV"):
            return _from_table(astropy_ascii.read(lines, format="ecsv", guess=False))
    if _DESCRIPTION.search(head) and not head.startswith("#"):
        if path.name == "ReadMe":
            raise InputError("this only describes the tables; give the data file beside it")
        return _cds(lines)
    if description := _description(path, lines):
        return _cds(description + lines)
    return delimited(lines, known)


def _check_overflow(text: str) -> None:
    if _OVERFLOW.search(text):
        raise InputError(
            "this VizieR download was truncated at the row limit (QUERY_STATUS=OVERFLOW); "
            "download it again with the maximum set to unlimited (-out.max=unlimited)"
        )


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    with warnings.catch_warnings():
        # Astropy warns of every unit and keyword that bends a standard, in unused columns too.
        warnings.simplefilter("ignore")
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, OSError, fits.VerifyError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"this {kind} file is damaged or cut off ({cause}); download or write it again"
            ) from None


def _fits(path: Path) -> Source:
    with _parsing("FITS"), fits.open(path, memmap=False) as file:
        tables = [hdu for hdu in file if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)]
        _check_one(len(tables))
        check_size(tables[0].header["NAXIS2"])
        _check_overflow(" ".join(str(card.value) for hdu in file for card in hdu.header.cards))
        return _from_table(Table.read(tables[0]))


def _check_one(tables: int) -> None:
    if tables != 1:
        raise InputError(f"the file holds {tables} tables; save the catalogue as one, on its own")


def _votable(path: Path, text: IO[str], known: Collection[str]) -> Source:
    blocks, rows = [], 0
    while block := text.read(2**24):
        blocks.append(block)
        check_size(rows := rows + block.count("<TR>"))
    whole = "".join(blocks)
    _check_overflow(whole)
    if "</VOTABLE>" not in whole:
        raise cut_off("it has no closing </VOTABLE>")
    _check_one(whole.count("<DATA>"))
    if declared := re.search(r'nrows="(\d+)"', whole):
        check_size(int(declared[1]))
    # VizieR can wrap delimited text in a VOTable, which the standard and astropy do not allow.
    if wrapped := re.search(r"<CSV[^>]*><!\[CDATA\[", whole):
        body = whole[wrapped.end() :].partition("]]>")[0]
        return delimited(
            ["\n"] * whole.count("\n", 0, wrapped.end()) + body.splitlines(True), known
        )
    with _parsing("VOTable"):
        tables = votable.parse(str(path), verify="ignore").iter_tables()
        table = max(tables, key=lambda table: len(table.array))
        return _from_table(table.to_table(use_names_over_ids=True))


def _description(path: Path, lines: Sequence[str]) -> list[str]:
    """The lines of a neighbouring ReadMe that describe this file, if there are any."""
    readme, name = path.with_name("ReadMe"), path.name.removesuffix(".gz")
    text = readme.read_text(encoding="utf-8-sig") if readme.is_file() else ""
    for match in _DESCRIPTION.finditer(text):
        if any(fnmatch(name, pattern) for pattern in re.split(r"[,\s]+", match[1])):
            summary = re.search(rf"^\s*{re.escape(name)}\s+(\d+)\s+(\d+)", text, re.MULTILINE)
            if summary and len(lines) < int(summary[2]):
                raise cut_off(f"it has {len(lines)} rows, and its ReadMe lists {summary[2]}")
            if summary and not lines[-1].endswith("\n") and len(lines[-1]) < int(summary[1]):
                raise cut_off(f"row {len(lines)} is shorter than its ReadMe says")
            block = text[match.start() :].splitlines()
            rules = [i for i, line in enumerate(block) if line.startswith(("------", "======"))]
            return block[: rules[2] + 1] if len(rules) > 2 else block
    return []


def _cds(lines: list[str]) -> Source:
    rules = (i for i, line in enumerate(lines[:HEAD_LINES]) if line.startswith("------"))
    check_size(len(lines) - max(rules, default=0) - 1)
    if not lines[-1].endswith("\n") and len(lines[-1]) < min(map(len, lines[-4:-1]), default=0) - 1:
        raise cut_off("its last row is shorter than those before it")
    lines = [line.rstrip("\n") for line in lines]
    with _parsing("CDS"):
        return _from_table(astropy_ascii.read(lines, format="cds", guess=False))


def _cells(column: Any) -> Cells:
    values, mask = np.asarray(column), np.ma.getmaskarray(column)
    if values.ndim != 1:
        raise InputError(f"column {column.info.name} has several values a row; choose another")
    if values.dtype.kind in "iuf":
        return np.ma.array(values, mask=mask)
    return np.where(mask, "", values.astype(TEXT))


def _from_table(table: Table) -> Source:
    check_size(len(table))
    columns = list(table.columns.values())
    units = [str(getattr(column, "unit", None) or "") for column in columns]
    return Source(
        table.colnames, units, lambda wanted: Rows({i: _cells(columns[i]) for i in wanted})
    )
