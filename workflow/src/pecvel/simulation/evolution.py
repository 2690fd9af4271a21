"""A whole particle-mesh run, from a table of initial conditions to that of today's particles."""

from pathlib import Path
from typing import Any

import xarray as xr
from mpi4py import MPI

from pecvel.core.sources import code_hash
from pecvel.core.storage import header
from pecvel.cosmology.growth import Growth
from pecvel.simulation.checkpoint import Checkpoints
from pecvel.simulation.gravity import force_slabs
from pecvel.simulation.integrator import evolve
from pecvel.simulation.schema import lattice_side
from pecvel.simulation.settings import StepSettings
from pecvel.simulation.snapshot import Snapshot, read_particles, snapshot_of


def evolved_to_today(
    settings: StepSettings,
    initial: xr.Dataset | Snapshot,
    comm: MPI.Intracomm | None,
    checkpoint: tuple[Path, float] | None,
) -> Snapshot:
    """The particles at z = 0; `pecvel.stages.simulation.run` explains the rest. Collective."""
    if isinstance(initial, Snapshot):
        particles = initial.particles
    else:
        mesh = settings.mesh_factor * lattice_side(initial)
        slabs = force_slabs(comm or MPI.COMM_WORLD, mesh, float(initial.attrs["box"]))
        particles = read_particles(initial, slabs)
    omega_m = float(header(initial).attrs["omega_m"])
    saved = None
    if checkpoint:
        saved = Checkpoints(*checkpoint, particles, _origin(settings, header(initial)))
    evolve(particles, Growth(omega_m), settings.steps, settings.mesh_factor, checkpoints=saved)
    return snapshot_of(particles, omega_m)


def _origin(settings: StepSettings, initial: xr.Dataset) -> list[Any]:
    """The settings, code and input of a run. A file that was written again is another input."""
    source = initial.encoding.get("source")
    written = Path(source).stat().st_mtime_ns if source else None
    return [settings.model_dump(), code_hash(__name__), initial.attrs, written]
