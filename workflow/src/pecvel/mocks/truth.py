"""A snapshot's density and velocity on a mesh: what mocks are drawn from and scored against."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter

from pecvel.core.progress import track
from pecvel.core.storage import Chunks, described, labels
from pecvel.mesh.cloud import Slab
from pecvel.mesh.dataset import AXES, coordinates
from pecvel.mesh.grid import Grid, Real


def truth_of(snapshot: xr.Dataset, size: int) -> xr.Dataset:
    """`density` over its mean, and the mean `velocity` [km/s] of each cell, on `size`³ nodes."""
    grid = Grid(size, float(snapshot.attrs["box"]))
    count, momenta = Slab(grid), [Slab(grid) for _ in AXES]
    for chunk in track(Chunks(snapshot, ["position", "velocity"]), "true fields"):
        count.deposit(chunk["position"])
        for slab, speed in zip(momenta, chunk["velocity"].T, strict=True):
            slab.deposit(chunk["position"], speed)
    mass = count.total()
    velocity = np.stack([_cell_means(momenta.pop(0).total(), mass) for _ in AXES])
    coords = coordinates(grid)
    return xr.Dataset(
        {
            "density": described(AXES, mass / mass.mean(), "1", "density over the mean"),
            "velocity": described(("component", *AXES), velocity, "km/s", "mean velocity"),
        },
        coords | {"component": labels("component", AXES, "axis")},
        {"box": grid.box},
    )


def _cell_means(momentum: Real, mass: Real) -> Real:
    """An empty cell takes the mean of the cells around it."""
    empty = mass == 0
    if empty.any():
        momentum, mass = (
            np.where(empty, gaussian_filter(x, 1.5, mode="wrap"), x) for x in (momentum, mass)
        )
    return momentum / np.maximum(mass, 1e-20)
