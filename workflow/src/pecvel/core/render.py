"""From a figure's data to the figure, and to its files."""

import importlib
from collections.abc import Iterable
from pathlib import Path

import matplotlib.style
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.sources import docstring
from pecvel.core.storage import PROVENANCE, atomic
from pecvel.core.style import RC


def styled(module: str, data: xr.Dataset) -> Figure:
    """The figure that the `draw` of `module` makes, which keeps our style wherever it is shown."""
    with matplotlib.style.context(["default", RC]):
        figure = importlib.import_module(module).draw(data)
        # Ticks take their look from the style that holds when they are first drawn.
        figure.draw_without_rendering()
    return figure


def render(module: str, data: xr.Dataset, paths: Iterable[Path]) -> None:
    """Call the `draw` of `module` and save its figure to each path, in its suffix's format.

    A PNG carries the module's docstring as its caption, and the provenance of `data`.
    """
    notes = {key: str(data.attrs[key]) for key in PROVENANCE if key in data.attrs}
    # Without a date, the same data give the same bytes.
    metadata = {".pdf": {"CreationDate": None}, ".png": {"Description": docstring(module), **notes}}
    with matplotlib.style.context(["default", RC]):
        figure = importlib.import_module(module).draw(data)
        for path in paths:
            with atomic(path) as partial:
                figure.savefig(partial, format=path.suffix[1:], metadata=metadata.get(path.suffix))
