"""Sending particles to the rank that owns their mesh plane."""

import math
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from pecvel.core.jit import kernel
from pecvel.mesh.cloud import BLOCK, Layout, block_of, empty_clouds, layout_of, locate
from pecvel.mesh.grid import Real
from pecvel.simulation.particles import Particles
from pecvel.simulation.slabs import Slabs


def migrate(particles: Particles, slabs: Slabs, start: int = 0) -> None:
    """Exchange the particles, of rows `start` onward, that lie outside their rank's slab.

    Arrivals take the rows of those that left, so the rest are neither copied nor reordered.
    """
    comm, count = slabs.comm, len(particles)
    if comm.size == 1:
        return
    position = particles["position"][start:]
    holes, owners = _strays(position, layout_of(slabs.grid), slabs.owner, comm.rank)
    holes += start
    leaving = holes[np.argsort(owners, kind="stable")]
    sent = np.bincount(owners, minlength=comm.size)
    received = np.empty_like(sent)
    comm.Alltoall(sent, received)

    new_count = count + int(received.sum()) - len(holes)
    particles.resize(max(count, new_count))
    vacant = np.concatenate([holes[holes < new_count], np.arange(count, new_count)])
    stranded = np.setdiff1d(np.arange(new_count, count), holes[holes >= new_count])
    for column in particles.columns().values():
        # Whole rows as single items: NumPy then moves each with one copy.
        rows = column.reshape(-1).view((np.void, column.itemsize * math.prod(column.shape[1:])))
        arrivals = _exchange(comm, rows[leaving], sent, received)
        rows[vacant[: len(arrivals)]] = arrivals
        rows[vacant[len(arrivals) :]] = rows[stranded]
    particles.resize(new_count)


def _exchange(
    comm: MPI.Intracomm, rows: NDArray[Any], sent: NDArray[Any], received: NDArray[Any]
) -> NDArray[Any]:
    arrivals = np.empty(received.sum(), rows.dtype)
    row = MPI.BYTE.Create_contiguous(rows.itemsize).Commit()
    comm.Alltoallv([rows.view(np.uint8), sent, row], [arrivals.view(np.uint8), received, row])
    row.Free()
    return arrivals


@kernel
def _strays(
    position: Real, layout: Layout, owner: NDArray[np.int16], rank: int
) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """The rows that belong to other ranks, and those ranks."""
    # Only the filled part of these arrays ever occupies memory.
    rows, owners = np.empty(len(position), np.int64), np.empty(len(position), np.int16)
    found, clouds = 0, empty_clouds()
    for start in range(0, len(position), BLOCK):
        for p in range(locate(block_of(position, start), layout, clouds)):
            destination = owner[clouds.node[3 * p]]
            if destination != rank:
                rows[found], owners[found] = start + p, destination
                found += 1
    return rows[:found], owners[:found]
