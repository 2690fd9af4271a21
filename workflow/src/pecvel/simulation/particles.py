"""One rank's share of the particles, and their passage to the rank that owns their mesh plane."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from pecvel.core.jit import inline, kernel
from pecvel.mesh.cloud import BLOCK, Layout, block_of, empty_clouds, fetch_next, layout_of, locate
from pecvel.mesh.grid import Real
from pecvel.simulation.limits import id_bytes
from pecvel.simulation.slabs import Slabs

Columns = Mapping[str, NDArray[Any]]

# Spare rows cost no memory until they are written.
_HEADROOM = 1.25


class Particles:
    """Equal masses, `side`³ over all ranks, in a periodic `box` [Mpc/h] at scale factor `a`.

    Columns are `position` (n, 3) [Mpc/h], `velocity` (n, 3) [peculiar km/s] and `id` (n,),
    the lattice index (i·side + j)·side + k. A new instance has no rows. Particles that never were
    a lattice have ids of `id_width` bytes, and a `side` that only sizes the arrays.
    """

    def __init__(
        self, comm: MPI.Intracomm, side: int, box: float, a: float, id_width: int | None = None
    ) -> None:
        self.comm, self.side, self.box, self.a = comm, side, box, a
        self._count = 0
        room = int(_HEADROOM * side**3 / comm.size)
        self._store: dict[str, NDArray[Any]] = {
            "position": np.empty((room, 3), np.float32),
            "velocity": np.empty((room, 3), np.float32),
            "id": np.empty(room, f"u{id_width or id_bytes(side)}"),
        }

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A view of one column, valid until the next `resize`."""
        return self._store[name][: self._count]

    def columns(self) -> Columns:
        """Views of all columns."""
        return {name: self[name] for name in self._store}

    def resize(self, count: int) -> None:
        """Change the number of rows; new ones are not initialised."""
        for name, old in self._store.items():
            if count > len(old):
                self._store[name] = np.empty((int(_HEADROOM * count), *old.shape[1:]), old.dtype)
                self._store[name][: self._count] = old[: self._count]
        self._count = count

    def append(self, columns: Columns) -> None:
        """Add rows at the end."""
        start = self._count
        self.resize(start + len(columns["id"]))
        for name, column in self.columns().items():
            column[start:] = columns[name]


@inline
def _wrap(x: np.float32, box: np.float32) -> np.float32:
    """The coordinate `x` brought into [0, box)."""
    x -= box * np.floor(x / box)
    # Rounding can leave a point that was at a face just outside.
    return np.float32(0) if (x < 0) | (x >= box) else x


@kernel
def drift(position: Real, direction: Real, step: np.float32, box: np.float32) -> None:
    """Add `step` × `direction` to `position`, and wrap it. Both are flat."""
    for at in range(len(position)):
        position[at] = _wrap(position[at] + step * direction[at], box)


def migrate(particles: Particles, slabs: Slabs, start: int = 0) -> None:
    """Exchange the particles, of rows `start` onward, that lie outside their rank's slab."""
    if slabs.comm.size > 1:
        position = particles["position"][start:]
        rows, owners = _strays(position, layout_of(slabs.grid), slabs.owner, slabs.comm.rank)
        rows += start
        hand_over(particles, rows, owners)


def hand_over(particles: Particles, holes: NDArray[Any], owners: NDArray[Any]) -> None:
    """Move the particles in the increasing rows `holes` to the ranks `owners`. Collective.

    Arrivals take the rows of those that left, so the rest are neither copied nor reordered.
    """
    comm, count = particles.comm, len(particles)
    leaving = holes[np.argsort(owners, kind="stable")]
    sent, received = traffic(comm, owners)

    new_count = count + int(received.sum()) - len(holes)
    particles.resize(max(count, new_count))
    vacant = np.concatenate([holes[holes < new_count], np.arange(count, new_count)])
    stranded = np.setdiff1d(np.arange(new_count, count), holes[holes >= new_count])
    for column in particles.columns().values():
        rows = _items(column)
        arrivals = exchange(comm, rows[leaving], sent, received)
        rows[vacant[: len(arrivals)]] = arrivals
        rows[vacant[len(arrivals) :]] = rows[stranded]
    particles.resize(new_count)


def traffic(comm: MPI.Intracomm, owners: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """How many rows go to each rank and come from each, if ours go to `owners`. Collective."""
    sent = np.bincount(owners, minlength=comm.size)
    received = np.empty_like(sent)
    comm.Alltoall(sent, received)
    return sent, received


def exchange(
    comm: MPI.Intracomm, rows: NDArray[Any], sent: NDArray[Any], received: NDArray[Any]
) -> NDArray[Any]:
    """The rows that arrive, in order of rank, when `rows` leave in that order. Collective."""
    arrivals = np.empty((received.sum(), *rows.shape[1:]), rows.dtype)
    row = MPI.BYTE.Create_contiguous(_items(rows).itemsize).Commit()
    comm.Alltoallv([rows.view(np.uint8), sent, row], [arrivals.view(np.uint8), received, row])
    row.Free()
    return arrivals


def _items(column: NDArray[Any]) -> NDArray[Any]:
    """Whole rows as single items: NumPy then moves each with one copy."""
    return column.reshape(-1).view((np.void, column.itemsize * math.prod(column.shape[1:])))


@kernel
def _strays(
    position: Real, layout: Layout, owner: NDArray[np.int16], rank: int
) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """The rows that belong to other ranks, and those ranks."""
    # Only the filled part of these arrays ever occupies memory.
    rows, owners = np.empty(len(position), np.int64), np.empty(len(position), np.int16)
    found, clouds = 0, empty_clouds()
    for start in range(0, len(position), BLOCK):
        block = block_of(position, start)
        for p in range(locate(block, layout, clouds)):
            fetch_next(block, p)
            destination = owner[clouds.node[3 * p]]
            if destination != rank:
                rows[found], owners[found] = start + p, destination
                found += 1
    return rows[:found], owners[:found]
