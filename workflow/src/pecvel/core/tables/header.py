"""Tell a text table's header, units and delimiter from the titles and comments around them."""

import csv
import re
from collections.abc import Sequence

from pecvel.core.tables.cells import MISSING
from pecvel.core.tables.source import plain
from pecvel.errors import InputError

FILLER = ' \t,;|=+-:"`'
"""All that an empty row or a ruled line holds."""
is_comment = re.compile(r'[ \t"]*#(?!N/A|[A-Z/0]+[!?])').match
"""Whether a line is a comment. A spreadsheet's #N/A and #DIV/0! are cells."""

_DELIMITERS = "\t;|, "
_is_number = re.compile(r"[+\-−]?[.,]?\d[\d.,:eED+\-hmsd°'′″]*").fullmatch
_USUAL_UNIT = r"(?i)deg(rees?)?|km ?[/.]? ?s\^?(-1)?|mag|Mpc|h:m:s|d:m:s|dex"
_UNIT = re.compile(_USUAL_UNIT + r"|rad(ians?)?|h|hours?|m/s|mmag|%|k?pc|Mpc/h|[BJ]\d{4}")


def fields(line: str, delimiter: str) -> list[str]:
    """The cells of one line, less a leading `#`. Between blanks, a unit stays with its name."""
    line = line.lstrip("# ")[: csv.field_size_limit()]
    if delimiter == " ":
        line = re.sub(r"(?<![\])]) (?=[\[(][^\[\]()]*[\])])", "", " ".join(line.split()))
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def count_numbers(line: str) -> int:
    """How many numbers a line holds, whatever its delimiter."""
    return sum(bool(_is_number(word)) for word in re.split(r'[\s,;|"#]+', line))


def _delimiter(row: str, least: int) -> str:
    row = re.sub('"[^"]*"', "_", row)
    # Between blanks, a comma inside a number is its decimal mark.
    blanks = all(re.fullmatch(r"[^,;|]+(,\d+([eE]\S+)?)?", word) for word in row.split())
    choices = "\t " if blanks and len(row.split()) >= least else _DELIMITERS
    return next((d for d in choices if len(fields(row, d)) >= least), " ")


def _is_row(line: str, delimiter: str, width: int, least: int) -> bool:
    """Whether a line is a row of `width` cells, if a damaged one, rather than a title."""
    cells = fields(line, delimiter) if line.strip(FILLER) else []
    if 0 < len(cells) <= width and _is_number(cells[0]) and not cells[0].isdigit():
        return True
    wordless = all(_is_number(cell) or cell.lower() in MISSING for cell in cells)
    return 0 < len(cells) == width and (wordless or count_numbers(line) >= least)


def find_header(head: Sequence[str], known: set[str], least: int) -> tuple[int, str, list[str]]:
    """The line below the header, the delimiter and the names; without a header, col1, col2, ..."""
    rows = {i: line.partition(" #")[0] for i, line in enumerate(head) if not is_comment(line)}
    data = [i for i, line in rows.items() if count_numbers(line) >= least]
    typical = rows[data[len(data) // 2]] if data else ""
    usual, widths = _delimiter(typical, least), {d: len(fields(typical, d)) for d in _DELIMITERS}
    first = next((i for i, row in rows.items() if _is_row(row, usual, widths[usual], least)), 0)
    ranked = {}
    for index in sorted(set(range(len(head))) - set(data)):
        line, bare = head[index], index in rows
        hits = {d: len({*map(plain, fields(line, d))} & known) for d in _DELIMITERS}
        named = (most := max(hits.values())) > 1
        delimiter = max(hits, key=hits.__getitem__) if named else usual
        names = fields(line, delimiter)
        fits = len(names) == widths[delimiter]
        prose = delimiter == " " and not (bare or fits or 2 * most > len(names))
        wordy = line.strip(FILLER + "#") and not any(map(_is_number, names))
        if (named and not prose) or (fits and wordy and index < first):
            ranked[named and bare, named and fits, most, bare, -index] = index, delimiter, names
    if not ranked and not data:
        raise InputError(f"no rows of numbers were found; a table needs {least} or more columns")
    if not ranked:
        return first, usual, [f"col{i + 1}" for i in range(widths[usual])]
    index, delimiter, names = ranked[max(ranked)]
    while not names[-1]:
        names.pop()
    below = [rows[i] for i in data if i > index][:3]
    if _has_row_names(head[index], below, delimiter, len(names)):
        names.insert(0, "")
    return index + 1, delimiter, names


def _has_row_names(header: str, rows: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each row starts with a name or a number that has no heading, as R writes them."""
    cells = [fields(row, delimiter) for row in rows]
    quoted = all(line.startswith('"') for line in (header, *rows))
    longer = bool(cells) and all(len(row) == width + 1 and row[-1] for row in cells)
    return longer and (quoted or [row[0] for row in cells] == ["1", "2", "3"])


def find_units(
    head: Sequence[str], start: int, delimiter: str, width: int
) -> tuple[int, list[str]]:
    """The first line from `start` on that is no row of formats, units or words; and the units."""
    units = [""] * width
    for index, line in enumerate(head[start:], start):
        cells = fields(line, delimiter)
        bare = [cell.strip('[]()"') for cell in cells]
        stated = list(filter(_UNIT.fullmatch, bare))
        gaps = 2 * sum(cell.lower() not in MISSING for cell in cells) <= width
        empty_row = gaps and not stated and line.strip(FILLER) and not is_comment(line)
        if empty_row or len(list(filter(_is_number, cells))) > 2 * bool(stated):
            return index, units
        if not stated or (is_comment(line) and len(cells) != width):
            continue
        if len(cells) >= width or delimiter != " ":
            # Beside units without brackets, CDS's brackets mean a logarithm.
            brackets = "[" if set(cells) & set(stated) else ()
            kept = [c if c.startswith(brackets) else b for c, b in zip(cells, bare, strict=True)]
            units = (kept + units)[:width]
        elif not all(re.fullmatch(_USUAL_UNIT, unit) for unit in stated):
            raise InputError(f"line {index + 1} has too few units; put - for a column without one")
    return len(head), units
