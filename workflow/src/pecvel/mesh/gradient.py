"""The gradient of a slab at particles, without gradient meshes."""

from typing import Any

import numpy as np
from numpy import float32, uint64

from pecvel.core.jit import inline
from pecvel.mesh.cloud import Clouds, Layout, fetch_next, locate
from pecvel.mesh.grid import Real
from pecvel.mesh.lanes import (
    joined,
    lane,
    lanes,
    load,
    load_eight,
    load_two,
    picked,
    prefetch,
    prefetch_far,
)


@inline
def _mix(low: Any, high: Any, t: Any) -> Any:
    return low + t * (high - low)


@inline
def _faces(mesh: Real, at: np.uint64, x: np.uint64, y: np.uint64, steps: int) -> Any:
    """A cell's four nodes in y and z, so many `steps` along x; then those in x and z, along y."""
    a, b = at + uint64(steps) * x, at + uint64(steps) * y
    across_x = joined(load_two(mesh, a), load_two(mesh, a + y))
    return joined(across_x, joined(load_two(mesh, b), load_two(mesh, b + x)))


@inline
def _along_x_and_y(mesh: Real, at: np.uint64, x: np.uint64, y: np.uint64, t: Any) -> Any:
    """Four terms of twelve times the x derivative, and four of the y derivative."""
    a, b, c = _faces(mesh, at, x, y, -2), _faces(mesh, at, x, y, -1), _faces(mesh, at, x, y, 0)
    d, e, f = _faces(mesh, at, x, y, 1), _faces(mesh, at, x, y, 2), _faces(mesh, at, x, y, 3)
    low, high = float32(8) * (d - b) - (e - a), float32(8) * (e - c) - (f - b)
    slope = _mix(low, high, picked(t, (0, 0, 0, 0, 1, 1, 1, 1)))
    side = _shares(lanes(0, 0, 1, 1), picked(t, (1, 1, 1, 1, 0, 0, 0, 0)))
    return slope * (side * _shares(lanes(0, 1, 0, 1), picked(t, (2, 2, 2, 2, 2, 2, 2, 2))))


@inline
def _shares(upper: Any, t: Any) -> Any:
    """In both halves of the lanes: `t` where `upper` is 1, and 1 − `t` where it is 0."""
    lower = lanes(1, 1, 1, 1) - upper
    return _mix(joined(lower, lower), joined(upper, upper), t)


@inline
def _along_z(mesh: Real, at: np.uint64, x: np.uint64, y: np.uint64, t: Any) -> Any:
    """Six terms of twelve times the z derivative, and two zeros."""
    back, tx, ty = at - uint64(2), lane(t, 0), lane(t, 1)
    near = _mix(load_eight(mesh, back), load_eight(mesh, back + y), ty)
    far = _mix(load_eight(mesh, back + x), load_eight(mesh, back + x + y), ty)
    low = joined(lanes(1, -8, 0, 8), lanes(-1, 0, 0, 0))
    high = joined(lanes(0, 1, -8, 0), lanes(8, -1, 0, 0))
    return _mix(near, far, tx) * _mix(low, high, lane(t, 2))


@inline
def _fetch_mesh(mesh: Real, layout: Layout, at: np.uint64, p: int) -> None:
    """Ask for the tile's next layer, and in turn for the four sides of the next tile."""
    x, y = layout.plane, layout.row
    prefetch(mesh, at + layout.next_layer + uint64(3) * x + y)
    if p & 1:
        stride = y if p & 2 else x
        prefetch_far(mesh, at + layout.next_tile + uint64(3) * stride)
        prefetch_far(mesh, at + layout.next_tile - uint64(2) * stride)


@inline
def gradients(
    mesh: Real, layout: Layout, coordinates: Real, clouds: Clouds, out: Real, companion: Real
) -> None:
    """Set `out` to the four-point gradient [per Mpc/h] at a `block_of` positions, laid out alike.

    `mesh` is a flat slab with filled ghosts. The result equals a cloud-in-cell gather from three
    gradient meshes. Meanwhile, the blocks after `coordinates` and `companion` are fetched.
    """
    _, past, corner = clouds
    x, y, scale = layout.plane, layout.row, layout.scale / float32(12)
    for p in range(locate(coordinates, layout, clouds)):
        fetch_next(coordinates, p)
        fetch_next(companion, p)
        at, row = corner[p], uint64(3 * p)
        _fetch_mesh(mesh, layout, at, p)
        t = load(past, row)
        terms = joined(_along_x_and_y(mesh, at, x, y, t), _along_z(mesh, at, x, y, t))
        pairs = picked(terms, (0, 1, 4, 5, 8, 9, 12, 13)) + picked(
            terms, (2, 3, 6, 7, 10, 11, 14, 15)
        )
        sums = scale * (picked(pairs, (0, 2, 4, 6)) + picked(pairs, (1, 3, 5, 7)))
        out[row], out[row + uint64(1)] = lane(sums, 0), lane(sums, 1)
        out[row + uint64(2)] = lane(sums, 2) + lane(sums, 3)
