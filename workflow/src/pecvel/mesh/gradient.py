"""The gradient of a slab at particles, without gradient meshes."""

from typing import Any

import numpy as np
from numpy import float32, uint64

from pecvel.core.jit import inline
from pecvel.mesh.cloud import AHEAD, Clouds, Layout, fetch_next, locate
from pecvel.mesh.grid import Real
from pecvel.mesh.lanes import lane, load, prefetch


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
        soon = corner[p + AHEAD]
        prefetch(mesh, soon + x + x + x)
        prefetch(mesh, soon + y + y + y)
        at, tx, ty, tz = corner[p], past[3 * p], past[3 * p + 1], past[3 * p + 2]
        back = at - uint64(2)
        low = _mix(_between(mesh, back, y, ty), _between(mesh, back + x, y, ty), tx)
        high = _mix(_between(mesh, at, y, ty), _between(mesh, at + x, y, ty), tx)
        a, b = lane(low, 0), lane(low, 1)
        c, d, e, f = lane(high, 0), lane(high, 1), lane(high, 2), lane(high, 3)
        out[3 * p] = scale * _across(mesh, at, x, tx, y, ty, tz)
        out[3 * p + 1] = scale * _across(mesh, at, y, ty, x, tx, tz)
        out[3 * p + 2] = scale * _difference(a, b, c, d, e, f, tz)
