"""From a result to its Markdown page, and the tables that all pages use."""

import importlib
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import xarray as xr

from pecvel.core.storage import atomic


def write(module: str, data: xr.Dataset, path: Path) -> None:
    """Save the page that the function `page` of `module` makes of `data`."""
    text = importlib.import_module(module).page(data)
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def paragraphs(*blocks: str) -> str:
    """A page of headings, paragraphs and tables."""
    return "\n\n".join(blocks) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. A bar within a cell, as in P(r|d), is escaped."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def plus_minus(value: float, error: float) -> str:
    """A measurement rounded to two digits of its error; a dash if there is none."""
    if not math.isfinite(value):
        return "–"
    if not 0 < error < math.inf:
        return f"{value:zg}"
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:z.{decimals}f} ± {error:.{decimals}f}"
