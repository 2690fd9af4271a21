"""The sky that a redshift survey covers, and its magnitude limit, in Galactic coordinates."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap, Normalize
from matplotlib.figure import Figure

from pecvel.core.style import PAGE_WIDTH, galactic_grid
from pecvel.cosmology.frames import unit_vectors
from pecvel.fields.gravity.healpix import pixel_of

_HIDDEN, _MOST_LEVELS = "#D9D9D9", 10


def draw(data: xr.Dataset) -> Figure:
    """Equal-area maps of a redshift survey's limit and, if a mask made it vary, its coverage."""
    coverage, limit = data["coverage"].values, data["magnitude_limit"].values.round(2)
    seen = coverage > 0
    # Without a mask, only the pixels on the edge of the plane are partly covered.
    edge = abs(data["pixel_glat"].values) < abs(data["pixel_glat"].values[seen]).min() + 2
    masked = bool(np.any(coverage[seen & ~edge] < 1))
    figure = Figure(figsize=(PAGE_WIDTH, 3.3 * (1 + masked)))
    axes = figure.subplots(1 + masked, squeeze=False, subplot_kw={"projection": "mollweide"})[:, 0]
    lon, lat = np.linspace(-180, 180, 721), np.linspace(-90, 90, 361)
    pixel = pixel_of(unit_vectors(*np.meshgrid(-lon, lat)))
    levels = np.unique(limit[seen])
    few, scale = len(levels) <= _MOST_LEVELS, Normalize(levels[0], levels[-1])
    if few:
        steps = np.r_[levels[0] - 1, (levels[1:] + levels[:-1]) / 2, levels[-1] + 1]
        scale = BoundaryNorm(steps, 256)
    panels = [(limit, scale, "magnitude limit"), (coverage, Normalize(0, 1), "coverage")]
    # The dark end would hide the labels.
    palette = ListedColormap(colormaps["YlGnBu"](np.linspace(0.12, 0.62, 256))).with_extremes(
        bad=_HIDDEN
    )
    for sky, (values, norm, label) in zip(axes, panels, strict=False):
        shown = np.where(seen, values, np.nan)[pixel[1:, 1:]]
        mesh = sky.pcolormesh(
            np.radians(lon), np.radians(lat), shown, cmap=palette, norm=norm, rasterized=True
        )
        bar = figure.colorbar(mesh, ax=sky, label=label, shrink=0.8)
        if few and norm is scale:
            bar.set_ticks((steps[1:] + steps[:-1]) / 2, labels=[f"{m:.2f}" for m in levels])
            bar.minorticks_off()
        galactic_grid(sky)
    share = coverage.mean()
    axes[0].set_title(
        f"Galactic coordinates; {share:.0%} of the sky is covered; grey is unobserved"
    )
    return figure
