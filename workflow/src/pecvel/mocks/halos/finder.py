"""The friends-of-friends halos of a snapshot, and a sample of the particles between them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import xarray as xr
from mpi4py import MPI

from pecvel.core.checks import Mask
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import CHUNK_ROWS, Chunk, header
from pecvel.core.streams import Keyed, stream
from pecvel.core.units import CRITICAL_DENSITY
from pecvel.errors import InputError
from pecvel.mocks.halos.layout import halo_dataset
from pecvel.mocks.halos.linking import Rows, linking_cells
from pecvel.mocks.halos.members import halos_of, read_slab, to_slabs
from pecvel.mocks.halos.settings import FEWEST_PARTICLES, LINKING, HaloSettings
from pecvel.mocks.own.snapshots import particle_count
from pecvel.simulation.limits import check_ranks
from pecvel.simulation.particles import Columns, Particles
from pecvel.simulation.schema import ATTRIBUTES
from pecvel.simulation.snapshot import Snapshot, SpreadTable


@stamped("halos")
def make_halos(
    settings: HaloSettings, snapshot: xr.Dataset | Snapshot, *, comm: MPI.Intracomm | None = None
) -> SpreadTable:
    """The contents of `halos.nc`, the same on any number of ranks. Collective.

    A Dataset is shared out over `comm` (default: all ranks). A `Snapshot` stays on its own ranks.
    """
    count = (
        snapshot.particles.side**3 if isinstance(snapshot, Snapshot) else particle_count(snapshot)
    )
    attrs = {name: float(header(snapshot).attrs[name]) for name in ATTRIBUTES}
    box = attrs["box"]
    cells = linking_cells(box, LINKING * box / count ** (1 / 3))
    if isinstance(snapshot, Snapshot):
        to_slabs(particles := snapshot.particles, cells)
    else:
        check_ranks((comm := comm or MPI.COMM_WORLD).size, round(count ** (1 / 3)))
        particles = read_slab(snapshot, cells, comm)
    comm = particles.comm

    found, in_field = halos_of(particles, cells)
    halos = _in_order([part for own in comm.gather(found) or [found] for part in own])
    outside = comm.allreduce(np.count_nonzero(in_field))
    share = min(settings.field_density * box**3 / max(outside, 1), 1.0)
    rows = _field_rows(particles, in_field, share)

    mass = CRITICAL_DENSITY * attrs["omega_m"] * box**3 / count
    attrs |= {"particle_mass": mass, "least_mass": FEWEST_PARTICLES * mass}
    attrs |= {"field_share": share, "field_fraction": outside / count}
    template = halo_dataset({**halos, "mass": mass * halos["particles"]}, attrs)
    if comm.rank:
        template = template.isel(halo=slice(0))
    total = comm.reduce(len(rows)) or 0
    return SpreadTable(template, "field", _field_chunks(particles, rows), total, particles)


def _field_rows(particles: Particles, in_field: Mask, share: float) -> Rows:
    """The rows of a random `share` of the field, in order of id."""
    keyed, ids, picked = Keyed(stream(0, "field particles")), particles["id"], []
    for start in range(0, len(ids) + 1, CHUNK_ROWS):
        rows = start + np.flatnonzero(in_field[start : start + CHUNK_ROWS])
        picked.append(rows[keyed.uniform(ids[rows]) < share].astype(np.int32))
    sample = np.concatenate(picked)
    del picked
    return sample[np.argsort(ids[sample])]


def _field_chunks(particles: Particles, rows: Rows) -> Iterator[Chunk]:
    """All ranks' `rows` on rank 0, a range of ids at a time."""
    comm, ids = particles.comm, particles["id"][rows]
    # However the ids are spread, rank 0 then gets no more than a few chunks at once.
    marks = np.unique(np.concatenate(comm.allgather(ids[:: max(CHUNK_ROWS // comm.size, 1)])))
    bounds = list(pairwise([*np.searchsorted(ids, marks[:: comm.size]), len(ids)]))
    for start, stop in track(bounds, "writing the field", show=comm.rank == 0):
        own = {name: c.take(rows[start:stop], axis=0) for name, c in particles.columns().items()}
        if parts := comm.gather(own):
            yield {f"field_{name}": column for name, column in _in_order(parts).items()}


def _in_order(parts: Sequence[Columns]) -> Columns:
    """The rows of all `parts`, in order of id."""
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(joined["id"], kind="stable")
    ordered = {name: column.take(order, axis=0) for name, column in joined.items()}
    for repeated in ordered["id"][1:][np.diff(ordered["id"]) == 0][:1]:
        raise InputError(
            f"several particles have the id {repeated}; give each its own, or leave the ids out"
        )
    return ordered
