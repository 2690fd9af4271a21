"""Figure 2: true distance against measured and against posterior mean distance."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, MPC, RED
from pecvel.paper.figures.style import toy_note

_PANELS = {"d": ("d", "observed distance"), "rbar": (r"\bar{r}", "posterior mean distance")}


def draw(data: xr.Dataset) -> Figure:
    """A subsample of the galaxies, under the regressions of all of them."""
    figure = Figure(figsize=(COLUMN_WIDTH, 6.1))
    panels = figure.subplots(2, 1)
    ends = np.array([0, max(1.25 * data.attrs["r_max"], 1.02 * float(data["position"].max()))])
    for axes, (name, (symbol, meaning)) in zip(panels, _PANELS.items(), strict=True):
        x, r = (data["position"].sel(coordinate=key) for key in (name, "r"))
        axes.scatter(x, r, 2.5, BLUE, alpha=0.45, linewidths=0)
        _line(axes, data.sel(regression=f"r_on_{name}"), ends, f"$r$ on ${symbol}$", False)
        _line(axes, data.sel(regression=f"{name}_on_r"), ends, f"${symbol}$ on $r$", True)
        axes.set(xlim=ends, ylim=(0, 1.3 * data.attrs["r_max"]))
        axes.set(xlabel=f"{meaning} ${symbol}$ {MPC}", ylabel=f"true distance $r$ {MPC}")
        axes.legend(loc="upper left", fontsize=8)
    panels[0].set_title(toy_note(data), fontsize="small")
    return figure


def _line(axes: Axes, fit: xr.Dataset, ends: np.ndarray, name: str, inverted: bool) -> None:
    slope, error, exact = (float(fit[key]) for key in ("slope", "slope_error", "exact_slope"))
    line = np.linspace(ends[0], ends[1], 500)
    fitted = float(fit["intercept"]) + slope * line
    x, r = (fitted, line) if inverted else (line, fitted)
    # Stopping near the edge of the sample leaves the top of the panel to the key.
    shown = r < 1.04 * fit.attrs["r_max"]
    label = rf"{name}: slope ${slope:.3f}\pm{error:.3f}$ (exact {exact:.3f})"
    look = ("--", RED) if inverted else ("-", "black")
    axes.plot(x[shown], r[shown], look[0], color=look[1], label=label)
