"""A halo's centre, motion and size, from its particles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pecvel.core.checks import Array, Index
from pecvel.core.jit import kernel
from pecvel.mesh.grid import Real
from pecvel.simulation.particles import Columns
from pecvel.simulation.schema import wrapped


def measure(particles: Columns, rows: Index, halo: NDArray[np.int32], box: float) -> Columns:
    """The columns of `halos.nc`, but for the mass, if `rows` belong to the halos `halo`, from 0.

    Sums run in order of particle id, so that their rounding does not depend on the order of rows.
    """
    position, velocity, ids = particles["position"], particles["velocity"], particles["id"]
    order, count = np.argsort(ids[rows]), np.bincount(halo)
    first, sums = _sums(position, velocity, rows, halo, order, len(count), box)
    (shift, drift), squares = np.split(sums[:, :6] / count[:, None], 2, axis=1), sums[:, 6:]
    return {
        "id": ids[first],
        "position": wrapped(position[first] + shift, box),
        "velocity": (velocity[first] + drift).astype(np.float32),
        "particles": count,
        "radius": _spread(squares[:, 0] / count, shift).astype(np.float32),
        "dispersion": (_spread(squares[:, 1] / count, drift) / 3**0.5).astype(np.float32),
    }


def _spread(mean_square: Array, mean: Array) -> Array:
    return np.sqrt(np.maximum(mean_square - np.sum(mean**2, axis=1), 0))


@kernel
def _sums(
    position: Real,
    velocity: Real,
    rows: Index,
    halo: NDArray[np.int32],
    order: Index,
    halos: int,
    box: float,
) -> tuple[NDArray[Any], Array]:
    """Each halo's first row, and sums of Δx, Δv, Δx² and Δv² from that particle."""
    first, sums = np.full(halos, -1, np.int64), np.zeros((halos, 8))
    for at in order:
        row, own = rows[at], halo[at]
        if first[own] < 0:
            first[own] = row
        for axis in range(3):
            dx = np.float64(position[row, axis]) - position[first[own], axis]
            dx -= box * np.rint(dx / box)
            dv = np.float64(velocity[row, axis]) - velocity[first[own], axis]
            sums[own, axis] += dx
            sums[own, 3 + axis] += dv
            sums[own, 6] += dx * dx
            sums[own, 7] += dv * dv
    return first, sums
