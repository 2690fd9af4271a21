"""The likeliest basins of attraction and of repulsion on the supergalactic plane."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from pecvel.basins.membership import at_nodes
from pecvel.basins.settings import KINDS
from pecvel.basins.summary import nearest_clusters
from pecvel.core.style import MPC, NAVY, PAGE_WIDTH
from pecvel.cosmology.frames import from_supergalactic, supergalactic_rotation

_GREY = (0.6, 0.6, 0.6, 1.0)
_COLOURS = np.delete(colormaps["tab20"](np.r_[0:20:2, 1:20:2]), [7, 17], axis=0)
"""Without the greys."""
_LABELLED = 0.01
"""An end is marked if its basin is the likeliest on this share of the plane."""


def draw(data: xr.Dataset) -> Figure:
    """One panel for the attractors, and one for the repellers."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.2))
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), KINDS, strict=True):
        _panel(axes, data, kind)
    figure.axes[0].set_ylabel(f"SGY {MPC}")
    figure.suptitle(
        "Each colour is a basin, the paler the less probable. In grey, streamlines leave the data "
        "or reach a rare end.\nDots are the ends, projected on the plane, with their SGZ. "
        "The lines follow the mean flow.",
        size="small",
    )
    return figure


def _panel(axes: Axes, data: xr.Dataset, kind: str) -> None:
    x = data["across"].values
    plane = np.stack(np.meshgrid(x, x), axis=-1).reshape(-1, 2) @ supergalactic_rotation()[:2]
    basin, chance, inside = (
        at_nodes(data[name], data.attrs["axes"], plane).reshape(len(x), len(x))
        for name in (f"{kind}_basin", f"{kind}_basin_probability", "in_data")
    )
    shown, area = np.unique(basin[basin > 0], return_counts=True)
    image = np.tile(_GREY, (*basin.shape, 1))
    image[basin > 0] = _COLOURS[np.searchsorted(shown, basin[basin > 0]) % len(_COLOURS)]
    image[..., 3] = 0.85 * chance * inside
    edge = x[-1] + (x[1] - x[0]) / 2
    axes.imshow(image, origin="lower", extent=(-edge, edge, -edge, edge))
    u, v = (np.ma.masked_invalid(part.T) for part in data["slice_velocity"].values[:2])
    axes.streamplot(x, x, u, v, density=1.4, linewidth=0.3, color=NAVY, arrowsize=0.4)
    axes.plot(0, 0, "+", color="black", markersize=7)
    for index in np.flatnonzero(area >= _LABELLED * inside.sum()):
        _mark(axes, data, kind, int(shown[index]), _COLOURS[index % len(_COLOURS)])
    axes.set(xlabel=f"SGX {MPC}", title=f"{kind}s", xlim=(-edge, edge), ylim=(-edge, edge))


def _mark(axes: Axes, data: xr.Dataset, kind: str, number: int, colour: np.ndarray) -> None:
    turn = from_supergalactic(data.attrs["axes"])
    x, y, z = data[f"{kind}_position"].values[number - 1] @ turn
    name = nearest_clusters(data)[number - 1] if kind == "attractor" else ""
    axes.plot(x, y, "o", color=colour, markeredgecolor="black", markersize=5, zorder=4)
    axes.annotate(
        f"{name or f'no. {number}'} (${z:z.0f}$)",
        (x, y),
        (0, 5),
        textcoords="offset points",
        ha="center",
        size=7.5,
        path_effects=[withStroke(linewidth=2, foreground="white")],
        zorder=5,
    )
