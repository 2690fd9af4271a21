"""Delimited text: find the header, the delimiter and the units, then split the rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from astropy.io.ascii import DefaultSplitter

from pecvel.catalogs.reading.cells import decimal_mark
from pecvel.catalogs.reading.source import TEXT, Cells, Rows, Source, check_size, cut_off, plain
from pecvel.errors import InputError

HEAD_LINES = 2000
"""The header must lie within this many lines of the top."""

_DELIMITERS = ("\t", ";", ",", "|", " ")
_CHUNK_ROWS = 4096
_NUMBER = re.compile(r"[+\-−]?\.?\d[\d.:eE+\-hmsd°'′″]*")
_RULE = re.compile(r"[\s,;|=+\-\"]*")
_UNIT = re.compile(r"deg(rees?)?|rad|km ?[/.]? ?s(-1)?|m/s|mag|[Mk]pc|h:m:s|d:m:s", re.IGNORECASE)
_RELATION = re.compile(r"#\s*relation:\s*(inverse|forward|corrected)\b")
_NOMINAL_H = re.compile(r"#\s*nominal_h:\s*(\d*\.?\d+)")


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    splitter = DefaultSplitter()
    splitter.delimiter = delimiter
    # Blanks are stripped later, a column at a time, and only from the columns in use.
    splitter.process_val = None
    splitter.process_line = (lambda line: " ".join(line.split())) if delimiter == " " else None
    return splitter(lines)


def _fields(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(_split([line.lstrip("# ")], delimiter), [])]


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_data(line: str) -> bool:
    """Whether a line has the three numbers of a position and a redshift."""
    return sum(bool(_NUMBER.fullmatch(word)) for word in re.split(r'[\s,;|"]+', line)) >= 3


def _find_header(head: Sequence[str], known: Collection[str]) -> tuple[int | None, str]:
    """The index of the header line, if there is one, and the delimiter."""
    data = [i for i, line in enumerate(head) if not _is_comment(line) and _is_data(line)]
    candidates = []
    for index in sorted(set(range(len(head))) - set(data)):
        below = next((head[i] for i in data if i > index), "")
        for delimiter in _DELIMITERS:
            names = _fields(head[index], delimiter)
            hits = sum(name in known for name in set(map(plain, names)))
            fits = len(names) == len(_fields(below, delimiter)) > 2 and index < data[0]
            bare = not _is_comment(head[index])
            wordy = not _RULE.fullmatch(head[index]) and not any(map(_NUMBER.fullmatch, names))
            if hits > 1 or (fits and wordy):
                rank = (hits > 1 and bare, hits > 1 and fits, hits, bare, -index)
                candidates.append((rank, index, delimiter))
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1:]
    if not data:
        raise InputError("no table was found: it needs columns for a position and a redshift")
    return None, next((d for d in _DELIMITERS if len(_fields(head[data[0]], d)) > 2), " ")


def _units_row(line: str, delimiter: str, width: int) -> list[str] | None:
    cells = [cell.strip('[]()"') for cell in _fields(line, delimiter)]
    if _is_data(line) or not any(_UNIT.fullmatch(cell) for cell in cells):
        return None
    if len(cells) < width and delimiter == " ":
        return [""] * width  # With blanks left out, there is no telling whose unit is whose.
    return (cells + [""] * width)[:width]


@dataclass
class _Body:
    """The lines of a file from `start` on, as rows of `width` cells."""

    lines: Sequence[str]
    start: int
    delimiter: str
    width: int
    line: int = 0
    commented: int = 0

    def _feed(self) -> Iterator[str]:
        for index in range(self.start, len(self.lines)):
            self.line = index + 1
            yield self.lines[index]

    def _records(self, numbers: list[int]) -> Iterator[list[str]]:
        previous = self.start
        for cells in _split(self._feed(), self.delimiter):
            if self.line > previous + 1:
                self._check_quotes(previous)
            previous = self.line
            text = self.lines[previous - 1]
            if cells and _is_comment(cells[0]):
                self.commented += len(cells) >= self.width and _is_data(text)
            elif not _RULE.fullmatch(text) or any(c.strip(" -=+\t") for c in cells):
                if len(cells) != self.width:
                    self._check_width(cells, len(numbers) + 1)
                numbers.append(previous)
                yield cells

    def _check_quotes(self, first: int) -> None:
        if sum(line.count('"') for line in self.lines[first : self.line]) % 2:
            raise InputError(f"line {first + 1} opens a quotation that is never closed; close it")

    def _check_width(self, cells: list[str], row: int) -> None:
        extra = "".join(cells[self.width :]).strip()
        if len(cells) > self.width and (not extra or _is_comment(extra)):
            return
        found = f"row {row} (line {self.line}) has {len(cells)} cells instead of {self.width}"
        if len(cells) < self.width and self.line == len(self.lines):
            raise cut_off(found)
        raise InputError(f"{found}; mark missing values, and quote text that holds the delimiter")

    def load(self, wanted: Sequence[int]) -> Rows:
        """The wanted columns as text. Splitting in chunks keeps few Python strings alive."""
        numbers: list[int] = []
        parts: dict[int, list[Cells]] = {i: [np.empty(0, TEXT)] for i in wanted}
        records = self._records(numbers)
        try:
            while chunk := list(islice(records, _CHUNK_ROWS)):
                for i, part in parts.items():
                    part.append(np.array([cells[i] for cells in chunk], TEXT))
        except csv.Error as error:
            raise InputError(f"line {self.line}: {error}; close any open quotation") from None
        columns = {i: np.concatenate(part) for i, part in parts.items()}
        if self.width - 1 in columns and not self.lines[-1].endswith("\n"):
            _check_last_cell(columns[self.width - 1], len(self.lines))
        mark = decimal_mark(cell for cells in columns.values() for cell in cells[:HEAD_LINES])
        return Rows(columns, np.array(numbers), mark, self.commented)


def _check_last_cell(cells: Cells, line: int) -> None:
    """A file that stops inside its last number shows it only by the missing decimals."""
    places = [len(cell.strip().partition(".")[2]) for cell in cells[-20:]]
    if len(places) > 5 and places[-1] < min(places[:-1]) == max(places[:-1]):
        raise cut_off(f"row {len(cells)} (line {line}) ends in {cells[-1]!r}, with no line break")


def delimited(lines: Sequence[str], known: Collection[str]) -> Source:
    """The table in `lines`. Its header is told from titles and comments by the `known` names."""
    head = lines[:HEAD_LINES]
    header, delimiter = _find_header(head, known)
    if header is None:
        widths = [0 if _is_comment(line) else len(_fields(line, delimiter)) for line in head]
        width = next(n for n, line in zip(widths, head, strict=True) if n and _is_data(line))
        start, names = widths.index(width), [f"col{i + 1}" for i in range(width)]
    else:
        start, names = header + 1, _fields(head[header], delimiter)
        while not names[-1]:
            names.pop()
    units = _units_row(lines[start], delimiter, len(names)) if start < len(lines) else None
    start += units is not None
    ends = {*range(start, len(head)), *range(max(start, len(lines) - HEAD_LINES), len(lines))}
    unused = sum(_is_comment(lines[i]) or bool(_RULE.fullmatch(lines[i])) for i in ends)
    check_size(len(lines) - start - unused)
    body = _Body(lines, start, delimiter, len(names))
    return Source(names, units or [""] * len(names), body.load, _declared("".join(head[:start])))


def _declared(comments: str) -> dict[str, str | float]:
    """The attributes that the lines above the data state."""
    found: dict[str, str | float] = {}
    if relation := _RELATION.search(comments):
        found["relation"] = relation[1]
    if nominal := _NOMINAL_H.search(comments):
        found["nominal_h"] = float(nominal[1])
    return found
