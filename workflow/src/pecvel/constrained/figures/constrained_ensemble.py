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
    figure = Figure(figsize=(PAGE_WIDTH, 4.6))
    panels = figure.subplots(1, 2, sharey=True)
    edges = extent(data[["slab"]].rename(sgx="x", sgy="y"))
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
    look: dict = {"location": "bottom", "shrink": 0.6, "aspect": 35, "extend": "both"}
    bar = figure.colorbar(image, ax=panels, ticks=[0.5, 1, 2, 5, 10], format="%g", **look)
    bar.set_label(f"{label}; the dots are observed galaxies")
    bar.minorticks_off()
    return figure


def _name_clusters(axes: Axes, data: xr.Dataset) -> None:
    axes.plot(0, 0, "+", color="black", markersize=6)
    places = data["cluster_position"].to_pandas()
    places = places[places["z"].abs() < HALF_THICKNESS][["x", "y"]]
    for name, place in places.iterrows():
        axes.plot(*place, "o", color="none", markeredgecolor="black", markersize=9, mew=0.6)
        # Each name goes on the side that faces away from the nearest other cluster.
        apart = sorted((place - places).values, key=np.linalg.norm)[:2][-1]
        side = 1 if apart[0] >= 0 else -1
        axes.annotate(
            name,
            tuple(place),
            (5 * side, 4),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            size=8,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )
