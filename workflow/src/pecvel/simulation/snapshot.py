"""Distributed particles as one table, and back. No rank ever holds more than its share."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import xarray as xr
from mpi4py import MPI

from pecvel.core import storage
from pecvel.core.progress import track
from pecvel.core.storage import CHUNK_ROWS, Chunk, Chunks, Table, described, labels
from pecvel.simulation.particles import Particles, migrate
from pecvel.simulation.schema import ATTRIBUTES, COLUMNS, check_values, lattice_side
from pecvel.simulation.slabs import Slabs


@dataclass(frozen=True)
class SpreadTable(Table):
    """A table that is still spread over the ranks of `particles`; its rows all arrive on rank 0.

    `load` and `save` are collective. On other ranks the table is empty.
    """

    particles: Particles

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one NetCDF file, through rank 0."""
        if self.particles.comm.rank == 0:
            storage.write(self, path)
        else:
            self.load()


class Snapshot(SpreadTable):
    """The table of the particles themselves."""


def snapshot_of(particles: Particles, omega_m: float) -> Snapshot:
    """The table of `particles` in a universe of matter density `omega_m`."""
    columns = {
        name: described(dims, particles[name][:0].copy(), units, long_name)
        for name, (dims, units, long_name) in COLUMNS.items()
    }
    attrs = dict(zip(ATTRIBUTES, (particles.box, particles.a, omega_m), strict=True))
    template = xr.Dataset(columns, {"component": labels("component", "xyz", "axis")}, attrs)
    rows = particles.side**3 if particles.comm.rank == 0 else 0
    return Snapshot(template, "particle", _to_root(particles), rows, particles)


def _to_root(particles: Particles) -> Iterator[Chunk]:
    comm = particles.comm
    counts = comm.allgather(len(particles))
    pieces = [
        (rank, start, min(start + CHUNK_ROWS, count))
        for rank, count in enumerate(counts)
        for start in range(0, count, CHUNK_ROWS)
        if comm.rank in (0, rank)
    ]
    for rank, start, stop in track(pieces, "writing particles", show=comm.rank == 0):
        if rank != comm.rank:
            yield {name: _receive(particles, name, stop - start, rank) for name in COLUMNS}
        elif rank == 0:
            yield {name: particles[name][start:stop] for name in COLUMNS}
        else:
            for name in COLUMNS:
                # Synchronous, or small messages from every rank would queue up on rank 0.
                comm.Ssend(particles[name][start:stop], 0)


def _receive(particles: Particles, name: str, rows: int, rank: int) -> np.ndarray:
    values = np.empty((rows, *particles[name].shape[1:]), particles[name].dtype)
    particles.comm.Recv(values, rank)
    return values


def read_particles(table: xr.Dataset, slabs: Slabs) -> Particles:
    """Share out a snapshot's rows, in any order, to the ranks that own them. Collective."""
    comm, side = slabs.comm, lattice_side(table)
    particles = Particles(comm, side, slabs.grid.box, float(table.attrs["scale_factor"]))
    chunks = Chunks(table, list(COLUMNS), share_of(side**3, comm))
    checked = (check_values(chunk, side) for chunk in chunks)
    read_share(particles, len(chunks), checked, partial(migrate, particles, slabs))
    return particles


def share_of(rows: int, comm: MPI.Intracomm) -> range:
    """The rows of a table that this rank reads."""
    return range(comm.rank * rows // comm.size, (comm.rank + 1) * rows // comm.size)


def read_share(
    particles: Particles, count: int, chunks: Iterator[Chunk], settle: Callable[[int], None]
) -> None:
    """Append `count` chunks. `settle` is given the first new row after each. Collective."""
    comm = particles.comm
    rounds = range(comm.allreduce(count, MPI.MAX))
    for _ in track(rounds, "reading particles", show=comm.rank == 0):
        start = len(particles)
        if chunk := next(chunks, None):
            particles.append(chunk)
        settle(start)
