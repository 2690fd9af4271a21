"""`pecvel simulate`: the first three stages in one go, with no files between them."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

from pecvel import resources
from pecvel.config.simulation import SimulationConfig
from pecvel.core import machine
from pecvel.simulation.limits import check_ranks, most_ranks
from pecvel.stages import initial_conditions, linear_power, simulation

if TYPE_CHECKING:
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


def plan(settings: SimulationConfig, initial: Path | None, out: Path) -> int:
    """The ranks to start on this machine, once all that can be checked beforehand has been."""
    if initial is None:
        settings.check_inputs()
        particles = settings.initial_conditions.particles
    else:
        from pecvel.core.storage import read
        from pecvel.simulation.schema import lattice_side

        with read(initial) as table:
            particles = lattice_side(table)
    ranks = settings.ranks or min(machine.usable_cores(), most_ranks(particles))
    check_ranks(ranks, particles)
    need = resources.simulation_need(particles, settings.simulation.mesh_factor, ranks)
    resources.require_memory(need.memory, f"a simulation of {particles}³ particles")
    resources.require_disk(need.disk, out)
    return ranks


def simulate(
    settings: SimulationConfig, initial: Path | None, out: Path, comm: MPI.Intracomm
) -> Snapshot:
    """The particles at z = 0, from the file `initial` or from new initial conditions.

    Checkpoints are kept beside `out`.
    """
    from pecvel.core.storage import checkpoint_path, read

    checkpoint = checkpoint_path(out), 60 * settings.checkpoint_minutes
    if initial is not None:
        return simulation.run(settings.simulation, read(initial), comm=comm, checkpoint=checkpoint)
    power = linear_power.run(settings.cosmology) if comm.rank == 0 else None
    # A rank that waits in MPI spins, and would take a core from CAMB's threads.
    arrived = comm.Ibarrier()
    while not arrived.Test():
        time.sleep(0.01)
    power = comm.bcast(power)
    lattice = settings.initial_conditions
    start = initial_conditions.run(lattice, power, seed=settings.seed, comm=comm)
    return simulation.run(settings.simulation, start, checkpoint=checkpoint)
