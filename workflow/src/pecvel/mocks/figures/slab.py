"""The halos in a slab along one face of the box, over the particles that lie between them."""

import numpy as np
import xarray as xr
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from pecvel.core.style import COLUMN_WIDTH, MPC, MPC_UNIT, cloud

_THICKNESS = 20.0
"""[Mpc/h], unless that is over half the box."""
_LIGHT, _HEAVY = 3e11, 1e15
"""The ends of the scale of colours [M☉/h]."""


def draw(data: xr.Dataset) -> Figure:
    """A halo's disc grows with its radius, but is not to scale. The heaviest lie on top."""
    box = float(data.attrs["box"])
    thickness = min(_THICKNESS, box / 2)
    figure = Figure(figsize=(1.5 * COLUMN_WIDTH, 4.3))
    axes = figure.subplots()
    if data.sizes.get("field"):
        x, y, z = data["field_position"].values.T
        cloud(axes, x[z < thickness], y[z < thickness], s=min(100 / box, 2), color="0.7")
    (x, y, z), mass = data["position"].values.T, data["mass"].values
    rows = np.flatnonzero(z < thickness)
    rows = rows[np.argsort(mass[rows])]
    area = (400 / box) * 8 * (mass[rows] / 1e14) ** (2 / 3)
    look: dict = {"cmap": "magma_r", "norm": LogNorm(_LIGHT, _HEAVY), "linewidths": 0}
    discs = axes.scatter(x[rows], y[rows], area, mass[rows], rasterized=True, **look)
    title = f"{len(rows):,} of {len(mass):,} halos, in a slab ${thickness:.3g}{MPC_UNIT}$ thick"
    axes.set(xlim=(0, box), ylim=(0, box), aspect="equal", title=title)
    axes.set(xlabel=f"$x$ {MPC}", ylabel=f"$y$ {MPC}")
    figure.colorbar(discs, label=r"$M$ [$h^{-1}\,M_\odot$]", extend="both")
    return figure
