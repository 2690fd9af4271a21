"""Cloud-in-cell deposit and gather on a slab of a periodic mesh.

A slab carries ghost layers on all six faces, so the kernels never wrap an index.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from pecvel.jit import inline, kernel
from pecvel.mesh.grid import Grid, Real
from pecvel.mesh.lanes import lane, load

BELOW, ABOVE = 2, 3
"""Ghost layers: a cloud reaches one node up, and the gradient two more either way."""


class Layout(NamedTuple):
    """What a kernel needs to find a position in a flattened slab."""

    size: np.uint64
    offset: np.float32
    scale: np.float32
    first_plane: np.uint64
    row: np.uint64
    plane: np.uint64


def layout_of(grid: Grid, first_plane: int = 0) -> Layout:
    """The layout of a slab of `grid` that starts at `first_plane`."""
    side = grid.size + BELOW + ABOVE
    offset, scale = float32(grid.shift * grid.spacing), float32(1 / grid.spacing)
    return Layout(
        uint64(grid.size), offset, scale, uint64(first_plane), uint64(side), uint64(side**2)
    )


class Slab:
    """Some x planes of a float32 mesh (all of them by default), initially zero."""

    def __init__(self, grid: Grid, planes: range | None = None) -> None:
        planes = range(grid.size) if planes is None else planes
        self.grid = grid
        self.layout = layout_of(grid, planes.start)
        side = int(self.layout.row)
        self.padded = np.zeros((len(planes) + BELOW + ABOVE, side, side), float32)
        self.flat = self.padded.reshape(-1)
        self.own = self.padded[BELOW:-ABOVE]

    def deposit(self, position: Real, weight: Real | None = None) -> None:
        """Add particles at `position` (n, 3) [Mpc/h], whose cells lie in this slab's planes."""
        _deposit(self.flat, self.layout, position, weight)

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


@inline
def locate(x: np.float32, layout: Layout) -> tuple[np.uint64, np.float32]:
    """The node at or below coordinate `x`, wrapped into the box, and the distance past it."""
    # A sum before a product cannot be fused, so every kernel finds the same node.
    cells = (x + layout.offset) * layout.scale
    below = np.floor(cells)
    node = np.int64(below)
    if uint64(node) >= layout.size:
        node %= np.int64(layout.size)
    return uint64(node), cells - below


@inline
def _cloud(position: Real, p: int, layout: Layout) -> tuple[np.uint64, Any, Any, Any]:
    """The flat index of particle p's lowest node, and its distances past it."""
    i, tx = locate(position[p, 0], layout)
    j, ty = locate(position[p, 1], layout)
    k, tz = locate(position[p, 2], layout)
    ghosts = uint64(BELOW) * (layout.plane + layout.row + uint64(1))
    return (i - layout.first_plane) * layout.plane + j * layout.row + k + ghosts, tx, ty, tz


@inline
def _add_pair(mesh: Real, at: np.uint64, mass: np.float32, t: np.float32) -> None:
    upper = mass * t
    mesh[at] += mass - upper
    mesh[at + uint64(1)] += upper


@kernel
def _deposit(mesh: Real, layout: Layout, position: Real, weight: NDArray[Any] | None) -> None:
    for p in range(len(position)):
        at, tx, ty, tz = _cloud(position, p, layout)
        mass = float32(1) if weight is None else float32(weight[p])
        right = mass * tx
        left = mass - right
        _add_pair(mesh, at, left - left * ty, tz)
        _add_pair(mesh, at + layout.row, left * ty, tz)
        _add_pair(mesh, at + layout.plane, right - right * ty, tz)
        _add_pair(mesh, at + layout.plane + layout.row, right * ty, tz)


@inline
def _mix(low: Any, high: Any, t: np.float32) -> Any:
    return low + t * (high - low)


@inline
def _difference(a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, t: np.float32) -> Any:
    """Twelve times the four-point derivative of six samples, a share `t` of the way from c to d."""
    return _mix(float32(8) * (d - b) - (e - a), float32(8) * (e - c) - (f - b), t)


@inline
def _between(mesh: Real, at: np.uint64, stride: np.uint64, t: np.float32) -> Any:
    """Four nodes along z, interpolated toward their neighbours one `stride` away."""
    return _mix(load(mesh, at), load(mesh, at + stride), t)


@inline
def _across(mesh: Real, at: Any, w: Any, tw: Any, u: Any, tu: Any, tz: Any) -> np.float32:
    """`_difference` along stride w, interpolated along stride u and along z."""
    slope = _difference(
        _between(mesh, at - w - w, u, tu),
        _between(mesh, at - w, u, tu),
        _between(mesh, at, u, tu),
        _between(mesh, at + w, u, tu),
        _between(mesh, at + w + w, u, tu),
        _between(mesh, at + w + w + w, u, tu),
        tw,
    )
    return _mix(lane(slope, 0), lane(slope, 1), tz)


@inline
def gradient_at(mesh: Real, layout: Layout, position: Real, p: int) -> tuple[Any, Any, Any]:
    """The four-point gradient [per Mpc/h] of a flat slab with filled ghosts, at particle p.

    It equals a cloud-in-cell gather from three gradient meshes, which are never stored.
    """
    at, tx, ty, tz = _cloud(position, p, layout)
    x, y, back = layout.plane, layout.row, at - uint64(2)
    low = _mix(_between(mesh, back, y, ty), _between(mesh, back + x, y, ty), tx)
    high = _mix(_between(mesh, at, y, ty), _between(mesh, at + x, y, ty), tx)
    along_z = _difference(
        lane(low, 0), lane(low, 1), lane(high, 0), lane(high, 1), lane(high, 2), lane(high, 3), tz
    )
    scale = layout.scale / float32(12)
    return (
        scale * _across(mesh, at, x, tx, y, ty, tz),
        scale * _across(mesh, at, y, ty, x, tx, tz),
        scale * along_z,
    )
