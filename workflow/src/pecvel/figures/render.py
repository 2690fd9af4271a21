"""From a figure's data to its files."""

import importlib
from collections.abc import Iterable
from pathlib import Path

import matplotlib.style
import xarray as xr

from pecvel.figures.style import RC
from pecvel.storage import atomic


def render(name: str, data: xr.Dataset, paths: Iterable[Path]) -> None:
    """Draw `pecvel.figures.<name>` and save it to each path, in the format of its suffix."""
    with matplotlib.style.context(["default", RC]):
        figure = importlib.import_module(f"pecvel.figures.{name}").draw(data)
        for path in paths:
            # Without a date, the same data give the same bytes.
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
            with atomic(path) as partial:
                figure.savefig(partial, format=path.suffix[1:], metadata=metadata)
