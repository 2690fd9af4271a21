"""Cloud-in-cell deposit on a slab of a periodic mesh.

A slab carries ghost layers on all six faces, so the kernels never wrap an index. They take
particles in blocks: finding the cells of a whole block first is a loop that LLVM vectorises, and it
tells the scattered loop that follows which memory to ask for in advance.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from pecvel.core.jit import inline, kernel
from pecvel.mesh.grid import Grid, Real
from pecvel.mesh.lanes import prefetch, prefetch_far

BELOW, ABOVE = 2, 3
"""Ghost layers: a cloud reaches one node up, and the gradient two more either way."""
BLOCK = 256
"""Particles located at once."""
AHEAD = 16
"""How many particles in advance the mesh is fetched."""
TILE = 16
"""A simulation's particles are stored in cubes of the lattice with so many a side."""


class Layout(NamedTuple):
    """What a kernel needs to find a position in a flattened slab."""

    size: np.uint64
    offset: np.float32
    scale: np.float32
    first_plane: np.uint64
    row: np.uint64
    plane: np.uint64
    next_layer: np.uint64
    """From a particle's cell to that of its likely successor in the next layer of its tile."""
    next_tile: np.uint64
    """Likewise in the next tile, and a little beyond."""


def layout_of(grid: Grid, first_plane: int = 0, lattice: int = 0) -> Layout:
    """The layout of a slab of `grid` that starts at `first_plane`.

    For particles that come in tiles, `lattice` is their spacing in cells. It affects only speed.
    """
    side = grid.size + BELOW + ABOVE
    offset, scale = float32(grid.shift * grid.spacing), float32(1 / grid.spacing)
    steps = first_plane, side, side**2, lattice * side**2, lattice * (TILE + 4)
    return Layout(uint64(grid.size), offset, scale, *map(uint64, steps))


class Slab:
    """Some x planes of a float32 mesh (all of them by default), initially zero."""

    def __init__(self, grid: Grid, planes: range | None = None, lattice: int = 0) -> None:
        planes = range(grid.size) if planes is None else planes
        self.grid = grid
        self.layout = layout_of(grid, planes.start, lattice)
        side = int(self.layout.row)
        self.padded = np.zeros((len(planes) + BELOW + ABOVE, side, side), float32)
        self.flat = self.padded.reshape(-1)
        self.own = self.padded[BELOW:-ABOVE]

    def deposit(self, position: Real, weight: Real | None = None) -> None:
        """Add particles at `position` (n, 3) [Mpc/h], whose cells lie in this slab's planes."""
        if position.shape[1:] != (3,) or not (weight is None or weight.shape == (len(position),)):
            raise ValueError("a deposit needs positions of shape (n, 3), and weights of shape (n,)")
        masses = np.ascontiguousarray(() if weight is None else weight, float32)
        _deposit(self.flat, self.layout, np.ascontiguousarray(position, float32), masses)

    def total(self) -> Real:
        """All that was deposited on a whole mesh, shape (size,) * 3. The slab is left as it is."""
        reached = self.padded[BELOW : 1 - ABOVE, BELOW : 1 - ABOVE, BELOW : 1 - ABOVE].copy()
        for axis in range(3):
            faces = np.moveaxis(reached, axis, 0)
            faces[0] += faces[-1]
        return reached[:-1, :-1, :-1]


def interior(plane: Real) -> Real:
    """A padded plane without its ghosts."""
    return plane[BELOW:-ABOVE, BELOW:-ABOVE]


def fold_ghosts(plane: Real) -> None:
    """Add what was deposited beyond the y and z edges of a padded plane to the opposite edges."""
    for lines in (plane, plane.T):
        lines[BELOW] += lines[-ABOVE]


def fill_ghosts(plane: Real) -> None:
    """Continue a padded plane periodically in y and z."""
    for lines in (plane, plane.T):
        lines[:BELOW] = lines[-ABOVE - BELOW : -ABOVE]
        lines[-ABOVE:] = lines[BELOW : BELOW + ABOVE]


class Clouds(NamedTuple):
    """A block of particles: for each coordinate, the `node` at or below it and the distance `past`
    that, and for each particle the flat index of its lowest `corner`."""

    node: NDArray[np.uint32]
    past: Real
    corner: NDArray[np.uint64]


@inline
def empty_clouds() -> Clouds:
    """Room for `locate`. Corners can be read `AHEAD` of the last particle, and `past` one more."""
    return Clouds(
        np.empty(3 * BLOCK, np.uint32),
        np.zeros(3 * BLOCK + 1, float32),
        np.zeros(BLOCK + AHEAD, uint64),
    )


@inline
def block_of(vectors: Real, start: int) -> Real:
    """Up to `BLOCK` rows of a contiguous (n, 3) array from row `start`, flat."""
    return vectors.reshape(-1)[3 * start : 3 * (start + BLOCK)]


@inline
def fetch_next(block: Real, p: int) -> None:
    """Ask for row p of the block after this one. Spread over a loop, that costs no waiting."""
    if p & 3 == 0:
        prefetch(block, uint64(3 * (BLOCK + p)))


@kernel
def locate(coordinates: Real, layout: Layout, clouds: Clouds) -> int:
    """Fill `clouds` for a `block_of` positions, wrapped into the box, and return their number."""
    node, past, corner = clouds
    size = float32(layout.size)
    for at in range(len(coordinates)):
        # A sum before a product cannot be fused, so migration and deposit find the same node.
        cells = (coordinates[at] + layout.offset) * layout.scale
        below = np.floor(cells)
        past[at] = cells - below
        below -= size * np.floor((below + float32(0.5)) * (float32(1) / size))
        # No index is checked later, so even a NaN must give a node.
        node[at] = np.int32(below if (below >= 0) & (below < size) else float32(0))
    ghosts = uint64(BELOW) * (layout.plane + layout.row + uint64(1))
    origin = ghosts - layout.first_plane * layout.plane
    count = len(coordinates) // 3
    for p in range(count):
        i, j, k = node[3 * p], node[3 * p + 1], node[3 * p + 2]
        corner[p] = origin + i * layout.plane + j * layout.row + k
    return count


@inline
def _add_pair(mesh: Real, at: np.uint64, mass: np.float32, t: np.float32) -> None:
    upper = mass * t
    mesh[at] += mass - upper
    mesh[at + uint64(1)] += upper


@kernel
def _deposit(mesh: Real, layout: Layout, position: Real, weight: Real) -> None:
    """An empty `weight` means unit masses."""
    clouds, x, y = empty_clouds(), layout.plane, layout.row
    _, past, corner = clouds
    for start in range(0, len(position), BLOCK):
        block, masses = block_of(position, start), weight[start : start + BLOCK]
        for p in range(locate(block, layout, clouds)):
            fetch_next(block, p)
            soon = corner[p + AHEAD]
            for line in (soon, soon + y, soon + x, soon + x + y):
                prefetch(mesh, line)
            at, tx, ty, tz = corner[p], past[3 * p], past[3 * p + 1], past[3 * p + 2]
            prefetch(mesh, at + layout.next_layer + x + y)
            prefetch_far(mesh, at + layout.next_tile + (x + y if p & 1 else uint64(0)))
            mass = masses[p] if len(weight) else float32(1)
            right = mass * tx
            left = mass - right
            _add_pair(mesh, at, left - left * ty, tz)
            _add_pair(mesh, at + y, left * ty, tz)
            _add_pair(mesh, at + x, right - right * ty, tz)
            _add_pair(mesh, at + x + y, right * ty, tz)
