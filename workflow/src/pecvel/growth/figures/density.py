"""A gravity grid's density of galaxies and its predicted flow, in the supergalactic plane."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure

from pecvel.core.style import COLUMN_WIDTH, MPC, NAVY
from pecvel.cosmology.frames import supergalactic_rotation
from pecvel.mesh.dataset import AXES

_PIXELS = 201


def draw(data: xr.Dataset) -> Figure:
    """The grid is on Galactic axes, whose own middle plane is the one that dust hides."""
    reach = data.attrs.get("reach", max(float(abs(data[name]).max()) for name in AXES))
    line, basis = np.linspace(-reach, reach, _PIXELS), supergalactic_rotation()[:2]
    points = np.stack(np.meshgrid(line, line), axis=-1) @ basis
    places = {name: (("row", "column"), points[..., i]) for i, name in enumerate(AXES)}
    plane = data[["density", "velocity"]].interp(xr.Dataset(places).variables)
    plane = plane.where(xr.Variable(("row", "column"), np.linalg.norm(points, axis=-1) <= reach))
    density = plane["density"].values
    u, v = np.ma.masked_invalid(np.tensordot(basis, plane["velocity"].values, 1))
    speed = np.ma.filled(np.hypot(u, v), 0)
    figure = Figure(figsize=(1.6 * COLUMN_WIDTH, 4.7))
    axes = figure.subplots()
    scale = TwoSlopeNorm(0, -1, max(1, np.quantile(np.nan_to_num(density), 0.998)))
    palette = colormaps["RdBu_r"].with_extremes(bad="0.85")
    image = axes.pcolormesh(line, line, density, cmap=palette, norm=scale, rasterized=True)
    width = 0.15 + 0.9 * speed / max(speed.max(), 1)
    axes.streamplot(line, line, u, v, density=2, linewidth=width, color=NAVY, arrowsize=0.55)
    axes.plot(0, 0, "+", color="black", markersize=6, zorder=4)
    axes.set(xlabel=f"SGX {MPC}", ylabel=f"SGY {MPC}", aspect="equal")
    axes.set_title("SGZ = 0; streamlines widen with the predicted speed; grey has no data")
    bar = figure.colorbar(
        image, label=r"density contrast of the galaxies, $\delta_g$", extend="both"
    )
    bar.ax.set_yscale("linear")
    return figure
