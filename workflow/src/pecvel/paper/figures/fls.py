"""Section 4.1: the mean true distance from counts alone, against the truth."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREEN, MPC, ORANGE, PAGE_WIDTH, measured, zero_line


def draw(data: xr.Dataset) -> Figure:
    """One panel for each relation; bands are bootstrap errors."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.9))
    for axes, relation in zip(figure.subplots(1, 2), data["relation"].values, strict=True):
        one = data.sel(relation=relation)
        axes.plot(one["distance"], one["exact"], color="black", linewidth=0.9, label="exact")
        if relation == "inverse":
            _band(axes, one, "counts", GREEN, "from counts $f$ (eq 32)")
        else:
            _band(axes, one, "corrected", GREEN, r"from $f/\mathcal{S}$ (eq 33)")
            _band(axes, one, "counts", ORANGE, r"from $f$ alone")
        measured(axes, one, "truth", color=BLUE, label="true distances")
        zero_line(axes)
        axes.set(xlabel=f"raw distance $d$ {MPC}", ylabel=rf"$\langle r\,|\,d\rangle-d$ {MPC}")
        axes.set_title(f"{relation} Tully-Fisher, {data.attrs['galaxies']:,} galaxies")
        axes.legend(loc="lower left")
    return figure


def _band(axes: Axes, data: xr.Dataset, name: str, colour: str, label: str) -> None:
    d, value, error = data["distance"], data[name], data[f"{name}_error"]
    axes.fill_between(d, value - error, value + error, color=colour, alpha=0.3, linewidth=0)
    axes.plot(d, value, color=colour, linewidth=1, label=label)
