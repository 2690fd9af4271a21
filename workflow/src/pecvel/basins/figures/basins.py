"""The likeliest basins of attraction and of repulsion on the supergalactic plane."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from pecvel.basins.census import LEAVES, RARE
from pecvel.basins.membership import at_nodes, probabilities
from pecvel.basins.settings import KINDS
from pecvel.basins.summary import nearest_clusters
from pecvel.core.style import MPC, NAVY, PAGE_WIDTH
from pecvel.cosmology.frames import from_supergalactic, supergalactic_rotation

_COLOURS = np.delete(colormaps["tab20"](np.r_[0:20:2, 1:20:2]), [7, 17], axis=0)
"""Without the greys."""
_MARKED = 8
"""The ends that are marked are those of the basins that cover most of the plane."""


def draw(data: xr.Dataset) -> Figure:
    """One panel for the attractors, and one for the repellers."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.2))
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), KINDS, strict=True):
        _panel(axes, data, kind)
    figure.axes[0].set_ylabel(f"SGY {MPC}")
    figure.suptitle(
        "Each colour is a basin, the paler the less probable. In grey, streamlines leave the data."
        "\nDots are the ends, projected on the plane, with their SGZ in brackets. "
        "The lines follow the mean flow.",
        size="small",
    )
    return figure


def _panel(axes: Axes, data: xr.Dataset, kind: str) -> None:
    x = data["across"].values
    plane = np.stack(np.meshgrid(x, x), axis=-1).reshape(-1, 2) @ supergalactic_rotation()[:2]
    inside = at_nodes(data["in_data"], data.attrs["axes"], plane)
    chances = probabilities(data, plane, kind).values
    leaves, listed = chances[:, LEAVES - RARE], chances[:, 1 - RARE :]
    area, edge = listed.sum(axis=0) / max(inside.sum(), 1), x[-1] + (x[1] - x[0]) / 2
    colours = _COLOURS[np.argsort(np.argsort(-area)) % len(_COLOURS)]
    layers = [np.c_[np.full((len(plane), 3), 0.5), 0.6 * leaves * inside]]
    if len(area):
        layers.append(np.c_[colours[listed.argmax(axis=1), :3], 0.9 * listed.max(axis=1)])
    for layer in layers:
        axes.imshow(layer.reshape(len(x), len(x), 4), origin="lower", extent=(-edge, edge) * 2)
    u, v = (np.ma.masked_invalid(part.T) for part in data["slice_velocity"].values[:2])
    axes.streamplot(x, x, u, v, density=1.4, linewidth=0.3, color=NAVY, arrowsize=0.4)
    axes.plot(0, 0, "+", color="black", markersize=7)
    _mark(axes, data, kind, [i for i in np.argsort(-area)[:_MARKED] if area[i]], colours)
    axes.set(xlabel=f"SGX {MPC}", title=f"{kind}s", xlim=(-edge, edge), ylim=(-edge, edge))


def _mark(axes: Axes, data: xr.Dataset, kind: str, rows: list[int], colours: np.ndarray) -> None:
    ends = data[f"{kind}_position"].values[rows] @ from_supergalactic(data.attrs["axes"])
    names = nearest_clusters(data) if kind == "attractor" else [""] * data.sizes[kind]
    for row, (x, y, z) in zip(rows, ends, strict=True):
        axes.plot(x, y, "o", color=colours[row], markeredgecolor="black", markersize=5, zorder=4)
        crowded = np.any((abs(ends[:, 0] - x) < 50) & (ends[:, 1] > y) & (ends[:, 1] < y + 35))
        axes.annotate(
            f"{names[row] or row + 1} (${z:z.0f}$)",
            (x, y),
            (0, -10 if crowded else 5),
            textcoords="offset points",
            ha="center",
            size=7.5,
            path_effects=[withStroke(linewidth=2, foreground="white")],
            zorder=5,
        )
