"""`pecvel simulate` and `pecvel.simulate`: the first three stages, with no files between them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pecvel import resources
from pecvel.config.constrained import ConstrainedRuns, settings_for_map
from pecvel.config.simulation import SimulationConfig
from pecvel.config.tree import file_settings
from pecvel.constrained.settings import DrawSettings
from pecvel.core import machine
from pecvel.core.signatures import takes
from pecvel.cosmology.parameters import Cosmology, PowerSettings
from pecvel.errors import InputError
from pecvel.simulation import launch
from pecvel.simulation.limits import check_ranks, most_ranks
from pecvel.stages import constrained_simulation, initial_conditions, linear_power, simulation

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


_MODELS = initial_conditions.Settings, simulation.Settings, SimulationConfig, PowerSettings


class Start(NamedTuple):
    """The files of a run's beginning: particles to start from, or a map and its draw's noise."""

    initial_conditions: Path | None = None
    constrain: Path | None = None
    white_noise: Path | None = None

    def files(self, settings: SimulationConfig, out: Path) -> tuple[list[Any], list[Path | None]]:
        """The inputs and the outputs of a run."""
        inputs = [self.initial_conditions, self.constrain, settings.cosmology.power_table]
        return inputs, [out, self.white_noise]


@takes(*_MODELS, without=Cosmology.model_fields)
def simulate(
    *,
    out: str | os.PathLike[str] | None = None,
    initial_conditions: str | os.PathLike[str] | xr.Dataset | None = None,
    constrain: str | os.PathLike[str] | xr.Dataset | None = None,
    white_noise: str | os.PathLike[str] | None = None,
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
    constrain
        A map, or its file, whose universe is simulated, with the observer at the centre of the
        box. The default is then 256³ particles in 2.5 times its radius, with its cosmology.
    white_noise
        A file in which to write that simulation's initial field, as MUSIC reads it.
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
        folder = Path(scratch)

        def path_of(source: Any, name: str) -> Path | None:
            if isinstance(source, xr.Dataset):
                storage.write(source, source := folder / name)
            return None if source is None else Path(source)

        sources = initial_conditions, constrain, white_noise
        start, config = Start(*map(path_of, sources, Start._fields)), path_of(configfile, "")
        settings, file = settings_from(config, given, start), Path(out or folder / "snapshot.nc")
        inputs, outputs = start.files(settings, file)
        resources.require_distinct([*inputs, config], outputs)
        if not launch.is_rank():
            launch.forget_launcher()
            settings = settings.model_copy(update={"ranks": plan(settings, start, file)})
            if settings.ranks != 1:
                _as_command(settings, start, file, folder)
                return storage.read(file) if out else xr.load_dataset(file)
        with launch.world(settings.ranks) as comm:
            snapshot = evolved(settings, start, file if out else None, comm)
            if not out:
                return snapshot.load()
            snapshot.save(file)
            if comm.rank == 0:
                shutil.rmtree(storage.checkpoint_path(file), ignore_errors=True)
            return storage.read(file) if comm.rank == 0 else snapshot.template


def _as_command(settings: SimulationConfig, start: Start, out: Path, folder: Path) -> None:
    """Leave the run to `pecvel simulate`, which can start ranks. `folder` is for its settings."""
    tree = settings.model_dump()
    if start.constrain:
        del tree["cosmology"]
        tree["constrained"] = ConstrainedRuns.among(tree["initial_conditions"] | tree["simulation"])
    (config := folder / "settings.json").write_text(json.dumps(tree), "utf-8")
    files = {"configfile": config, "out": out} | start._asdict()
    line = [sys.executable, "-P", "-m", "pecvel", "simulate"]
    line += [f"--{name.replace('_', '-')}={path}" for name, path in files.items() if path]
    quiet = os.environ | {"TQDM_DISABLE": "1"}
    if (done := subprocess.run(line, env=quiet, stderr=subprocess.PIPE, text=True)).returncode:
        raise InputError(done.stderr.strip().rpartition("pecvel: ")[2])


def settings_from(
    configfile: Path | None, given: Mapping[str, Any], start: Start
) -> SimulationConfig:
    """The settings of a file or the defaults, with those `given` by their bare names."""
    fixed = {"seed", *initial_conditions.Settings.model_fields, *PowerSettings.model_fields}
    clash = ["constrain"] * bool(start.constrain) + sorted(given.keys() & fixed)
    if start.initial_conditions and clash:
        flag = "--" + clash[0].replace("_", "-")
        raise InputError(f"{flag} is fixed by --initial-conditions; give one or the other")
    if start.white_noise and not start.constrain:
        raise InputError("--white-noise is that of a constrained simulation; give --constrain too")
    settings = file_settings(configfile, given)
    return (
        settings_for_map(start.constrain, settings, configfile, given)
        if start.constrain
        else settings
    )


def plan(settings: SimulationConfig, start: Start, out: Path) -> int:
    """The ranks to start on this machine, once all that can be checked beforehand has been."""
    if (initial := start.initial_conditions) is None:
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
    resources.require_disk(need.disk + 4 * particles**3 * bool(start.white_noise), out)
    return ranks


def evolved(
    settings: SimulationConfig, start: Start, out: Path | None, comm: MPI.Intracomm
) -> Snapshot:
    """The particles at z = 0, from the files of a `start` or from new initial conditions.

    Checkpoints are kept beside `out`, if there is one.
    """
    from pecvel.core.storage import checkpoint_path, read

    checkpoint = (checkpoint_path(out), 60 * settings.checkpoint_minutes) if out else None
    lattice, run, seed = settings.initial_conditions, settings.simulation, settings.seed
    if start.initial_conditions:
        return simulation.run(run, read(start.initial_conditions), comm=comm, checkpoint=checkpoint)
    if path := start.constrain:
        draw = _from_rank_0(comm, lambda: _draw(DrawSettings(box=lattice.box), path, seed))
        model = constrained_simulation.Settings
        own = model.parse(model.among(lattice.model_dump() | run.model_dump()))
        noise = str(start.white_noise or "")
        return constrained_simulation.run(
            own, draw, white_noise=noise, comm=comm, checkpoint=checkpoint
        )
    power = _from_rank_0(comm, lambda: linear_power.run(settings.cosmology))
    particles = initial_conditions.run(lattice, power, seed=seed, comm=comm)
    return simulation.run(run, particles, checkpoint=checkpoint)


def _draw(settings: DrawSettings, path: Path, seed: int) -> xr.Dataset:
    from pecvel.constrained.draw import make_draw
    from pecvel.core.storage import read

    with read(path) as stored:
        return make_draw(settings, stored, seed=seed)


def _from_rank_0(comm: MPI.Intracomm, compute: Callable[[], xr.Dataset]) -> xr.Dataset:
    result = compute() if comm.rank == 0 else None
    # A rank that waits in MPI spins, and would take a core from CAMB's threads.
    arrived = comm.Ibarrier()
    while not arrived.Test():
        time.sleep(0.01)
    return comm.bcast(result)
