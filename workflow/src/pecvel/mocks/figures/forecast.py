"""The errors that each survey can expect, beside those that its mock observers really make."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREEN, GREY, KMS, MPC_UNIT, ORANGE, PAGE_WIDTH, PURPLE, points

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, GREY)


def _bars(axes: Axes, data: xr.Dataset, name: str, ticks: list[str]) -> None:
    width = 0.8 / data.sizes["survey"]
    for index, survey in enumerate(data["survey"].values):
        one, x = data.sel(survey=survey), np.arange(len(ticks)) - 0.4 + (index + 0.5) * width
        look = {"color": _COLOURS[index % len(_COLOURS)], "alpha": 0.6, "label": survey}
        axes.bar(x, one[f"{name}_expected"], 0.9 * width, **look)
        points(axes, x, one[f"{name}_scatter"], one[f"{name}_scatter_error"], color="black")
    axes.set_xticks(range(len(ticks)), ticks)
    axes.tick_params(axis="x", which="both", length=0)
    axes.set(xlim=(-0.6, len(ticks) - 0.4), ylim=(0, None))


def draw(data: xr.Dataset) -> Figure:
    """Bars are the expected errors, and points the rms differences from the truth."""
    figure = Figure(figsize=(PAGE_WIDTH, 3))
    left, right = figure.subplots(1, 2)
    _bars(left, data, "fsigma8", ["velocities alone", "against gravity"])
    _bars(right, data, "bulk_flow", [f"within ${r:g}{MPC_UNIT}$" for r in data["radius"].values])
    left.set(ylabel=r"error of $f\sigma_8$", title="bars: expected; points: scatter of the mocks")
    right.set(ylabel=f"error of one component {KMS}", title="bulk flow")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
