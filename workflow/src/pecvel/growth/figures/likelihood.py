"""The likelihood of fσ8 from velocities alone, and its value under other redshift cuts."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, GREY, KMS, ORANGE, PAGE_WIDTH

_LABEL = r"$f\sigma_8$"


def _curves(axes: Axes, data: xr.Dataset) -> None:
    x, chance = data["trial_fsigma8"].values, np.exp(data["log_likelihood"].values)
    trusting = np.exp(data["log_likelihood_if_calibrated"].values)
    low, high = data["fsigma8_interval"].values
    axes.plot(x, chance, color=BLUE, label="likelihood")
    inside = (low <= x) & (x <= high)
    axes.fill_between(x, chance, where=inside, color=BLUE, alpha=0.2, lw=0, label="68% interval")
    if data["zero_point_drift"] + data["sky_offset"]:
        axes.plot(x, trusting, "--", color=ORANGE, label="if the calibration were perfect")
    end = max(x[np.maximum(chance, trusting) > 0.003].max(), 1.5 * data.attrs["prior_fsigma8"])
    axes.set(xlabel=_LABEL, ylabel="likelihood over its peak", xlim=(0, end), ylim=(0, 1.3))
    axes.set_yticks(np.linspace(0, 1, 6))


def _cuts(axes: Axes, data: xr.Dataset) -> None:
    ranges = [(data.attrs["fit_cz_min"], data.attrs["fit_cz_max"]), *data["cut_cz"].values]
    values = np.r_[data["fsigma8"].values, data["fsigma8_by_cut"].values]
    ends = np.vstack([data["fsigma8_interval"], data["fsigma8_by_cut_interval"]])
    rows, colours = np.arange(len(values)), [BLUE] + ["black"] * (len(values) - 1)
    axes.hlines(rows, ends[:, 0], ends[:, 1], colours, linewidth=1)
    axes.scatter(values, rows, 12, colours)
    axes.set_yticks(rows, [f"{low:,.0f} to {high:,.0f}" for low, high in ranges])
    axes.tick_params(axis="y", which="both", length=0, labelleft=False, labelright=True)
    axes.set(xlabel=_LABEL, ylim=(len(rows) - 0.5, -0.5), title=f"by range of $cz$ {KMS}")


def draw(data: xr.Dataset) -> Figure:
    """The ranges share their objects, so their values are far from independent."""
    if "cut_cz" in data:
        figure = Figure(figsize=(PAGE_WIDTH, 3))
        _cuts(figure.subplots(1, 2, width_ratios=[2, 1])[1], data)
    else:
        (figure := Figure(figsize=(1.3 * COLUMN_WIDTH, 3))).subplots()
    _curves(figure.axes[0], data)
    for axes, top in zip(figure.axes, (0.8, 1), strict=False):
        assumed = data.attrs["prior_fsigma8"]
        axes.axvline(assumed, ymax=top, color=GREY, ls=":", lw=0.9, label="assumed cosmology")
    figure.axes[0].legend(loc="upper left", ncols=2, columnspacing=1)
    return figure
