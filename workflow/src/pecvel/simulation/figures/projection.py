"""The density of a snapshot's particles, in a slab along one face of the box."""

import numpy as np
import xarray as xr
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from pecvel.core.storage import Chunks
from pecvel.core.style import COLUMN_WIDTH, MPC, MPC_UNIT

_MOST_PIXELS, _LAYERS = 512, 8


def draw(data: xr.Dataset) -> Figure:
    """A pixel is one mean spacing of the particles wide, and the slab is eight pixels thick."""
    box, count = float(data.attrs["box"]), data.sizes["particle"]
    pixels = min(round(count ** (1 / 3)), _MOST_PIXELS)
    share = min(_LAYERS / pixels, 1)
    counts = np.zeros((pixels, pixels))
    for chunk in Chunks(data, ["position"]):
        # Shifted by half a pixel, or the starting lattice would lie on the pixels' edges.
        x, y, z = ((chunk["position"] / box + 0.5 / pixels) % 1).T
        counts += np.histogram2d(x[z < share], y[z < share], pixels, [(0, 1), (0, 1)])[0]
    figure = Figure(figsize=(1.5 * COLUMN_WIDTH, 4.3))
    axes, edges = figure.subplots(), box * (np.array([0, 1]) - 0.5 / pixels)
    density = np.maximum(counts.T * pixels**2 / (share * count), 0.1)
    image = axes.imshow(
        density, "magma", LogNorm(0.15, 12), origin="lower", extent=(*edges, *edges)
    )
    redshift = 1 / float(data.attrs["scale_factor"]) - 1
    title = f"slab ${share * box:.3g}{MPC_UNIT}$ thick, at redshift {redshift:.3g}"
    axes.set(xlabel=f"$x$ {MPC}", ylabel=f"$y$ {MPC}", title=title)
    figure.colorbar(image, label=r"density over the mean, $1+\delta$", extend="both")
    return figure
