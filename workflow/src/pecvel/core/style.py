"""The look that all figures share, and the marks that several of them make."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

PAGE_WIDTH, COLUMN_WIDTH = 7.1, 3.5
"""Inches, for a two-column journal."""

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#C8322B"
PURPLE, NAVY, GREY = "#8E5EA2", "#14284B", "#666666"

MPC = r"[$h^{-1}\,\mathrm{Mpc}$]"
MPC_UNIT = r"\,h^{-1}\,\mathrm{Mpc}"
KMS = r"[$\mathrm{km\,s^{-1}}$]"

RC = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.minor.visible": True,
    "ytick.minor.visible": True,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}


def extent(data: xr.Dataset) -> tuple[float, float, float, float]:
    """The edges of an image whose pixels are centred on the coordinates `x` and `y`."""
    x, y = data["x"].values, data["y"].values
    half = (x[1] - x[0]) / 2
    return x[0] - half, x[-1] + half, y[0] - half, y[-1] + half


def points(axes: Axes, x: ArrayLike, y: ArrayLike, error: ArrayLike, **look: Any) -> Any:
    """Draw measurements with error bars, and return their legend handle."""
    style: dict[str, Any] = {"fmt": "o", "ms": 2.8, "elinewidth": 0.7, "mew": 0.7}
    return axes.errorbar(x, y, error, **style | look)


def measured(axes: Axes, data: xr.Dataset, name: str, **look: Any) -> Any:
    """Draw the one-dimensional variable `name` with its `name_error`."""
    return points(axes, data[data[name].dims[0]], data[name], data[f"{name}_error"], **look)


def cloud(axes: Axes, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
    """Draw one dot for each object, the smaller the more there are."""
    size = float(np.clip(6e3 / max(np.size(x), 1), 1, 8))
    style: dict[str, Any] = {"s": size, "color": "0.6", "linewidths": 0, "rasterized": True}
    axes.scatter(x, y, **style | look)


def binned(axes: Axes, x: np.ndarray, y: np.ndarray, weight: Any = 1.0, **look: Any) -> None:
    """Draw the means of `y`, with their errors, in up to 15 bins of `x` with equal numbers."""
    bins = np.array_split(np.argsort(x), np.clip(len(x) // 30, 1, 15))
    weights, means = np.broadcast_to(weight, x.shape), []
    for rows in bins:
        share = weights[rows] / weights[rows].sum()
        mean = share @ y[rows]
        means.append((share @ x[rows], mean, np.linalg.norm(share * (y[rows] - mean))))
    points(axes, *np.transpose(means), color=BLUE, zorder=3, **look)


def zero_line(axes: Axes) -> None:
    """Mark zero on the ordinate."""
    axes.axhline(0, color="black", linewidth=0.5, zorder=0)


def galactic_grid(sky: Axes) -> None:
    """Label Mollweide axes whose x is minus the longitude, so that it rises to the left."""
    ticks, latitudes = np.arange(-120, 121, 60), np.arange(-60, 61, 30)
    sky.set_xticks(np.radians(ticks), [f"{-tick % 360}°" for tick in ticks])
    sky.set_yticks(np.radians(latitudes), [f"{b}°".replace("-", "−") for b in latitudes])
    sky.minorticks_off()
    sky.grid(linewidth=0.3)
