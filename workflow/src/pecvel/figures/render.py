"""From a figure's data to its files."""

import importlib
from collections.abc import Iterable
from pathlib import Path

import matplotlib.style
import xarray as xr

from pecvel.figures.style import RC
from pecvel.sources import docstring
from pecvel.storage import PROVENANCE, atomic


def render(name: str, data: xr.Dataset, paths: Iterable[Path]) -> None:
    """Draw `pecvel.figures.<name>` and save it to each path, in the format of its suffix.

    A PNG carries the module's docstring as its caption, and the provenance of `data`.
    """
    module = f"pecvel.figures.{name}"
    notes = {key: str(data.attrs[key]) for key in PROVENANCE if key in data.attrs}
    # Without a date, the same data give the same bytes.
    metadata = {".pdf": {"CreationDate": None}, ".png": {"Description": docstring(module), **notes}}
    with matplotlib.style.context(["default", RC]):
        figure = importlib.import_module(module).draw(data)
        for path in paths:
            with atomic(path) as partial:
                figure.savefig(partial, format=path.suffix[1:], metadata=metadata.get(path.suffix))
