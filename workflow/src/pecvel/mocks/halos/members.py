"""Which particles form a halo, when they are spread over MPI ranks.

Each rank links a slab of the box. A group that touches a slab's face is a piece, and pieces that
share a particle pass the lowest of their labels along. The particles of a label then meet on one
rank, so each halo is measured whole and by the same sums on any number of ranks.
"""

import math
from functools import partial

import numpy as np
import xarray as xr
from mpi4py import MPI
from numpy.typing import NDArray

from pecvel.core.tables.source import naming
from pecvel.errors import InputError
from pecvel.mocks.halos.linking import Forest, LinkingCells, Rows, planes_of
from pecvel.mocks.halos.measuring import measure
from pecvel.mocks.halos.settings import FEWEST_PARTICLES
from pecvel.mocks.own.checks import check_filled
from pecvel.mocks.own.snapshots import CheckedChunks, id_width
from pecvel.simulation.particles import Columns, Particles, exchange, hand_over, traffic
from pecvel.simulation.snapshot import read_share, share_of

_RANK_SHIFT = 32
"""A piece's label holds its rank above this bit, and its number on that rank below."""
_MOST_ON_A_RANK = 2**31 - 2**28
"""Nodes are 32-bit integers, and some go to the plane above."""


def read_slab(snapshot: xr.Dataset, cells: LinkingCells, comm: MPI.Intracomm) -> Particles:
    """The particles of this rank's slab, from a snapshot that fills its box. Collective."""
    count, a = len(snapshot["position"]), float(snapshot.attrs["scale_factor"])
    particles = Particles(comm, math.ceil(count ** (1 / 3)), cells.box, a, id_width(snapshot))
    chunks = CheckedChunks(snapshot, share_of(count, comm))
    read_share(particles, len(chunks), iter(chunks), partial(to_slabs, particles, cells))
    low, high = comm.allreduce(chunks.low, np.minimum), comm.allreduce(chunks.high, np.maximum)
    with naming("the snapshot"):
        check_filled(low, high, count, cells.box)
    return particles


def to_slabs(particles: Particles, cells: LinkingCells, start: int = 0) -> None:
    """Move the particles of rows `start` onward to the ranks that link them. Collective."""
    comm = particles.comm
    if comm.size > 1:
        planes, mine = planes_of(particles["position"][start:], cells), _planes(cells, comm)
        strays = np.flatnonzero((planes < mine.start) | (planes >= mine.stop))
        hand_over(particles, strays + start, planes[strays].astype(int) * comm.size // cells.size)


def _planes(cells: LinkingCells, comm: MPI.Intracomm) -> range:
    """This rank's planes: those p for which p × ranks // planes is its number."""
    return range(*(-(-rank * cells.size // comm.size) for rank in (comm.rank, comm.rank + 1)))


def halos_of(particles: Particles, cells: LinkingCells) -> tuple[list[Columns], NDArray[np.bool_]]:
    """The halos that fall to this rank, and which of its particles are in none. Collective."""
    if len(particles) > _MOST_ON_A_RANK:
        raise InputError(f"one rank cannot link {len(particles):,} particles; use more ranks")
    group, labels = _groups(particles, cells)
    in_field = group < 0
    rows = np.flatnonzero(group >= len(labels))
    inner = measure(particles.columns(), rows, group[rows] - len(labels), cells.box)
    rows = np.flatnonzero(~in_field & (group < len(labels)))
    outer, too_few = _measure_pieces(particles, rows, labels[group[rows]], cells.box)
    in_field[too_few] = True
    return [inner, outer], in_field


def _groups(particles: Particles, cells: LinkingCells) -> tuple[Rows, NDArray[np.int64]]:
    """Each particle's group on this rank, or −1, and the labels of the first groups: the pieces."""
    comm, count = particles.comm, len(particles)
    up, down = (comm.rank + 1) % comm.size, (comm.rank - 1) % comm.size
    forest = Forest(particles["position"], cells, _planes(cells, comm))
    lowest = forest.lowest_plane()
    above = comm.sendrecv(lowest, down, source=up)
    forest.link(above, show=comm.rank == 0)

    faces = range(len(lowest)), range(count, count + len(above))
    pieces, piece = np.unique(np.concatenate(list(map(forest.roots, faces))), return_inverse=True)
    bottom, top = np.split(piece, [len(lowest)])
    labels, changed = np.arange(len(pieces)) + (comm.rank << _RANK_SHIFT), True
    while changed:
        before = labels.copy()
        np.minimum.at(labels, top, comm.sendrecv(labels[bottom], down, source=up))
        np.minimum.at(labels, bottom, comm.sendrecv(labels[top], up, source=down))
        changed = comm.allreduce(bool((labels < before).any()), MPI.LOR)
    return forest.groups(pieces, FEWEST_PARTICLES), labels


def _measure_pieces(
    particles: Particles, rows: NDArray[np.intp], labels: NDArray[np.int64], box: float
) -> tuple[Columns, NDArray[np.intp]]:
    """The halos of this rank's labels, and those of its `rows` whose group is too small."""
    comm, order = particles.comm, np.argsort(labels)
    rows, labels = rows[order], labels[order]
    counts = traffic(comm, labels >> _RANK_SHIFT)
    met = {name: exchange(comm, own[rows], *counts) for name, own in particles.columns().items()}
    labels = exchange(comm, labels, *counts)
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    is_halo = sizes >= FEWEST_PARTICLES
    members = np.flatnonzero(is_halo[group])
    halos = measure(met, members, (np.cumsum(is_halo) - 1)[group[members]].astype(np.int32), box)
    return halos, rows[~exchange(comm, is_halo[group], *counts[::-1])]
