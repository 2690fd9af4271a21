"""Cubic B-splines on a mesh centred on the origin: derivatives along rays, and their adjoint.

A potential is Σ c[i, j, k] β(x/h − i′) β(y/h − j′) β(z/h − k′), with i′ = i − size/2 and so on.
Its gradient and Laplacian are read from the same 64 coefficients, so one scalar mesh serves for
three velocities and a density. Nothing wraps: points must lie two cells inside the mesh.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray
from scipy.interpolate import BSpline
from scipy.sparse import csr_array

from pecvel.core.jit import inline, kernel
from pecvel.mesh.grid import Grid, Real
from pecvel.mesh.lanes import lane, lanes, load, store

_CUBIC = BSpline.basis_element(np.arange(-2, 3), extrapolate=False)
_WIDEST_SPARSE = 16
"""Entries in a row of a matrix beyond which BLAS is faster, though it multiplies the zeros too."""


class Rays(NamedTuple):
    """Row i is Σ slope·(axis[i]·∇Φ) + curvature·∇²Φ over its nodes, start[i] to start[i + 1].

    A node lies at radius·direction[i] [Mpc/h]. All arrays but `start` are float32.
    """

    direction: Real
    axis: Real
    start: NDArray[np.int64]
    radius: Real
    slope: Real
    curvature: Real


def centred_grid(size: int, spacing: float) -> Grid:
    """A mesh whose node size/2 is the origin."""
    return Grid(size, size * spacing, shift=size // 2)


def spline_window(grid: Grid) -> Real:
    """The transform of the B-spline, which is that of a cloud-in-cell kernel squared."""
    return grid.cloud_window() ** 2


def evaluation(grid: Grid, x: Real, derivative: int = 0) -> Real:
    """The matrix from coefficients along one axis to the spline, or a derivative, at `x`."""
    values = _CUBIC((x[:, None] - grid.nodes()) / grid.spacing, derivative)
    return (np.nan_to_num(values) / grid.spacing**derivative).astype(float32)


def refinement(coarse: Grid, fine: Grid) -> Real:
    """The matrix, along one axis, that gives exactly the same spline on a finer mesh."""
    ratio = round(coarse.spacing / fine.spacing)
    mask = np.polynomial.polynomial.polypow(np.ones(ratio), 4) / ratio**3
    offset = np.rint((fine.nodes()[:, None] - coarse.nodes()) / fine.spacing)
    return np.interp(offset, np.arange(mask.size) - mask.size // 2, mask, 0, 0).astype(float32)


def along_axes(cube: Real, x: Real, y: Real, z: Real) -> Real:
    """`cube` with one matrix applied along each axis."""
    trimmed = (_trimmed(matrix.tobytes(), matrix.dtype, len(matrix)) for matrix in (x, y, z))
    rows, columns, matrices = zip(*trimmed, strict=True)
    part = cube[*columns]
    # Only x needs no transposition, so it is taken where the array is largest.
    growing = rows[0].stop - rows[0].start > len(part)
    for axis in (2, 1, 0) if growing else (0, 1, 2):
        lines = np.moveaxis(part, axis, 0)
        mixed = matrices[axis] @ lines.reshape(len(lines), -1)
        part = np.moveaxis(mixed.reshape(-1, *lines.shape[1:]), 0, axis)
    if part.shape == (len(x), len(y), len(z)):
        return np.ascontiguousarray(part)
    whole = np.zeros((len(x), len(y), len(z)), part.dtype)
    whole[*rows] = part
    return whole


@lru_cache(32)
def _trimmed(content: bytes, dtype: np.dtype, count: int) -> tuple[slice, slice, Any]:
    """The rows and columns that a matrix uses, and that part; a solver asks in each iteration."""
    matrix = np.frombuffer(content, dtype).reshape(count, -1)
    rows, columns = _span(matrix.any(1)), _span(matrix.any(0))
    part = matrix[rows, columns]
    narrow = np.count_nonzero(part) <= _WIDEST_SPARSE * len(part)
    return rows, columns, csr_array(part) if narrow else part


def _span(used: Any) -> slice:
    return slice(used.argmax(), len(used) - used[::-1].argmax())


@inline
def _weights(cells: Any, slope: Any, curvature: Any) -> tuple[Any, Any, Any]:
    """The first of four nodes, the spline at them, and slope × β′ + curvature × β″."""
    below = np.floor(cells)
    t = cells - below
    cubic, square = lanes(-1 / 6, 1 / 2, -1 / 2, 1 / 6), lanes(1 / 2, -1, 1 / 2, 0)
    linear, constant = lanes(-1 / 2, 0, 1 / 2, 0), lanes(1 / 6, 2 / 3, 1 / 6, 0)
    two, three = float32(2), float32(3)
    value = constant + t * (linear + t * (square + t * cubic))
    first = linear + t * (two * square + three * t * cubic)
    second = two * (square + three * t * cubic)
    return uint64(np.int64(below) - 1), value, slope * first + curvature * second


@inline
def _stencil(rays: Rays, row: int, node: int, size: Any, scale: Any) -> tuple[Any, ...]:
    r, centre = rays.radius[node] * scale, float32(size // uint64(2))
    slope, curvature = rays.slope[node] * scale, rays.curvature[node] * scale * scale
    i, x, dx = _weights(centre + r * rays.direction[row, 0], slope * rays.axis[row, 0], curvature)
    j, y, dy = _weights(centre + r * rays.direction[row, 1], slope * rays.axis[row, 1], curvature)
    k, z, dz = _weights(centre + r * rays.direction[row, 2], slope * rays.axis[row, 2], curvature)
    return (i * size + j) * size + k, x, dx, y, dy, z, dz


@kernel
def read_rays(mesh: Real, spacing: float, rays: Rays, near: float, far: float, out: Real) -> None:
    """Add to each row of `out` its nodes with `near` ≤ |radius| < `far` [Mpc/h]."""
    size, scale, flat = uint64(len(mesh)), float32(1 / spacing), mesh.reshape(-1)
    for row in range(len(out)):
        total = lanes(0, 0, 0, 0)
        for node in range(rays.start[row], rays.start[row + 1]):
            if not near <= abs(rays.radius[node]) < far:
                continue
            at, x, dx, y, dy, z, dz = _stencil(rays, row, node, size, scale)
            for a in range(4):
                plain = varied = lanes(0, 0, 0, 0)
                for b in range(4):
                    line = load(flat, at + (uint64(a) * size + uint64(b)) * size)
                    plain = plain + lane(y, b) * line
                    varied = varied + lane(dy, b) * line
                total = total + plain * (lane(x, a) * dz + lane(dx, a) * z)
                total = total + varied * (lane(x, a) * z)
        out[row] += lane(total, 0) + lane(total, 1) + lane(total, 2) + lane(total, 3)


@kernel
def spread_rays(mesh: Real, spacing: float, rays: Rays, near: float, far: float, by: Real) -> None:
    """The adjoint of `read_rays`: add to `mesh` each row's stencils, times its entry of `by`."""
    size, scale, flat = uint64(len(mesh)), float32(1 / spacing), mesh.reshape(-1)
    for row in range(len(by)):
        weight = float32(by[row])
        for node in range(rays.start[row], rays.start[row + 1]):
            if not near <= abs(rays.radius[node]) < far:
                continue
            at, x, dx, y, dy, z, dz = _stencil(rays, row, node, size, scale)
            z, dz = weight * z, weight * dz
            for a in range(4):
                plain, varied = lane(x, a) * dz + lane(dx, a) * z, lane(x, a) * z
                for b in range(4):
                    line = at + (uint64(a) * size + uint64(b)) * size
                    store(flat, line, load(flat, line) + lane(y, b) * plain + lane(dy, b) * varied)
