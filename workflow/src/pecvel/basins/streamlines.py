"""Where the streamline from each node of a cube ends."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid

from pecvel.core.checks import Array, Index, Mask
from pecvel.core.jit import inline, kernel
from pecvel.mesh.grid import Real

_UNKNOWN, _LEFT = -2, -1
_LONGEST, _SHORTEST = 0.5, 0.01
"""Steps, in cells. A streamline that needs a shorter one has arrived."""
_MOST_STEPS = 20_000
_SAME = 1.0
"""Streamlines that end within this many cells share an attractor."""

Vector = tuple[float, float, float]


class Watershed(NamedTuple):
    """The `ends` (end, 3) of a flow's streamlines, in cells from the first node, and which one
    each node's reaches: its row, or −1 if it leaves the region."""

    ends: Array
    end_of: NDArray[np.int32]

    def sizes(self) -> Index:
        """The number of nodes in each basin."""
        return np.bincount(self.end_of.ravel() + 1, minlength=len(self.ends) + 1)[1:]


def watershed(velocity: Real, region: Mask) -> Watershed:
    """Of the streamlines of a `velocity` (3, n, n, n) that start in a `region` of its nodes."""
    inside = np.pad(region[1:-1, 1:-1, 1:-1], 1)
    nodes = np.flatnonzero(inside)
    # Downstream first, so that most streamlines soon meet a cell whose fate is known.
    order = nodes[np.argsort(-_potential(velocity).ravel()[nodes])]
    end_of = np.where(inside, _UNKNOWN, _LEFT).astype(np.int32)
    flow = np.ascontiguousarray(np.moveaxis(velocity, 0, -1), np.float32)
    return Watershed(_follow(flow, inside, order, end_of), end_of)


def _potential(velocity: Real) -> Real:
    """The integral of the flow from the first node along x, then y and then z."""
    paths = velocity[0, :, :1, :1], velocity[1, :, :, :1], velocity[2]
    x, y, z = (cumulative_trapezoid(v, axis=axis, initial=0) for axis, v in enumerate(paths))
    return x + y + z


@inline
def _heading(flow: Real, x: float, y: float, z: float) -> Vector:
    """The unit vector along the flow, which is interpolated linearly."""
    i, j, k, u, v, w = int(x), int(y), int(z), 0.0, 0.0, 0.0
    for a in range(2):
        for b in range(2):
            for c in range(2):
                weight = abs((i + 1 - a - x) * (j + 1 - b - y) * (k + 1 - c - z))
                u += weight * flow[i + a, j + b, k + c, 0]
                v += weight * flow[i + a, j + b, k + c, 1]
                w += weight * flow[i + a, j + b, k + c, 2]
    speed = np.sqrt(u * u + v * v + w * w) + 1e-30
    return u / speed, v / speed, w / speed


@inline
def _fate_of_cell(end_of: NDArray[np.int32], x: float, y: float, z: float) -> int:
    """The end that all eight corners of a point's cell share, if there is one."""
    i, j, k = int(x), int(y), int(z)
    for corner in range(1, 8):
        if end_of[i + corner // 4, j + corner // 2 % 2, k + corner % 2] != end_of[i, j, k]:
            return _UNKNOWN
    return end_of[i, j, k]


@inline
def _trace(
    flow: Real, inside: Mask, end_of: NDArray[np.int32], start: Vector
) -> tuple[int, Vector]:
    """Follow one streamline by the midpoint rule, until its fate is known or it stands still."""
    (x, y, z), step = start, _LONGEST
    for _ in range(_MOST_STEPS):
        if not inside[int(x + 0.5), int(y + 0.5), int(z + 0.5)]:
            return _LEFT, (x, y, z)
        fate = _fate_of_cell(end_of, x, y, z)
        if fate != _UNKNOWN:
            return fate, (x, y, z)
        u, v, w = _heading(flow, x, y, z)
        p, q, r = _heading(flow, x + step / 2 * u, y + step / 2 * v, z + step / 2 * w)
        if u * p + v * q + w * r > 0.9:
            x, y, z, step = x + step * p, y + step * q, z + step * r, min(1.5 * step, _LONGEST)
        elif step > _SHORTEST:
            step /= 2
        else:
            break
    return _UNKNOWN, (x, y, z)


@kernel
def _follow(flow: Real, inside: Mask, order: Index, end_of: NDArray[np.int32]) -> Array:
    """Fill `end_of` at the flat indices `order`, and return the ends."""
    side, ends, count = len(flow), np.empty((len(order), 3)), 0
    for node in order:
        i, j, k = node // side**2, node // side % side, node % side
        # Off the node, or a symmetric flow would lead it along a ridge to a saddle.
        fate, (x, y, z) = _trace(flow, inside, end_of, (i + 0.011, j + 0.007, k + 0.013))
        if fate == _UNKNOWN:
            fate, ends[count] = 0, (x, y, z)
            while np.sum((ends[fate] - ends[count]) ** 2) > _SAME**2:
                fate += 1
            count += fate == count
        end_of[i, j, k] = fate
    return ends[:count].copy()
