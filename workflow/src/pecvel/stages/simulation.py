"""The particle-mesh simulation, from initial conditions to today."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.core.sources import code_hash
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


class Settings(Model):
    """The particle-mesh run."""

    steps: int = Field(default=10, ge=1, le=10_000)
    """Time steps, equal in the growth factor."""
    mesh_factor: int = Field(default=1, ge=1, le=4)
    """Force-mesh cells per particle, along an axis."""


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
    from mpi4py import MPI

    from pecvel.core.storage import header
    from pecvel.cosmology.growth import Growth
    from pecvel.simulation.checkpoint import Checkpoints
    from pecvel.simulation.gravity import force_slabs
    from pecvel.simulation.integrator import evolve
    from pecvel.simulation.schema import lattice_side
    from pecvel.simulation.snapshot import Snapshot, read_particles, snapshot_of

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


def _origin(settings: Settings, initial: xr.Dataset) -> list[Any]:
    """The settings, code and input of a run. A file that was written again is another input."""
    source = initial.encoding.get("source")
    written = Path(source).stat().st_mtime_ns if source else None
    return [settings.model_dump(), code_hash(__name__), initial.attrs, written]
