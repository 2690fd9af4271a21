"""Distributed particles as one table, and back. No rank ever holds more than its share."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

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
class Snapshot(Table):
    """Particles still spread over their ranks, as a table whose rows all arrive on rank 0.

    `load` and `save` are collective. On other ranks the table is empty.
    """

    particles: Particles

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one NetCDF file, through rank 0."""
        if self.particles.comm.rank == 0:
            storage.write(self, path)
        else:
            self.load()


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
    share = range(comm.rank * side**3 // comm.size, (comm.rank + 1) * side**3 // comm.size)
    mine = Chunks(table, list(COLUMNS), share)
    chunks, rounds = iter(mine), comm.allreduce(len(mine), MPI.MAX)
    for _ in track(range(rounds), "reading particles", show=comm.rank == 0):
        start = len(particles)
        if chunk := next(chunks, None):
            check_values(chunk, side)
            particles.append(chunk)
        migrate(particles, slabs, start)
    return particles
