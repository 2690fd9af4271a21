"""A reconstruction's density and infall around each of the well-known clusters."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from pecvel.core.checks import Array
from pecvel.core.style import MPC, NAVY, PAGE_WIDTH
from pecvel.cosmology.frames import from_supergalactic
from pecvel.mesh.dataset import AXES
from pecvel.reconstruct.landmarks import peaks, supergalactic_positions

_HALF_WIDTH, _PIXELS, _PER_ARROW = 35.0, 71, 7
"""Of a panel, in Mpc/h and in pixels, and the pixels between its arrows."""


def draw(data: xr.Dataset) -> Figure:
    """A cut through each cluster, or through the densest peaks of a map that has no landmarks."""
    turn = from_supergalactic(data.attrs["axes"])
    places = supergalactic_positions() if data.attrs["landmarks"] else peaks(data)
    fields = data[[name for name in ("density", "density_error", "velocity") if name in data]]
    cuts = {name: _cut(fields, place, turn) for name, place in places.items()}
    limit = max(float(abs(cut["density"]).max()) for cut in cuts.values())
    figure = Figure(figsize=(PAGE_WIDTH, 4.7))
    panels = figure.subplots(2, 4)
    for axes, (name, cut) in zip(panels.flat, cuts.items(), strict=False):
        image = _panel(axes, name, cut, turn, 0.8 * limit)
    figure.supxlabel(f"SGX {MPC}", size="medium")
    figure.supylabel(f"SGY {MPC}", size="medium")
    label = rf"linear density contrast $\delta$, smoothed over {data.attrs['smoothing']:g} "
    figure.colorbar(
        image, ax=panels, label=label + MPC[1:-1], location="top", shrink=0.6, aspect=35
    )
    figure.suptitle("Arrows show the flow relative to that at each cross.", size="small")
    return figure


def _cut(fields: xr.Dataset, place: Array, turn: Array) -> xr.Dataset:
    """The `fields` on the plane of constant SGZ through a supergalactic `place`."""
    line = np.linspace(-_HALF_WIDTH, _HALF_WIDTH, _PIXELS)
    points = (place + np.stack(np.meshgrid(line, line), axis=-1) @ np.eye(3)[:2]) @ turn.T
    at = {name: xr.Variable(("sgy", "sgx"), points[..., i]) for i, name in enumerate(AXES)}
    return fields.interp(at).assign_coords(sgx=place[0] + line, sgy=place[1] + line, sgz=place[2])


def _panel(axes: Axes, name: str, cut: xr.Dataset, turn: Array, limit: float) -> QuadMesh:
    centre = cut.isel(sgx=_PIXELS // 2, sgy=_PIXELS // 2)
    look: dict = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit, "rasterized": True}
    image = axes.pcolormesh(cut["sgx"], cut["sgy"], cut["density"], **look)
    some = slice(_PER_ARROW // 2, None, _PER_ARROW)
    few = cut.isel(sgx=some, sgy=some)
    flow = np.tensordot(turn.T, (few["velocity"] - centre["velocity"]).values, 1)
    axes.quiver(few["sgx"], few["sgy"], *flow[:2], color=NAVY, scale=7000, width=0.006)
    axes.plot(centre["sgx"], centre["sgy"], "+", color="black", markersize=7)
    density = rf"{float(centre['density']):.1f}"
    if "density_error" in centre:
        density += rf"\pm{float(centre['density_error']):.1f}"
    axes.set_title(f"{name}\nSGZ $={float(cut['sgz']):z.0f}$, " + rf"$\delta={density}$")
    axes.set_aspect("equal")
    return image
