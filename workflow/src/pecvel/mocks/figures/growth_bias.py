"""Appendix C: the bias and scatter of fσ8 over mock observers, by method."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREY, MPC_UNIT, ORANGE, PAGE_WIDTH, RED, points
from pecvel.growth.figures.labels import method_labels


def draw(data: xr.Dataset) -> Figure:
    """Left, each observer and the mean at the default smoothing; right, the means at each."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.3))
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    names = method_labels(data["strategy"].values)
    data, rows = data.sel(strategy=list(names)), np.arange(len(names))
    default = data.sel(smoothing=data.attrs["default_smoothing"])
    for row, name in enumerate(names):
        one = default.sel(strategy=name)
        ratio = (one["fsigma8"] / data["true_fsigma8"]).values.ravel()
        left.plot(ratio, row + np.linspace(-0.25, 0.25, len(ratio)), ".", color="0.7", ms=2)
        colour = RED if name == data.attrs["default_method"] else "black"
        mean, scatter = 1 + float(one["bias"]), float(one["scatter"])
        left.errorbar(mean, row, xerr=scatter, fmt="o", ms=3.5, color=colour)
    shifts = np.linspace(-0.2, 0.2, data.sizes["smoothing"])
    for index, radius in enumerate(data["smoothing"].values):
        one, colour = data.sel(smoothing=radius), (ORANGE, BLUE, GREY)[index % 3]
        look = {"color": colour, "fmt": "so^Dv"[index % 5], "label": f"${radius:g}{MPC_UNIT}$"}
        points(
            right, 1 + one["bias"], rows + shifts[index], 0 * rows, xerr=one["bias_error"], **look
        )
    for axes in (left, right):
        axes.axvline(1, color="black", linewidth=0.5, zorder=0)
        axes.set(xlabel=r"fitted / true $f\sigma_8$", ylim=(len(names) - 0.5, -0.5))
        axes.tick_params(axis="y", which="both", length=0)
    left.set_yticks(rows, list(names.values()))
    radius = f"${data.attrs['default_smoothing']:g}{MPC_UNIT}$"
    left.set_title(f"{data.attrs['observers']} observers and their scatter, smoothing {radius}")
    right.set_title("mean and its standard error")
    right.legend(title="smoothing", handletextpad=0.2)
    return figure
