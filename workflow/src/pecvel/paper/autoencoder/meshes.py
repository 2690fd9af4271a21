"""Stored examples as the arrays that every estimator reads, and their exact symmetries."""

from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Real
from pecvel.paper.distant.fields import TracerSums
from pecvel.paper.distant.filters import observed_meshes


def sums_of(examples: xr.Dataset, tracers: str) -> list[TracerSums]:
    """What these `tracers` show in each example."""
    chosen, grid = examples.sel(tracers=tracers), grid_of(examples)
    pairs = zip(chosen["count"].values, chosen["momentum"].values, strict=True)
    return [TracerSums(grid, *pair) for pair in pairs]


def inputs_of(examples: xr.Dataset, tracers: str) -> Real:
    """The velocity [km/s] and density that the paper's filters read: (example, x, y, z, 2)."""
    meshes = map(observed_meshes, sums_of(examples, tracers))
    return np.array([np.stack([v, n - n.mean()], axis=-1) for v, n in meshes], np.float32)


class Symmetry(NamedTuple):
    """A move that leaves the distant observer's statistics as they are.

    It may `swap` x and y, then mirrors the axes `flips`, and then shifts the box by whole cells.
    """

    swap: bool
    flips: tuple[int, ...]
    shift: tuple[int, ...]

    def __call__(self, meshes: Real) -> Real:
        """`meshes` (x, y, z, channel) after the move. The first channel is V_z."""
        swapped = meshes.swapaxes(0, 1) if self.swap else meshes
        return self._signed(np.roll(np.flip(swapped, self.flips), self.shift, (0, 1, 2)))

    def undo(self, meshes: Real) -> Real:
        """The inverse move."""
        flipped = np.flip(np.roll(meshes, np.negative(self.shift), (0, 1, 2)), self.flips)
        return self._signed(flipped.swapaxes(0, 1) if self.swap else flipped)

    def _signed(self, meshes: Real) -> Real:
        if 2 in self.flips:
            meshes[..., 0] *= -1
        return meshes


def symmetries(size: int, rng: np.random.Generator) -> list[Symmetry]:
    """All 16 turns and mirrors of a box of `size` cells a side, each with a random shift."""
    return [
        Symmetry(swap, tuple(np.flatnonzero(flips)), tuple(rng.integers(size, size=3)))
        for swap, *flips in product([False, True], repeat=4)
    ]
