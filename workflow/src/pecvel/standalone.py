"""`pecvel simulate` and `pecvel.simulate`: the first three stages, with no files between them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pecvel import resources
from pecvel.config.simulation import SimulationConfig
from pecvel.config.tree import file_settings
from pecvel.core import machine
from pecvel.core.signatures import takes
from pecvel.cosmology.parameters import Cosmology, PowerSettings
from pecvel.errors import InputError
from pecvel.simulation import launch
from pecvel.simulation.limits import check_ranks, most_ranks
from pecvel.stages import initial_conditions, linear_power, simulation

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


_MODELS = initial_conditions.Settings, simulation.Settings, SimulationConfig, PowerSettings


@takes(*_MODELS, without=Cosmology.model_fields)
def simulate(
    *,
    out: str | os.PathLike[str] | None = None,
    initial_conditions: str | os.PathLike[str] | xr.Dataset | None = None,
    cosmology: Mapping[str, Any] | None = None,
    configfile: str | os.PathLike[str] | None = None,
    **options: Any,
) -> xr.Dataset:
    """Run the particle-mesh simulation, and return its particles at z = 0.

    The Dataset has the `position` [Mpc/h], `velocity` [km/s] and `id` of each `particle`. In a
    script that is itself started on several ranks, all of them call this, and rank 0 gets them.

    Parameters
    ----------
    out
        A NetCDF file to keep the snapshot in. It is then read lazily, and a run can be resumed.
    initial_conditions
        Particles to start from, or their file, instead of a new random field.
    cosmology
        Settings of the workflow's section `cosmology`, such as {"omega_m": 0.3}.
    configfile
        A file of workflow settings, for all that is not given here.
    """
    import xarray as xr

    from pecvel.core import storage

    given = {key: value for key, value in options.items() if value is not None}
    given = PowerSettings.parse(cosmology or {}).model_dump(exclude_unset=True) | given
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = Path(scratch), initial_conditions
        if isinstance(start, xr.Dataset):
            storage.write(start, start := folder / "initial_conditions.nc")
        initial, config = (Path(name) if name else None for name in (start, configfile))
        settings, file = settings_from(config, given, initial), Path(out or folder / "snapshot.nc")
        resources.require_distinct([initial, config, settings.cosmology.power_table], [file])
        if not launch.is_rank():
            launch.forget_launcher()
            settings = settings.model_copy(update={"ranks": plan(settings, initial, file)})
            if settings.ranks != 1:
                _as_command(settings, initial, file, folder)
                return storage.read(file) if out else xr.load_dataset(file)
        with launch.world(settings.ranks) as comm:
            snapshot = evolved(settings, initial, file if out else None, comm)
            if not out:
                return snapshot.load()
            snapshot.save(file)
            if comm.rank == 0:
                shutil.rmtree(storage.checkpoint_path(file), ignore_errors=True)
            return storage.read(file) if comm.rank == 0 else snapshot.template


def _as_command(settings: SimulationConfig, initial: Path | None, out: Path, folder: Path) -> None:
    """Leave the run to `pecvel simulate`, which can start ranks. `folder` is for its settings."""
    (config := folder / "settings.json").write_text(settings.model_dump_json(), "utf-8")
    line = [sys.executable, "-P", "-m", "pecvel", "simulate", f"--configfile={config}"]
    line += [f"--out={out}", *[f"--initial-conditions={initial}"] * bool(initial)]
    quiet = os.environ | {"TQDM_DISABLE": "1"}
    if (done := subprocess.run(line, env=quiet, stderr=subprocess.PIPE, text=True)).returncode:
        raise InputError(done.stderr.strip().rpartition("pecvel: ")[2])


def settings_from(
    configfile: Path | None, given: Mapping[str, Any], initial: Path | None
) -> SimulationConfig:
    """The settings of a file or the defaults, with those `given` by their bare names."""
    fixed = {"seed", *initial_conditions.Settings.model_fields, *PowerSettings.model_fields}
    if initial and (clash := sorted(given.keys() & fixed)):
        flag = "--" + clash[0].replace("_", "-")
        raise InputError(f"{flag} is fixed by --initial-conditions; give one or the other")
    return file_settings(configfile, given)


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


def evolved(
    settings: SimulationConfig, initial: Path | None, out: Path | None, comm: MPI.Intracomm
) -> Snapshot:
    """The particles at z = 0, from the file `initial` or from new initial conditions.

    Checkpoints are kept beside `out`, if there is one.
    """
    from pecvel.core.storage import checkpoint_path, read

    checkpoint = (checkpoint_path(out), 60 * settings.checkpoint_minutes) if out else None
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
