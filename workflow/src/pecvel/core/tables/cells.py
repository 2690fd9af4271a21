"""Turn the cells of a column into numbers or labels."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from pecvel.core.tables.source import TEXT, Cells, Column

MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---", "...", "?"})
"""Text that stands for no value, in lower case."""

ESCAPE = "'"
"""The first character of a label that is to be taken literally, as in a spreadsheet."""

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([,. \xa0\u202f]\d{3})+(\.\d*)?")
_SEPARATORS = ",\xa0\u202f"
_GROUPED_INTEGER = re.compile(rf"\d{{0,3}}([{_SEPARATORS}]\d{{3}})*")
_DECIMAL = re.compile(r"[+-]?\d+([.,])\d+([eE][+-]?\d+)?")
_SEXAGESIMAL = re.compile(
    r"([+-]?)(\d+)\s*([:hd°\s])\s*(\d+(?:\.\d*)?)(?:\s*[:m'′\s]\s*(\d+(?:\.\d*)?))?\s*[ms\"″'′]?"
)


def decimal_mark(cells: Iterable[str]) -> str:
    """The decimal mark that some cell proves, or "": 1,234 proves nothing, and 1,25 does."""
    numbers = (_DECIMAL.fullmatch(cell.strip()) for cell in cells)
    marks = {m[1] for m in numbers if m and not _THOUSANDS.fullmatch(m[0])}
    return marks.pop() if len(marks) == 1 else ""


def _number(cell: str, mark: str) -> float:
    if mark == ",":
        if "." in cell and not re.fullmatch(r"[+-]?\d{1,3}(\.\d{3})+,\d+", cell):
            raise ValueError
        cell = cell.replace(".", "").replace(",", ".")
    try:
        # Fortran writes its exponents with a D.
        return float(re.sub(r"(?<=\d)[dD](?=[+-]\d)", "e", cell))
    except ValueError:
        if not _THOUSANDS.fullmatch(cell) or ("," in cell and not mark):
            raise
        return float(re.sub(r"[,\s]", "", cell))


def _sexagesimal(parts: re.Match[str], hours: bool) -> float:
    sign, whole, mark, minutes, seconds = parts.groups("0")
    if max(float(minutes), float(seconds)) > 60:
        raise ValueError
    scale = 15 if mark == "h" or (hours and mark not in "d°") else 1
    # The sign is kept apart, or −00:30 would come out positive.
    return float(sign + "1") * scale * (int(whole) + float(minutes) / 60 + float(seconds) / 3600)


def _missing(text: Cells) -> Cells:
    """Which of the stripped cells stand for no value."""
    missing = np.strings.str_len(text) <= max(map(len, MISSING))
    missing[missing] = np.isin(np.strings.lower(text[missing]).astype("U5"), list(MISSING))
    return missing


def _all_plain(cells: Cells, mark: str) -> Cells | None:
    """The whole column at once, unless some cell needs a closer look."""
    with suppress(ValueError):
        if mark != ",":
            return cells.astype(np.float64)
    text = np.strings.replace(np.strings.strip(cells), "−", "-")
    text[_missing(text)] = "nan"
    if mark == ",":
        if np.strings.count(text, ".").any():
            return None
        text = np.strings.replace(text, ",", ".")
    with suppress(ValueError):
        return text.astype(np.float64)
    return None


def numbers(column: Column, angle: bool = False, hours: bool = False) -> tuple[Cells, bool]:
    """A column's values, NaN where there is none, and whether they were sexagesimal.

    Only an `angle` may be sexagesimal, and is then in degrees; with `hours`, 01:00:00 is 15.
    """
    if column.cells.dtype != TEXT:
        return np.ma.filled(column.cells.astype(np.float64), np.nan), False
    mark = column.rows.decimal_mark
    if (plain := _all_plain(column.cells, mark)) is not None:
        return plain, False
    values = np.full(len(column.cells), np.nan)
    sexagesimal, bad = np.zeros((2, len(values)), bool)
    for index, raw in enumerate(column.cells):
        cell = raw.partition(" #")[0].strip().replace("−", "-")
        try:
            if angle and (parts := _SEXAGESIMAL.fullmatch(cell.replace(",", "."))):
                values[index], sexagesimal[index] = _sexagesimal(parts, hours), True
            elif cell.lower() not in MISSING:
                values[index] = _number(cell, mark)
        except ValueError:
            bad[index] = True
    column.refuse(bad, "is not a plain number; write it like -1234.5, or leave it empty")
    if hours and sexagesimal.any():
        unclear = ~sexagesimal & (abs(values) <= 24)
        column.refuse(unclear, "may be hours or degrees; write the whole column one way")
    return values, bool(sexagesimal.any())


def as_text(cells: Cells) -> Cells:
    """Cells as text without leading blanks; a missing number is ""."""
    if cells.dtype == TEXT:
        return np.strings.lstrip(cells)
    values = np.ma.getdata(cells)
    return np.where(np.ma.getmaskarray(cells) | np.isnan(values), "", values.astype(TEXT))


def labels(column: Column) -> Cells:
    """A column as integers if every cell is one, written plainly; else as text, "" if missing."""
    cells = as_text(column.cells)
    escaped = np.strings.startswith(cells, ESCAPE)
    text = np.strings.rstrip(cells)
    text[_missing(text)] = ""
    # A column of integers with gaps is often saved as floats.
    floats = np.strings.endswith(text, ".0")
    if np.all(floats | (text == "")):
        text = np.strings.replace(text, ".0", "")
    grouped = any(np.strings.count(text, separator).any() for separator in _SEPARATORS)
    if grouped and all(_GROUPED_INTEGER.fullmatch(cell) for cell in text):
        for separator in _SEPARATORS:
            text = np.strings.replace(text, separator, "")
    try:
        integers = text.astype(np.int64)
        if np.all(integers.astype(TEXT) == text):
            return integers
    except (ValueError, OverflowError):
        pass
    # Labels that look the same, as with a no-break space, must be the same.
    if not "".join(text.tolist()).isascii():
        text = np.array([unicodedata.normalize("NFKC", label) for label in text], TEXT)
    text[escaped] = np.strings.replace(cells[escaped], ESCAPE, "", 1)
    return text.astype(f"U{max(1, np.strings.str_len(text).max())}")
