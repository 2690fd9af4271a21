"""The observed galaxies over the matter of one constrained simulation, and of the mean of all."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.ndimage import gaussian_filter

from pecvel.constrained.ensemble import HALF_THICKNESS
from pecvel.core.style import MPC, MPC_UNIT, PAGE_WIDTH, RED, extent


def draw(data: xr.Dataset) -> Figure:
    """A slab about the supergalactic plane."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.4))
    panels, edges = (
        figure.subplots(1, 2, sharey=True),
        extent(data.rename(x="a", y="b").rename(sgx="x", sgy="y")),
    )
    slabs = {
        "one draw": data["slab"][0],
        f"the mean of {data.sizes['draw']}": data["slab"].mean("draw"),
    }
    for axes, (title, slab) in zip(panels, slabs.items(), strict=True):
        density = np.maximum(gaussian_filter(slab.values.T, 1.0), 0.1)
        image = axes.imshow(density, "Blues", LogNorm(0.4, 10), origin="lower", extent=edges)
        dots = data["galaxy_sgx"], data["galaxy_sgy"]
        axes.scatter(*dots, s=0.5, color=RED, alpha=0.6, linewidths=0, rasterized=True)
        _name_clusters(axes, data)
        axes.set(title=title, xlabel=f"SGX {MPC}", xlim=edges[:2], ylim=edges[2:])
    panels[0].set_ylabel(f"SGY {MPC}")
    label = rf"simulated density over the mean, at $|\mathrm{{SGZ}}|<{HALF_THICKNESS:g}{MPC_UNIT}$"
    bar: dict = {
        "location": "bottom",
        "shrink": 0.6,
        "aspect": 35,
        "extend": "both",
        "format": "%g",
    }
    figure.colorbar(image, ax=panels, label=f"{label}; the dots are observed galaxies", **bar)
    return figure


def _name_clusters(axes: Axes, data: xr.Dataset) -> None:
    axes.plot(0, 0, "+", color="black", markersize=6)
    for name, (x, y, z) in zip(
        data["cluster"].values, data["cluster_position"].values, strict=True
    ):
        if abs(z) < HALF_THICKNESS:
            axes.plot(x, y, "o", color="none", markeredgecolor="black", markersize=9, mew=0.6)
            outline = [withStroke(linewidth=2, foreground="white")]
            look: dict = {"textcoords": "offset points", "size": 8, "path_effects": outline}
            axes.annotate(name, (x, y), (6, -9), **look)
