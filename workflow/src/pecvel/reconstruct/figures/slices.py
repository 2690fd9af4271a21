"""A reconstruction's density and streamlines on the three supergalactic planes."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from pecvel.core.style import MPC, NAVY, PAGE_WIDTH
from pecvel.reconstruct.landmarks import supergalactic_positions

_NAMES = ("SGX", "SGY", "SGZ")
_SLAB = 15.0
"""A cluster is marked if it lies within this distance [Mpc/h] of a plane."""
_CLEAR, _FADED = 0.6, 0.15
"""The shares of the velocity's variance that the data explain where fading starts and ends."""


def draw(data: xr.Dataset) -> Figure:
    """The supergalactic plane, beside the two planes across it."""
    figure = Figure(figsize=(PAGE_WIDTH, 5.3))
    panels = figure.subplot_mosaic([["SGZ", "SGX"], ["SGZ", "SGY"]], width_ratios=(2.25, 1))
    limit = float(np.nanquantile(np.abs(data["slice_density"]), 0.995))
    for name, axes in panels.items():
        image = _panel(axes, data.sel(plane=name), _NAMES.index(name), limit)
    label = rf"linear density contrast $\delta$, smoothed over {data.attrs['smoothing']:g} "
    figure.colorbar(
        image,
        ax=list(panels.values()),
        location="bottom",
        label=label + MPC[1:-1],
        shrink=0.6,
        aspect=35,
        pad=0.02,
        extend="both",
    )
    note = "Streamlines widen with speed. "
    if "slice_velocity_error" in data:
        note += f"The map fades where the data explain under {_CLEAR:.0%} of the velocity variance."
    else:
        note += "Without realisations, poorly constrained regions are not faded."
    figure.suptitle(note, fontsize="small")
    return figure


def _panel(axes: Axes, plane: xr.Dataset, normal: int, limit: float) -> AxesImage:
    x, shown = plane["across"].values, [axis for axis in range(3) if axis != normal]
    edge, main = x[-1] + (x[1] - x[0]) / 2, normal == 2
    place: dict = {"extent": (-edge, edge, -edge, edge), "origin": "lower"}
    place["interpolation"] = "bilinear"
    density = plane["slice_density"].values.T
    image = axes.imshow(density, cmap="RdBu_r", vmin=-limit, vmax=limit, **place)
    u, v = (np.ma.masked_invalid(plane["slice_velocity"].values[axis].T) for axis in shown)
    speed = np.ma.filled(np.hypot(u, v), 0)
    width = (0.15 + 0.75 * speed / speed.max()) * (1.2 if main else 0.8)
    crowding, arrows = (2.2, 0.55) if main else (1.0, 0.45)
    axes.streamplot(x, x, u, v, density=crowding, linewidth=width, color=NAVY, arrowsize=arrows)
    if "slice_velocity_error" in plane:
        axes.imshow(_veil(plane), zorder=2.2, **place)
    axes.set_axisbelow(False)
    axes.plot(0, 0, "+", color="black", markersize=6, zorder=4)
    if plane.attrs["landmarks"]:
        _name_clusters(axes, normal, shown, 8.5 if main else 6.5)
    axes.set(xlabel=f"{_NAMES[shown[0]]} {MPC}", ylabel=f"{_NAMES[shown[1]]} {MPC}")
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge))
    axes.text(0.03, 0.97, f"{_NAMES[normal]} = 0", va="top", transform=axes.transAxes, size="small")
    return image


def _veil(plane: xr.Dataset) -> np.ndarray:
    """White, the more opaque the less is known. It is blurred, as realisations are few."""
    left = np.mean(plane["slice_velocity_error"].values ** 2, axis=0).T
    left = gaussian_filter(np.nan_to_num(left / float(plane["velocity_expected"]) ** 2, nan=1), 2)
    veil = np.ones((*left.shape, 4))
    veil[..., 3] = np.interp(1 - left, [_FADED, _CLEAR], [0.85, 0])
    return veil


def _name_clusters(axes: Axes, normal: int, shown: list[int], size: float) -> None:
    for name, position in supergalactic_positions().items():
        if abs(position[normal]) > _SLAB:
            continue
        point = position[shown]
        # Virgo is too near the origin to be told from it in a small panel.
        if normal != 2 and name == "Virgo":
            continue
        axes.plot(*point, "o", color="black", markeredgecolor="white", markersize=4, zorder=4)
        side = 1 if point[0] > -10 else -1
        axes.annotate(
            name,
            tuple(point),
            (3 * side, 3 if point[1] > 0 else -9),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            size=size,
            path_effects=[withStroke(linewidth=2, foreground="white")],
            zorder=5,
        )
