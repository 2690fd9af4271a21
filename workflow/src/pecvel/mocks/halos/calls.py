"""`pecvel halos` as a Python call."""

import os
from typing import Any

import xarray as xr
from mpi4py import MPI

from pecvel.core.signatures import takes
from pecvel.mocks.halos.finder import make_halos
from pecvel.mocks.halos.settings import HaloSettings
from pecvel.mocks.own.snapshots import open_snapshot
from pecvel.simulation.snapshot import Snapshot


@takes(HaloSettings)
def find_halos(
    snapshot: str | os.PathLike[str] | xr.Dataset | Snapshot,
    *,
    comm: MPI.Intracomm | None = None,
    **options: Any,
) -> xr.Dataset:
    """The friends-of-friends halos of a snapshot or its file, laid out as `halos.nc`.

    It is collective over `comm` (default: all ranks), and only rank 0 gets the rows.
    """
    settings = HaloSettings.parse(options)
    particles = open_snapshot(snapshot) if isinstance(snapshot, str | os.PathLike) else snapshot
    return make_halos(settings, particles, comm=comm).load()
