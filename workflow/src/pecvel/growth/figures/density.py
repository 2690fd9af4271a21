"""A gravity grid's density of galaxies and its predicted flow, in the supergalactic plane."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import AsinhNorm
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
    top = max(2, np.quantile(np.nan_to_num(density), 0.999))
    scale = AsinhNorm(0.7, -top, top)
    palette = colormaps["RdBu_r"].with_extremes(bad="0.85")
    image = axes.pcolormesh(line, line, density, cmap=palette, norm=scale, rasterized=True)
    width = 0.15 + 0.9 * speed / max(speed.max(), 1)
    axes.streamplot(line, line, u, v, density=2, linewidth=width, color=NAVY, arrowsize=0.55)
    axes.plot(0, 0, "+", color="black", markersize=6, zorder=4)
    axes.set(xlabel=f"SGX {MPC}", ylabel=f"SGY {MPC}", aspect="equal")
    axes.set_title("SGZ = 0; streamlines widen with the predicted speed; grey has no data")
    bar = figure.colorbar(image, label=r"density contrast of the galaxies, $\delta_g$")
    ticks = [tick for tick in (-2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 20, 50) if tick <= top]
    bar.set_ticks(ticks, labels=[f"{tick:g}".replace("-", "−") for tick in ticks])
    bar.minorticks_off()
    bar.ax.set_ylim(min(-1, np.min(np.nan_to_num(density))), top)
    return figure
