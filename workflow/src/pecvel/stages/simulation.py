"""The particle-mesh simulation, from initial conditions to today."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pecvel.simulation.settings import StepSettings
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


class Settings(StepSettings):
    """The particle-mesh run."""


@stage
def run(
    settings: Settings,
    initial: xr.Dataset | Snapshot,
    *,
    comm: MPI.Intracomm | None = None,
    checkpoint: tuple[Path, float] | None = None,
) -> Snapshot:
    """The particles at z = 0. Collective.

    A Dataset is shared out over `comm` (default: all ranks). A `Snapshot` is advanced in
    place, on its own ranks. `checkpoint` is a folder and the seconds between checkpoints in it;
    the caller removes the folder once the result is safe.
    """
    from pecvel.simulation.evolution import evolved_to_today

    return evolved_to_today(settings, initial, comm, checkpoint)
