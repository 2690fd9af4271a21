"""The number of halos in a unit of volume that have at least each mass."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH


def draw(data: xr.Dataset) -> Figure:
    """One step for each halo, so the curve ends where the table does."""
    mass = np.sort(data["mass"].values)[::-1]
    figure = Figure(figsize=(1.25 * COLUMN_WIDTH, 3.2))
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", title=f"{len(mass):,} halos")
    density = np.arange(1, len(mass) + 1) / float(data.attrs["box"]) ** 3
    axes.step(mass, density, where="post", color=BLUE)
    axes.set(xlabel=r"$M$ [$h^{-1}\,M_\odot$]", ylabel=r"$n(\geq M)$ [$h^3\,\mathrm{Mpc}^{-3}$]")
    return figure
