"""What a reconstruction leaves of its data."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import norm

from pecvel.core.style import BLUE, GREY, KMS, NAVY, ORANGE, PAGE_WIDTH
from pecvel.reconstruct.summary import placement

_LABEL = "residual / noise"


def draw(data: xr.Dataset) -> Figure:
    """The residuals' distribution, and their mean and scatter against redshift.

    As in the fit, each object counts by its chance of not being an outlier.
    """
    figure = Figure(figsize=(PAGE_WIDTH, 3.0))
    spread, trend = figure.subplots(1, 2, width_ratios=(1, 1.4))
    fitted = np.isfinite(data["residual"].values)
    residual, cz = data["residual"].values[fitted], data["cz_cmb"].values[fitted]
    weight = 1 - data.get("outlier_probability", 0 * data["residual"]).values[fitted]
    reach = max(5, np.abs(residual).max())
    edges, x = np.linspace(-reach, reach, 61), np.linspace(-reach, reach, 301)
    spread.hist(
        residual,
        edges.tolist(),
        weights=weight,
        color=BLUE,
        alpha=0.6,
        log=True,
        label="objects, weighted",
    )
    expected = weight.sum() * (edges[1] - edges[0]) * norm.pdf(x)
    spread.plot(x, expected, color=NAVY, label="unit normal")
    spread.set(xlabel=_LABEL, ylabel="objects per bin", ylim=(0.5, 10 * expected.max()))
    spread.legend(loc="upper left")
    _trend(trend, cz, residual, weight)
    figure.suptitle(
        rf"Objects {placement(data)}; $\chi^2$ per object "
        rf"{float(data['chi2_per_object']):.2f}, $\sigma_v={float(data['sigma_v']):.0f}$ "
        + KMS[1:-1],
        fontsize="medium",
    )
    return figure


def _trend(axes: Axes, cz: np.ndarray, residual: np.ndarray, weight: np.ndarray) -> None:
    bins = np.array_split(np.argsort(cz), np.clip(len(cz) // 100, 2, 20))
    terms = np.array([cz, residual, residual**2, np.ones(len(cz))]) * weight
    *sums, count = np.transpose([terms[:, rows].sum(axis=1) for rows in bins])
    centre, mean, square = sums / count
    scatter = np.sqrt(square - mean**2)
    for level in (0, 1):
        axes.axhline(level, color=GREY, linewidth=0.6)
    style: dict = {"markersize": 3, "linewidth": 0.8}
    error = scatter / np.sqrt(count)
    axes.errorbar(
        centre, scatter, error / np.sqrt(2), fmt="s", color=ORANGE, label="scatter", **style
    )
    axes.errorbar(centre, mean, error, fmt="o", color=BLUE, label="mean", **style)
    axes.set(xlabel=rf"$cz_{{\mathrm{{CMB}}}}$ {KMS}", ylabel=_LABEL)
    axes.legend(loc="center right", ncols=2, frameon=True)
