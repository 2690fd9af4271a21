"""Each filter's amplitude and error against tracer density, with linear theory."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pecvel.core.style import GREY, PAGE_WIDTH
from pecvel.paper.figures.style import FIELDS, observer_note

_LABELS = {
    "amplitude": r"rms of $\partial_z V_z$, estimate / truth",
    "residual": r"rms of $\partial_z V_z$, error / truth",
}
# Each smaller than the one beneath, so that coinciding points all show.
_SIZES = {"wiener": 34, "wiener_coupled": 17, "wiener_as_printed": 7}


def draw(data: xr.Dataset) -> Figure:
    """Two panels: points are measured and lines are linear theory."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.5))
    panels = figure.subplots(1, 2, sharex=True)
    for axes, (key, label) in zip(panels, _LABELS.items(), strict=True):
        for name in data["filter"].values:
            _draw_filter(axes, data.sel(filter=name), key)
        axes.set(xscale="log", ylim=(0, None), ylabel=label)
        axes.set_xlabel(r"tracer density [$h^3\,\mathrm{Mpc}^{-3}$]")
    panels[0].axhline(1, color="black", linewidth=0.5, zorder=0)
    _mark_printed(panels[0], data)
    panels[0].legend(loc="upper left")
    marks = [
        Line2D([], [], color="black", label="linear theory"),
        Line2D([], [], color="black", ls="", marker="o", ms=4, mfc="white", label="count-weighted"),
        Line2D([], [], color="black", ls="", marker="o", ms=4, label="cell means"),
    ]
    panels[1].legend(handles=marks, loc="lower left")
    figure.suptitle(observer_note(data), fontsize="medium")
    return figure


def _draw_filter(axes: Axes, data: xr.Dataset, key: str) -> None:
    label, colour, line = FIELDS[data["filter"].item()]
    axes.plot(data["theory_density"], data[f"theory_{key}"], line, color=colour, label=label)
    axes.errorbar(data["density"], data[key], data[f"{key}_error"], fmt="none", color=colour)
    fill = [colour if dense else "white" for dense in data["cell_means"].values]
    size = _SIZES[data["filter"].item()]
    axes.scatter(data["density"], data[key], size, fill, edgecolors=colour, zorder=3)


def _mark_printed(axes: Axes, data: xr.Dataset) -> None:
    printed = float(data["printed_amplitude"])
    density = float(data["density_for_printed"].sel(filter="wiener"))
    text = f"the paper's {printed:.2f}"
    axes.axhline(printed, color=GREY, linewidth=0.8, linestyle="-.", zorder=0)
    if np.isfinite(density):
        mantissa, exponent = f"{density:.1e}".split("e")
        text += rf", reached at ${mantissa}\times10^{{{int(exponent)}}}$"
        axes.vlines(density, 0, printed, color=GREY, linewidth=0.8, linestyle="-.", zorder=0)
    where = axes.get_yaxis_transform()
    axes.text(0.97, printed - 0.03, text, transform=where, ha="right", va="top", fontsize="small")
