"""Linear observation operators: from the potential on the prior's meshes to data, and back."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pecvel.core.checks import Array, finite
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.fields.wiener.prior import Prior
from pecvel.mesh.grid import Real
from pecvel.mesh.spline import Rays, read_rays, spread_rays


class Operator(Protocol):
    """Anything linear in the field. `meshes` are as `Prior.assemble` returns them."""

    def __len__(self) -> int:
        """The number of rows."""

    def read(self, meshes: Sequence[Real]) -> Array:
        """The value of each row."""

    def spread(self, weights: Array, meshes: Sequence[Real]) -> None:
        """Add the adjoint of `read`, applied to `weights`, to `meshes`."""


class Sightlines:
    """Rows that sum `velocity`·V [km/s] + `density`·δ over nodes along lines of sight.

    Row i looks along the unit vector `direction[i]`, and has the nodes `start[i]` to
    `start[i + 1]`, at `radius` [Mpc/h]; by default one each. V is the velocity along `axis[i]`,
    by default the line of sight.
    """

    def __init__(
        self,
        prior: Prior,
        direction: Array,
        radius: ArrayLike,
        *,
        velocity: ArrayLike = 0.0,
        density: ArrayLike = 0.0,
        start: NDArray[np.int64] | None = None,
        axis: ArrayLike | None = None,
    ) -> None:
        def per_node(values: ArrayLike) -> Real:
            return np.full(np.shape(radius), values, np.float32)

        unit = np.ascontiguousarray(finite("direction", direction), np.float32)
        start = np.arange(len(unit) + 1) if start is None else start
        # The kernels check no index, so everything that could lead them astray is checked here.
        if unit.shape != (len(start) - 1, 3) or np.shape(radius) != (start[-1],):
            raise InputError("each line of sight needs one direction, and each node one radius")
        if np.abs(unit).max(initial=0) > 1.001 or start[0] or np.any(np.diff(start) < 0):
            raise InputError("directions must be unit vectors, and `start` must rise from 0")
        self._levels = prior.levels
        if not np.all(np.abs(per_node(radius)) < self._levels[-1].far):
            raise InputError(
                f"a point lies beyond the prior's depth, {self._levels[-1].far:g} Mpc/h"
            )
        along = unit if axis is None else np.full(unit.shape, axis, np.float32)
        curvature = per_node(density) / np.float32(-HUBBLE * prior.growth_rate)
        self.rays = Rays(unit, along, start, per_node(radius), per_node(velocity), curvature)

    def __len__(self) -> int:
        return len(self.rays.direction)

    def read(self, meshes: Sequence[Real]) -> Array:
        """See `Operator`."""
        rows = np.zeros(len(self))
        for level, mesh in zip(self._levels, meshes, strict=True):
            read_rays(mesh, level.grid.spacing, self.rays, level.near, level.far, rows)
        return rows

    def spread(self, weights: Array, meshes: Sequence[Real]) -> None:
        """See `Operator`."""
        for level, mesh in zip(self._levels, meshes, strict=True):
            spread_rays(mesh, level.grid.spacing, self.rays, level.near, level.far, weights)


class Mixed:
    """Rows that are a dense or sparse `matrix` times those of another operator."""

    def __init__(self, matrix: Array, inner: Operator) -> None:
        self.matrix, self.inner = matrix, inner

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def read(self, meshes: Sequence[Real]) -> Array:
        """See `Operator`."""
        return self.matrix @ self.inner.read(meshes)

    def spread(self, weights: Array, meshes: Sequence[Real]) -> None:
        """See `Operator`."""
        self.inner.spread(self.matrix.T @ weights, meshes)


class Stacked:
    """The rows of several operators, one after another."""

    def __init__(self, *parts: Operator) -> None:
        self.parts = parts
        self._ends = np.cumsum([len(part) for part in parts])

    def __len__(self) -> int:
        return int(self._ends[-1])

    def read(self, meshes: Sequence[Real]) -> Array:
        """See `Operator`."""
        return np.concatenate([part.read(meshes) for part in self.parts])

    def spread(self, weights: Array, meshes: Sequence[Real]) -> None:
        """See `Operator`."""
        for part, share in zip(self.parts, np.split(weights, self._ends[:-1]), strict=True):
            part.spread(share, meshes)
