"""A real redshift survey (points) beside mock ones (their mean, and the scatter between observers).

Under each statistic is the real value over the mocks' mean; the dotted lines mark 15%.
"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, NullLocator

from pecvel.core.style import BLUE, KMS, MPC, MPC_UNIT, PAGE_WIDTH
from pecvel.mocks.galaxies.statistics import SAMPLES


def _pair(top: Axes, ratio: Axes, data: xr.Dataset, name: str, x: np.ndarray) -> None:
    real, mean, scatter = (data[name + part].values for part in ("", "_mean", "_scatter"))
    label = f"scatter of {data.sizes['observer']} observers"
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = ((top, 1), (ratio, 1 / mean))
    for axes, scale in scaled:
        axes.plot(x, scale * real, "o", color="black", ms=3, zorder=3, label="real survey")
        axes.plot(x, scale * mean, color=BLUE, label="mean of the mocks")
        low, high = scale * (mean - scatter), scale * (mean + scatter)
        axes.fill_between(x, low, high, color=BLUE, alpha=0.25, linewidth=0, label=label)
    for level in (0.85, 1.15):
        ratio.axhline(level, color="black", linewidth=0.5, linestyle=":")
    reach = np.nanmax(abs(scaled[1][1] * real - 1), initial=0.3) + 0.12
    ratio.set(ylim=(1 - reach, 1 + reach), ylabel="real / mock")
    ratio.sharex(top)
    top.tick_params(which="both", labelbottom=False)


def _richness_axis(axes: Axes, fewest: np.ndarray) -> None:
    most = [*(fewest[1:] - 1), None]
    names = [
        f"{low}+" if top is None else f"{low}–{top}" if top > low else f"{low}"
        for low, top in zip(fewest, most, strict=True)
    ]
    axes.set_xticks(range(len(names)), names, fontsize=7.5)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("members of the group")


def draw(data: xr.Dataset) -> Figure:
    """Rows of counts, of clustering and of groups."""
    figure = Figure(figsize=(PAGE_WIDTH, 7.6))
    counts, clustering, groups = (
        row.subplots(2, columns, height_ratios=[2, 1]).T
        for row, columns in zip(
            figure.subfigures(3, squeeze=False)[:, 0], (2, len(SAMPLES), 2), strict=True
        )
    )
    limit = data.attrs["mag_limit"]
    names = {
        "counts": f"galaxies with $K<{limit:g}$",
        "bright_share": f"share with $K<{limit - 1:g}$",
    }
    for (top, ratio), (name, label) in zip(counts, names.items(), strict=True):
        _pair(top, ratio, data, name, data["cz"].values)
        top.set(ylabel=label, ylim=(0, None))
        ratio.set(xlabel=f"$cz$ {KMS}", xticks=np.arange(0, data["cz"].values.max(), 4000))
    counts[1, 0].legend()
    for (top, ratio), (name, (bright, faint)) in zip(clustering, SAMPLES.items(), strict=True):
        _pair(top, ratio, data, f"xi_{name}", data["separation"].values)
        span = (f"{bright:g}<" if np.isfinite(bright) else "") + f"M_K<{faint:g}"
        depth = data[f"xi_{name}"].attrs["depth"]
        top.text(0.06, 0.08, f"to ${depth:.0f}{MPC_UNIT}$", transform=top.transAxes)
        top.set_title(f"${span}$")
        top.set(xscale="log", yscale="log", ylim=(0.015, 15), ylabel=r"$\xi(s)$")
        ratio.set_xticks([2, 5, 10, 20], ["2", "5", "10", "20"])
        ratio.xaxis.set_minor_formatter(NullFormatter())
        ratio.set_xlabel(f"$s$ {MPC}")
    names = {"membership": "share of the galaxies", "dispersion": f"dispersion {KMS}"}
    for (top, ratio), (name, label) in zip(groups, names.items(), strict=True):
        fewest = data[data[name].dims[0]].values
        _pair(top, ratio, data, name, np.arange(len(fewest)))
        top.set_ylabel(label)
        _richness_axis(ratio, fewest)
    groups[0, 0].set(yscale="log", ylim=(0.005, 1.2))
    return figure
