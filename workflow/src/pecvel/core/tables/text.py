"""Delimited text, split by pandas into rows that know their lines."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, takewhile

import charset_normalizer
import numpy as np
import pandas as pd

from pecvel.core.tables.cells import decimal_mark
from pecvel.core.tables.header import (
    FILLER,
    count_numbers,
    fields,
    find_header,
    find_units,
    is_comment,
)
from pecvel.core.tables.source import HEAD_LINES, TEXT, Cells, Rows, Source, check_size, cut_off
from pecvel.errors import InputError

MAX_COLUMNS = 5000
_BROKEN_RULE = re.compile(r" *([-=]+ +){2,}[-=]+ *")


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


def _ruled(lines: list[str]) -> list[str]:
    """The lines with tabs between the columns, if they are aligned under a broken rule."""
    above = takewhile(lambda line: count_numbers(line) < 3, lines[:HEAD_LINES])
    if not (rule := next(filter(_BROKEN_RULE.fullmatch, above), "")):
        return lines
    gaps = [gap.end() - 1 for gap in re.finditer(r"(?<=\S) +(?=\S)", rule)]
    cut = [not (is_comment(line) or any(line[i : i + 1].strip() for i in gaps)) for line in lines]
    if not all(cut[i] or is_comment(lines[i]) for i in range(lines.index(rule), len(lines))):
        return lines
    spans = [slice(*pair) for pair in pairwise([0, *gaps, None])]
    return [
        "\t".join(line[span] for span in spans) if aligned and line else line
        for aligned, line in zip(cut, lines, strict=True)
    ]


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


@dataclass(frozen=True)
class _Body:
    """The lines of a file from `start` on, as rows of `width` cells."""

    lines: list[str]
    start: int
    delimiter: str
    width: int

    def _records(self) -> tuple[Cells, Cells]:
        """The text of each row or comment, and the line on which it ends."""
        body = self.lines[self.start :]
        if self.delimiter == " ":
            body = [line.replace("\t", " ").replace("\xa0", " ") for line in body]
        if not np.any(np.strings.count(text := np.array(body, TEXT), '"') % 2):
            return text, self.start + 1 + np.arange(len(body))
        # A quoted cell may hold line breaks. One that is never closed takes in the added line.
        reader = csv.reader([*body, ""], delimiter=self.delimiter, skipinitialspace=True)
        ends = [0]
        with suppress(csv.Error):
            ends.extend(reader.line_num for _ in reader)
        ends = sorted({*ends, len(body) + 1})
        for first, last in (span for span in pairwise(ends) if span[1] > span[0] + 1):
            whole = (s for s in body[first:last] if s.count(self.delimiter) >= self.width - 1)
            if last > len(body) or sum(count_numbers(line) > 2 for line in whole) > 1:
                raise InputError(
                    f"line {self.start + first + 1} opens a quotation that swallows the rows below "
                    "it; close it, or remove the quotation mark"
                )
        joined = ["\n".join(body[first:last]) for first, last in pairwise(ends[:-1])]
        return np.array(joined, TEXT), self.start + np.array(ends[1:-1])

    def _widths(self, text: Cells) -> Cells:
        return np.array([len(fields(row, self.delimiter)) for row in text], int)

    def load(self, wanted: Sequence[int], drop_bad: bool | None) -> tuple[list[Cells], Rows]:
        """The wanted columns as text."""
        (text, numbers), width = self._records(), self.width
        comment = np.strings.startswith(np.strings.lstrip(text, ' \t"'), "#")
        comment[comment] = [bool(is_comment(line)) for line in text[comment]]
        hidden = self._widths(np.array([t for t in text[comment] if count_numbers(t) > 2], TEXT))
        keep = ~comment & (np.strings.lstrip(text, FILLER) != "")
        text, numbers = text[keep], numbers[keep]
        cells = _split(text, self.delimiter, width, {*wanted, width - 1, width})
        extra = np.strings.strip(cells[width])
        ragged = (extra != "") & ~np.strings.startswith(extra, "#")
        # pandas pads a short row with empty cells, so the doubtful ones are counted again.
        doubtful = cells[width - 1] == ""
        if self.delimiter != " " and doubtful.any():
            few = np.strings.count(text, self.delimiter) < width - 1
            doubtful &= few | (np.strings.count(text, '"') > 0)
        ragged[doubtful] |= self._widths(text[doubtful]) < width
        mark = decimal_mark(cell for i in wanted for cell in cells[i][:HEAD_LINES])
        rows = Rows(numbers, mark, int(np.sum(hidden >= width)), drop_bad)

        def count(index: int) -> str:
            return (
                f"{rows.place(index)} has {self._widths(text[[index]])[0]} cells instead of {width}"
            )

        if len(text) and numbers[-1] == len(self.lines):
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
    *places, last = (len(cell.strip().partition(".")[2]) for cell in cells[-20:])
    if len(places) > 4 and last < min(places) == max(places) and not cells[-1].isalpha():
        raise cut_off(f"{rows.place(len(cells) - 1)} ends in {cells[-1]!r}, with no line break")


def delimited(lines: list[str], known: set[str], least: int = 3) -> Source:
    """The table in `lines`, whose rows have `least` numbers or more.

    Its header is told from titles and comments by the `known` names.
    """
    if max(len(re.findall(r"[\t;|,]| +", line)) for line in lines[:HEAD_LINES]) >= MAX_COLUMNS:
        raise InputError(f"it has a line over the limit of {MAX_COLUMNS:,} columns")
    lines = _ruled(lines)
    head = lines[:HEAD_LINES]
    start, delimiter, names = find_header(head, known, least)
    start, units = find_units(head, start, delimiter, len(names))
    ends = [*head[start:], *lines[HEAD_LINES:][-HEAD_LINES:]]
    check_size(len(lines) - start - sum(bool(is_comment(e)) or not e.strip(FILLER) for e in ends))
    comments = "\n".join([*head[:start], *filter(is_comment, head[start:])])
    return Source(names, units, _Body(lines, start, delimiter, len(names)).load, comments)
