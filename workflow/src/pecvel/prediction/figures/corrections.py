"""The targets' predicted velocities on the sky and against redshift, with their errors."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, KMS, ORANGE, PAGE_WIDTH, cloud, galactic_grid, zero_line
from pecvel.core.units import LIGHT

_MOST = 20_000


def draw(data: xr.Dataset) -> Figure:
    """A Galactic map of the velocities, and the velocities and errors against redshift."""
    rows = np.flatnonzero(np.isfinite(data["velocity"].values))
    rows = rows[:: len(rows) // _MOST + 1]
    glon, glat, z, velocity, error = (
        data[name].values[rows] for name in ("glon", "glat", "z_cmb", "velocity", "velocity_err")
    )
    figure = Figure(figsize=(PAGE_WIDTH, 3.3))
    grid = figure.add_gridspec(2, 2, width_ratios=(1.15, 1), height_ratios=(2, 1))
    sky = figure.add_subplot(grid[:, 0], projection="mollweide")
    limit, size = np.quantile(np.abs(velocity), 0.95), np.clip(6e3 / len(rows), 1, 14)
    angles = np.radians((180 - glon) % 360 - 180), np.radians(glat)
    look: dict = {"cmap": "coolwarm", "vmin": -limit, "vmax": limit, "linewidths": 0}
    dots = sky.scatter(*angles, size, velocity, rasterized=True, **look)
    galactic_grid(sky)
    figure.colorbar(dots, location="bottom", extend="both", shrink=0.8, label=f"velocity {KMS}")
    upper = figure.add_subplot(grid[0, 1], ylabel=f"velocity {KMS}")
    lower = figure.add_subplot(grid[1, 1], sharex=upper, ylabel="error")
    member = data.get("group_probability", 0 * data["velocity"]).values[rows] > 0.5
    for chosen, colour, label in ((~member, BLUE, "alone"), (member, ORANGE, "in a group")):
        for axes, values in ((upper, velocity), (lower, error)):
            cloud(axes, LIGHT * z[chosen], values[chosen], color=colour, label=label)
    if member.any():
        upper.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
    zero_line(upper)
    upper.tick_params(labelbottom=False)
    lower.set(xlabel=rf"$cz_{{\mathrm{{CMB}}}}$ {KMS}", ylim=(0, 1.1 * error.max()))
    if z.min() > 0 and z.max() > 50 * z.min():
        lower.set_xscale("log")
    return figure
