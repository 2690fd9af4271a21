"""Delimited text: find the header and the units among titles and comments; pandas does the rest."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

import charset_normalizer
import numpy as np
import pandas as pd

from pecvel.errors import InputError
from pecvel.tables.cells import MISSING, decimal_mark
from pecvel.tables.source import (
    HEAD_LINES,
    TEXT,
    Cells,
    Rows,
    Source,
    check_size,
    cut_off,
    plain,
)

MAX_COLUMNS = 5000
_DELIMITERS = "\t;|, "
#: All that an empty row or a ruled line holds.
_FILLER = ' \t,;|=+-:"`'
#: A spreadsheet's #N/A and #DIV/0! are cells.
_COMMENT = re.compile(r'[ \t"]*#(?!N/A|[A-Z/0]+[!?])')
_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,:eED+\-hmsd°'′″]*")
_USUAL_UNIT = r"deg(rees?)?|km ?[/.]? ?s\^?(-1)?|mag|Mpc|h:m:s|d:m:s|dex"
_UNIT = re.compile(rf"{_USUAL_UNIT}|rad(ians?)?|h|hours?|m/s|mmag|%|k?pc|Mpc/h|[BJ]\d{{4}}", re.I)


def decode(content: bytes) -> list[str]:
    """The lines of text in UTF-8, UTF-16 or Windows-1252. The last is "" after a final break."""
    # With no sample to judge by, the first encoding that fits wins, however odd the text.
    found = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=0,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if found is None or "\0" in (text := str(found))[:1000]:
        raise InputError("this is binary data, or text in a rare encoding; save it as UTF-8")
    # pandas would end a cell at one of the NULs that pad a file which was cut short.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "␀").split("\n")


def _fields(line: str, delimiter: str) -> list[str]:
    """The cells of one line near the header, less a leading `#`."""
    line = line.lstrip("# ")[: csv.field_size_limit()]
    if delimiter == " ":
        line = re.sub(r" (?=[\[(][^\[\]()]*[\])])(?<![\])] )", "", " ".join(line.split()))
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def _numbers(line: str) -> list[str]:
    return [word for word in re.split(r'[\s,;|"#]+', line) if _NUMBER.fullmatch(word)]


def _delimiter(row: str, least: int) -> str:
    row = re.sub('"[^"]*"', "_", row)
    words = row.split()
    # Between blanks, a comma inside a number is its decimal mark.
    if len(words) >= least and all(re.fullmatch(r"[^,;|]+(,\d+([eE]\S+)?)?", w) for w in words):
        return "\t" if row.count("\t") >= least - 1 else " "
    return next((d for d in _DELIMITERS if len(_fields(row, d)) >= least), " ")


def _is_row(line: str, delimiter: str, width: int, least: int) -> bool:
    """Whether a line is a row of `width` cells, if a damaged one, rather than a title."""
    cells = _fields(line, delimiter)
    if not line.strip(_FILLER) or not 0 < len(cells) <= width:
        return False
    if _NUMBER.fullmatch(cells[0]) and not cells[0].isdigit():
        return True
    bare = all(_NUMBER.fullmatch(cell) or cell.lower() in MISSING for cell in cells)
    return len(cells) == width and (bare or len(_numbers(line)) >= least)


def _find_header(head: Sequence[str], known: set[str], least: int) -> tuple[int, str, list[str]]:
    """The line below the header, the delimiter and the names; without a header, col1, col2, ..."""
    rows = {i: line.partition(" #")[0] for i, line in enumerate(head) if not _is_comment(line)}
    data = [i for i, line in rows.items() if len(_numbers(line)) >= least]
    typical = rows[data[len(data) // 2]] if data else ""
    usual, widths = _delimiter(typical, least), {d: len(_fields(typical, d)) for d in _DELIMITERS}
    first = next((i for i, row in rows.items() if _is_row(row, usual, widths[usual], least)), 0)
    candidates = []
    for index in sorted(set(range(len(head))) - set(data)):
        line, bare = head[index], index in rows
        hits = {d: len({*map(plain, _fields(line, d))} & known) for d in _DELIMITERS}
        named = (most := max(hits.values())) > 1
        delimiter = max(hits, key=hits.__getitem__) if named else usual
        names = _fields(line, delimiter)
        fits = len(names) == widths[delimiter]
        prose = delimiter == " " and not (bare or fits or 2 * most > len(names))
        wordy = line.strip(_FILLER + "#") and not any(map(_NUMBER.fullmatch, names))
        if not prose if named else fits and wordy and index < first:
            candidates.append(
                ((named and bare, named and fits, most, bare, -index), delimiter, names)
            )
    if not candidates and not data:
        raise InputError(f"no rows of numbers were found; a table needs {least} or more columns")
    if not candidates:
        return first, usual, [f"col{i + 1}" for i in range(widths[usual])]
    rank, delimiter, names = max(candidates)
    start = 1 - rank[-1]
    while not names[-1]:
        names.pop()
    if _has_row_names(
        head[start - 1], [rows[i] for i in data if i >= start][:3], delimiter, len(names)
    ):
        names.insert(0, "")
    return start, delimiter, names


def _has_row_names(header: str, rows: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether each row starts with a name or a number that has no heading, as R writes them."""
    cells = [_fields(row, delimiter) for row in rows]
    quoted = all(line.startswith('"') for line in (header, *rows))
    numbered = [row[0] for row in cells] == ["1", "2", "3"]
    longer = bool(cells) and all(len(row) == width + 1 and row[-1] for row in cells)
    return longer and (quoted or numbered)


def _below_header(
    head: Sequence[str], start: int, delimiter: str, width: int
) -> tuple[int, list[str]]:
    """The first line after any rows of formats, units or descriptions, and the units."""
    units = [""] * width
    for index in range(start, len(head)):
        cells = _fields(head[index], delimiter)
        bare = [cell.strip('[]()"') for cell in cells]
        stated = [cell for cell in bare if _UNIT.fullmatch(cell)]
        words = sum(cell.lower() not in MISSING for cell in cells)
        gaps = 2 * words <= width and head[index].strip(_FILLER) and not _is_comment(head[index])
        if any(map(_NUMBER.fullmatch, cells)) or (gaps and not stated):
            return index, units
        if not stated or (_is_comment(head[index]) and len(cells) != width):
            continue
        if len(cells) >= width or delimiter != " ":
            # Beside units without brackets, CDS's brackets mean a logarithm.
            logarithms = any(cell in stated for cell in cells)
            kept = [
                c if logarithms and c[:1] == "[" else b for c, b in zip(cells, bare, strict=True)
            ]
            units = (kept + units)[:width]
        elif not all(re.fullmatch(_USUAL_UNIT, unit, re.IGNORECASE) for unit in stated):
            raise InputError(f"line {index + 1} has too few units; put - for a column without one")
    return len(head), units


def _ruled(lines: list[str]) -> list[str]:
    """The lines with tabs between the columns, if they are aligned under a broken rule."""
    for index, rule in enumerate(lines[:HEAD_LINES]):
        if re.fullmatch(r" *([-=]+ +){2,}[-=]+ *", rule):
            cuts = [0, *(gap.end() - 1 for gap in re.finditer(r"(?<=\S) +(?=\S)", rule)), None]
            aligned = [not any(line[i : i + 1].strip() for i in cuts[1:-1] if i) for line in lines]
            if all(
                a or _is_comment(b) for a, b in zip(aligned[index:], lines[index:], strict=True)
            ):
                spans = [slice(*pair) for pair in pairwise(cuts)]
                return [
                    "\t".join(line[span] for span in spans) if fits and line else line
                    for fits, line in zip(aligned, lines, strict=True)
                ]
            break
    return lines


def _records(lines: list[str], start: int, delimiter: str, width: int) -> tuple[Cells, Cells]:
    """The text of each row from line `start` on, and the line on which it ends."""
    body, numbers = lines[start:], np.arange(start, len(lines)) + 1
    if delimiter == " ":
        body = [line.replace("\t", " ").replace("\xa0", " ") for line in body]
    if np.any(np.strings.count(text := np.array(body, TEXT), '"') % 2):
        # A quoted cell may hold line breaks. The added line closes no quotation, but ends a row.
        reader = csv.reader([*body, ""], delimiter=delimiter, skipinitialspace=True)
        ends = [0]
        with suppress(csv.Error):
            ends.extend(reader.line_num for _ in reader)
        if ends[-2:] != [len(body), len(body) + 1]:
            line = start + 1 + max(end for end in ends if end <= len(body))
            raise InputError(f"line {line} opens a quotation that is never closed; close it")
        spans = [body[first:last] for first, last in pairwise(ends[:-1])]
        for first, span in zip(ends, spans, strict=False):
            if (
                sum(
                    s.count(delimiter) >= width - 1 and len(_numbers(s)) > 2
                    for s in span[1:] and span
                )
                > 1
            ):
                raise InputError(
                    f"line {start + first + 1} opens a quotation that swallows the rows down to "
                    f"line {start + first + len(span)}; remove the quotes"
                )
        text, numbers = np.array(list(map("\n".join, spans)), TEXT), start + np.array(ends[1:-1])
    return text, numbers


def _split(rows: Cells, delimiter: str, width: int, wanted: Collection[int]) -> dict[int, Cells]:
    """The wanted columns as text; column `width` is the first that should be empty."""
    parts: dict[int, list[Cells]] = {i: [np.empty(0, TEXT)] for i in wanted}
    header = delimiter.join(map(str, range(width + 1)))
    options = {"sep": delimiter, "skipinitialspace": True, "index_col": False, "na_filter": False}
    # In chunks, so that few Python strings are alive at once.
    for chunk in np.array_split(rows, 1 + len(rows) // 2**16):
        text = io.StringIO("\n".join([header, *chunk.tolist()]))
        with suppress(pd.errors.ParserError):
            frame = pd.read_csv(text, usecols=list(parts), dtype=object, **options)
            for i, part in parts.items():
                part.append(frame[str(i)].to_numpy().astype(TEXT))
    if sum(map(len, parts[width])) != len(rows):
        raise InputError("its quotation marks do not pair up; remove the stray ones")
    return {i: np.concatenate(part) for i, part in parts.items()}


def _load(
    lines: list[str],
    start: int,
    delimiter: str,
    width: int,
    wanted: Sequence[int],
    drop_bad: bool | None,
) -> tuple[list[Cells], Rows]:
    text, numbers = _records(lines, start, delimiter, width)
    comment = np.strings.startswith(np.strings.lstrip(text, ' \t"'), "#")
    comment[comment] = list(map(_is_comment, text[comment]))
    hidden = [_fields(line, delimiter) for line in text[comment] if len(_numbers(line)) > 2]
    keep = ~comment & (np.strings.lstrip(text, _FILLER) != "")
    text, numbers = text[keep], numbers[keep]
    cells = _split(text, delimiter, width, {*wanted, width - 1, width})
    extra = np.strings.strip(cells[width])
    ragged = (extra != "") & ~np.strings.startswith(extra, "#")
    # pandas pads a short row with empty cells, so the doubtful ones are counted again.
    doubtful = np.flatnonzero(cells[width - 1] == "")
    if delimiter != " ":
        few = np.strings.count(text[doubtful], delimiter) < width - 1
        doubtful = doubtful[few | (np.strings.count(text[doubtful], '"') > 0)]
    ragged[doubtful] |= np.array([len(_fields(t, delimiter)) < width for t in text[doubtful]], bool)
    mark = decimal_mark(cell for i in wanted for cell in cells[i][:HEAD_LINES])
    commented = sum(len(row) >= width for row in hidden)
    rows = Rows(numbers, mark, commented, drop_bad)

    def count(index: int) -> str:
        found = len(_fields(text[index], delimiter))
        return f"{rows.place(index)} has {found} cells instead of {width}"

    if len(text) and numbers[-1] == len(lines):
        if ragged[-1] and not extra[-1]:
            raise cut_off(count(len(text) - 1))
        if width - 1 in wanted:
            _check_last_cell(cells[width - 1], rows)
    advice = "; mark missing values, and quote text that holds the delimiter"
    rows.refuse(ragged, lambda index: count(index) + advice)
    for i in wanted:
        cells[i][ragged] = ""
    return [cells[i] for i in wanted], rows


def _check_last_cell(cells: Cells, rows: Rows) -> None:
    """A file that stops inside its last number shows it only by the missing decimals."""
    places = [len(cell.strip().partition(".")[2]) for cell in cells[-20:]]
    if (
        len(places) > 5
        and places[-1] < min(places[:-1]) == max(places[:-1])
        and not cells[-1].isalpha()
    ):
        raise cut_off(f"{rows.place(len(cells) - 1)} ends in {cells[-1]!r}, with no line break")


def delimited(lines: list[str], known: set[str], least: int = 3) -> Source:
    """The table in `lines`, whose rows have `least` numbers or more.

    Its header is told from titles and comments by the `known` names.
    """
    if any(
        len(re.split(r"[\t;|,]| +", line, maxsplit=MAX_COLUMNS)) > MAX_COLUMNS
        for line in lines[:HEAD_LINES]
    ):
        raise InputError(f"it has a line over the limit of {MAX_COLUMNS:,} columns")
    lines = _ruled(lines)
    head = lines[:HEAD_LINES]
    start, delimiter, names = _find_header(head, known, least)
    start, units = _below_header(head, start, delimiter, len(names))
    ends = [*head[start:], *lines[HEAD_LINES:][-HEAD_LINES:]]
    check_size(len(lines) - start - sum(_is_comment(e) or not e.strip(_FILLER) for e in ends))
    comments = "\n".join([*head[:start], *filter(_is_comment, head[start:])])
    return Source(names, units, partial(_load, lines, start, delimiter, len(names)), comments)
