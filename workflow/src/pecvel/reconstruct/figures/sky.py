"""Where a catalogue's objects are, on the sky and in redshift."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, KMS, ORANGE, PAGE_WIDTH, RED, galactic_grid


def draw(data: xr.Dataset) -> Figure:
    """An equal-area map in Galactic coordinates, above the redshifts of each hemisphere."""
    figure = Figure(figsize=(PAGE_WIDTH, 5.4))
    rows = figure.add_gridspec(2, 1, height_ratios=(2.3, 1))
    sky, counts = figure.add_subplot(rows[0], projection="mollweide"), figure.add_subplot(rows[1])
    cz = data["cz_cmb"].values
    # Longitude rises to the left, as on the sky.
    lon = np.radians((180 - data["glon"].values) % 360 - 180)
    lat, order = np.radians(data["glat"].values), np.argsort(-cz)
    size = float(np.clip(2e4 / len(cz), 0.8, 12))
    dots = sky.scatter(lon[order], lat[order], size, cz[order], linewidths=0, rasterized=True)
    title = f"{len(cz):,} objects in Galactic coordinates"
    if "outlier" in data:
        outlier = data["outlier"].values.astype(bool)
        sky.plot(lon[outlier], lat[outlier], "x", color=RED, markersize=4)
        title += f"; outliers (×): {outlier.sum():,}"
    galactic_grid(sky)
    sky.set_title(title)
    label = rf"$cz_{{\mathrm{{CMB}}}}$ {KMS}"
    figure.colorbar(dots, ax=sky, label=label, shrink=0.8)
    edges = np.histogram_bin_edges(cz, 50).tolist()
    for name, part, colour in (("$b>0$", lat > 0, BLUE), (r"$b\leq0$", lat <= 0, ORANGE)):
        counts.hist(cz[part], edges, histtype="step", color=colour, label=name)
    counts.set(xlabel=label, ylabel="objects per bin")
    counts.legend()
    return figure
