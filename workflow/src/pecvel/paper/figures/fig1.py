"""Figure 1: the distributions of true and measured distance in the toy catalogue."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, GREY, MPC, ORANGE, measured
from pecvel.paper.figures.style import toy_note

_LOOKS = {"r": ("$p(r)$, true", BLUE, "-", "o"), "d": ("$p(d)$, observed", ORANGE, "--", "s")}


def draw(data: xr.Dataset) -> Figure:
    """Points are the catalogue and lines are exact."""
    figure = Figure(figsize=(COLUMN_WIDTH, 2.9))
    axes, key = figure.subplots(), {}
    for name, (label, colour, line, marker) in _LOOKS.items():
        one = data.sel(coordinate=name)
        x, y = one["position"].values, one["exact"].values
        # p(r) drops to zero at the edge of the sample.
        (curve,) = axes.plot([*x, x[-1]], [*y, 0], line, color=colour)
        filled = one[["density", "density_error"]].where(one["density"] > 0)
        key[label] = (curve, measured(axes, filled, "density", color=colour, fmt=marker, ms=2.2))
    axes.axvline(data.attrs["r_max"], color=GREY, linewidth=0.6, linestyle=":", ymax=0.3)
    axes.annotate(
        "largest $r$",
        (data.attrs["r_max"], 0.32),
        xycoords=axes.get_xaxis_transform(),
        ha="center",
        color=GREY,
        fontsize="small",
    )
    axes.set(xlim=(0, 1.25 * data.attrs["r_max"]), ylim=(0, None), xlabel=f"distance {MPC}")
    axes.set_ylabel(r"probability density [$h\,\mathrm{Mpc}^{-1}$]")
    axes.legend(key.values(), key, handlelength=2.8)
    axes.set_title(toy_note(data), fontsize="small")
    return figure
