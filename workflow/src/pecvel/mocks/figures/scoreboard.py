"""The headline scores of every estimator on every survey."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from pecvel.core.style import BLUE, GREEN, GREY, KMS, NAVY, ORANGE, PAGE_WIDTH, PURPLE, RED
from pecvel.mocks.figures.contenders import PRIVILEGE, label

_COLOURS, _MARKERS = (BLUE, ORANGE, GREEN, RED, PURPLE, GREY, NAVY), "osD^vPX<"
_PANELS = {
    "rms_error": f"rms error {KMS}",
    "slope": "slope of truth on estimate",
    "mean_error": f"mean error {KMS}",
}


def draw(data: xr.Dataset) -> Figure:
    """One row for each estimator, the best first, and one colour for each survey."""
    data = data.sortby(data["rms_error"].prod("survey"))
    rows = np.arange(data.sizes["estimator"])
    figure = Figure(figsize=(PAGE_WIDTH, 0.33 * len(rows) + 1.3))
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (key, title) in zip(panels, _PANELS.items(), strict=True):
        _scores(axes, data, key)
        for row in rows[::2]:
            axes.axhspan(row - 0.5, row + 0.5, color="0.94", zorder=0)
        axes.set_xlabel(title)
        axes.tick_params(axis="y", which="both", length=0)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    panels[0].set_yticks(rows, [label(data, name) for name in data["estimator"].values])
    _abscissae(panels, data["mean_error"])
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        title="survey (galaxies)",
    )
    figure.suptitle(
        rf"${data.attrs['near']:g}<r<{data.attrs['far']:g}$, smoothing {data.attrs['smoothing']:g} "
        rf"$h^{{-1}}$ Mpc, {data.attrs['observers']} observers; {PRIVILEGE}",
        fontsize="medium",
    )
    return figure


def _scores(axes: Axes, data: xr.Dataset, key: str) -> None:
    """One score, with the surveys spread over each estimator's row."""
    rows, surveys = np.arange(data.sizes["estimator"]), data["survey"].values
    for index, name in enumerate(surveys):
        one, y = data.sel(survey=name), rows + 0.8 * ((index + 0.5) / len(surveys) - 0.5)
        colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
        text = f"{name} ({float(one['galaxies']):,.0f})"
        error = one[f"{key}_uncertainty"]
        axes.errorbar(one[key], y, xerr=error, fmt=marker, color=colour, ms=2.6, lw=0.8, label=text)


def _abscissae(panels: np.ndarray, mean_error: xr.DataArray) -> None:
    rms, slope, mean = panels
    rms.set_xscale("log")
    low, high = rms.get_xlim()
    rms.set_xticks([x for x in (30, 50, 100, 200, 500, 1000) if low < x < high])
    rms.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    slope.axvline(1, color="black", lw=0.6)
    mean.axvline(0, color="black", lw=0.6)
    mean.set_xscale("symlog", linthresh=50, linscale=1.2)
    mean.set_xlim(1.5 * min(float(mean_error.min()), -50), 2 * max(float(mean_error.max()), 50))
    mean.set_xticks([-50, 0, 50, 500], ["−50", "0", "50", "500"])
