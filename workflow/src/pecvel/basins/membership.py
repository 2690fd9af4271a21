"""The probability that a place lies in each basin."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.basins.census import LEAVES, RARE
from pecvel.core.checks import Array
from pecvel.core.storage import described
from pecvel.cosmology.frames import axes_rotation


def at_nodes(cube: xr.DataArray, axes: str, points: Array) -> NDArray:
    """A `cube` (..., x, y, z) on those `axes`, at the node nearest to each Galactic point [Mpc/h].

    A point that lies beyond the cube, or is NaN, is put on a face, which is outside the data.
    """
    x = cube["x"].values
    cells = np.nan_to_num((points @ axes_rotation(axes).T - x[0]) / (x[1] - x[0]))
    return cube.values[..., *np.rint(np.clip(cells, 0, len(x) - 1)).astype(int).T]


def shares(fates: NDArray[np.int8], listed: int) -> NDArray[np.float32]:
    """The share (place, fate) of `fates` (realisation, place) that are each of `fate_numbers`."""
    found, rows = np.zeros((fates.shape[1], listed + 2), np.float32), np.arange(fates.shape[1])
    for own in fates:
        found[rows, own - RARE] += 1
    return found / np.float32(len(fates))


def fate_numbers(listed: int, kind: str) -> xr.Variable:
    """The coordinate of all that can become of a streamline, with `listed` ends of this `kind`."""
    meaning = f"number of the {kind}; {LEAVES} if the streamline leaves the data, {RARE} if rare"
    return described(f"{kind}_fate", np.arange(RARE, listed + 1), "1", meaning)


def likeliest(fates: NDArray[np.int8], listed: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The commonest of `fates` (realisation, place) at each place, and its probability."""
    found = shares(fates, listed)
    return (found.argmax(axis=1) + RARE).astype(np.int8), found.max(axis=1)


def probabilities(basins: xr.Dataset, points: Array, kind: str) -> xr.DataArray:
    """Of each fate of the streamlines from Galactic `points` (place, 3) [Mpc/h]."""
    listed = basins.sizes[kind]
    found = shares(at_nodes(basins[f"{kind}_samples"], basins.attrs["axes"], points), listed)
    dims, meaning = ("place", f"{kind}_fate"), f"probability of being in each {kind}'s basin"
    return xr.DataArray(described(dims, found, "1", meaning), {dims[1]: fate_numbers(listed, kind)})
