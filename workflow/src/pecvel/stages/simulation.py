"""The particle-mesh simulation, from initial conditions to today."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.settings import Model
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
    settings: Settings, initial: xr.Dataset | Snapshot, *, comm: MPI.Intracomm | None = None
) -> Snapshot:
    """The particles at z = 0. Collective.

    A Dataset is shared out over `comm` (default: all ranks). A `Snapshot` is advanced in
    place, on its own ranks.
    """
    from mpi4py import MPI

    from pecvel.cosmology.growth import Growth
    from pecvel.simulation.gravity import force_slabs
    from pecvel.simulation.integrator import evolve
    from pecvel.simulation.schema import lattice_side
    from pecvel.simulation.snapshot import Snapshot, read_particles, snapshot_of
    from pecvel.storage import header

    if isinstance(initial, Snapshot):
        particles = initial.particles
    else:
        mesh = settings.mesh_factor * lattice_side(initial)
        slabs = force_slabs(comm or MPI.COMM_WORLD, mesh, float(initial.attrs["box"]))
        particles = read_particles(initial, slabs)
    omega_m = float(header(initial).attrs["omega_m"])
    evolve(particles, Growth(omega_m), settings.steps, settings.mesh_factor)
    return snapshot_of(particles, omega_m)
