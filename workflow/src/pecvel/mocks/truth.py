"""A snapshot's density and velocity on a mesh: what mocks are drawn from and scored against."""

from collections.abc import Callable

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter, map_coordinates

from pecvel.core.checks import Array
from pecvel.core.progress import track
from pecvel.core.storage import Chunks, described, labels
from pecvel.mesh.cloud import Slab
from pecvel.mesh.dataset import AXES, coordinates, grid_of
from pecvel.mesh.grid import Grid, Real, to_fourier
from pecvel.mesh.spectra import Shells

_LINEAR_SCALES = 0.1
"""The bias is measured up to this wavenumber [h/Mpc]."""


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


def tracer_weights(truth: xr.Dataset, exponent: float, smoothing: float) -> Real:
    """(1 + δ)^`exponent` on the mesh, for δ smoothed by `smoothing` [Mpc/h]; 1 per unit mass."""
    density = truth["density"].values
    if exponent == 0:
        return np.ones_like(density)
    weight = np.maximum(grid_of(truth).smooth(density, smoothing), 1e-2) ** exponent
    return weight / np.mean(weight * density)


def tracer_bias(truth: xr.Dataset, weight: Real) -> float:
    """The linear bias of particles so weighted: cross spectrum over matter spectrum."""
    grid, density = grid_of(truth), truth["density"].values
    shells = Shells(grid, np.array([1e-6, max(_LINEAR_SCALES, 4 * np.pi / grid.box)]))
    matter, tracers = to_fourier(density), to_fourier(density * weight)
    tracers /= tracers[0, 0, 0].real
    return float(shells.cross_power(tracers, matter)[0] / shells.cross_power(matter, matter)[0])


def galaxy_density(truth: xr.Dataset, mock: xr.Dataset) -> Callable[[Array], Array]:
    """n/n̄ from which a `mock` was drawn, at points (n, 3) relative to its observer."""
    bias = mock["true_bias"].attrs
    weight = tracer_weights(truth, bias.get("exponent", 0), bias.get("smoothing", 0))
    mesh, observer = weight * truth["density"].values, mock["true_observer"].values
    spacing = grid_of(truth).spacing
    return lambda points: map_coordinates(
        mesh, (points + observer).T / spacing, order=1, mode="grid-wrap"
    )


class Neighbourhood:
    """The nodes of a periodic mesh within `half_width` of `observer` [Mpc/h] on each axis."""

    def __init__(self, grid: Grid, observer: Array, half_width: float) -> None:
        self.spacing = grid.spacing
        reach = int(np.ceil(half_width / grid.spacing)) + 1
        nodes = np.rint(observer / grid.spacing).astype(int)[:, None] + np.arange(-reach, reach + 1)
        self._cut = np.ix_(*nodes % grid.size)
        self.axes = nodes * grid.spacing - observer[:, None]

    def cut(self, mesh: Real) -> Real:
        """The values of a whole `mesh` on these nodes."""
        return mesh[self._cut]

    def indices(self, points: Array) -> Array:
        """The fractional indices, of shape (3, n), of `points` (n, 3) relative to the observer."""
        return (points - self.axes[:, 0]).T / self.spacing
