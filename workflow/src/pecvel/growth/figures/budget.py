"""Where the error of fσ8 comes from, and how far other reasonable choices move the result."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, NAVY, PAGE_WIDTH, RED


def draw(data: xr.Dataset) -> Figure:
    """The sources add in quadrature. A choice's bar is what noise alone would move it by."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.4))
    left, right = figure.subplots(1, 2)
    value, total = float(data["fsigma8"]), float(data["fsigma8_error"])
    sources, errors = [*data["source"].values, "total"], [*data["fsigma8_budget"].values, total]
    bars = left.barh(sources, errors, 0.65, color=[BLUE] * (len(sources) - 1) + [NAVY])
    left.bar_label(bars, fmt="%.3f", padding=3)
    left.set(xlabel=r"error of $f\sigma_8$", xlim=(0, 1.2 * total))
    left.set_title(rf"$f\sigma_8={value:.3f}\pm{total:.3f}$")

    moved, noise = data["fsigma8_by_choice"].values, data["fsigma8_by_choice_error"].values
    rows = np.arange(len(moved))
    right.axvspan(value - total, value + total, color=RED, alpha=0.12, linewidth=0)
    right.axvline(value, color=RED, linewidth=0.9)
    right.errorbar(moved, rows, xerr=noise, fmt="o", ms=3, color="black", elinewidth=0.8)
    right.set_yticks(rows, data["choice"].values)
    right.set(xlabel=r"$f\sigma_8$", title="other choices, with the error of each shift")
    for axes, count in ((left, len(sources)), (right, max(len(rows), 1))):
        axes.tick_params(axis="y", which="both", length=0)
        axes.set_ylim(count - 0.4, -0.6)
    return figure
