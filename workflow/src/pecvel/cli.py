"""The `pecvel` command. Each command imports what it needs, so that help is instant."""

import importlib
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pecvel import __version__, launch
from pecvel.errors import InputError

_FILE = click.Path(dir_okay=False, path_type=Path)
_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
_MAKE_INITIAL_CONDITIONS = {
    *("particles", "box", "seed", "start_redshift", "fixed_amplitude", "paired", "power_table")
}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pecvel")
def commands() -> None:
    """Simulate, observe and reconstruct galaxy peculiar-velocity fields."""


@commands.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow in this folder; arguments go to Snakemake."""
    package = Path(__file__).parent
    root = package / "packaged" if (package / "packaged").is_dir() else package.parents[2]
    # The user's own --cores comes later, and wins.
    defaults = ["--cores", "all", "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *defaults, *arguments])


@commands.command()
def config() -> None:
    """Print every setting, with its default and its meaning."""
    from pecvel.config import Config, documented_yaml

    click.echo(documented_yaml(Config()), nl=False)


@commands.command()
@click.option("--out", type=_FILE, required=True, help="The snapshot to write, at z = 0.")
@click.option("--particles", type=int, help="Particles a side; any even number.")
@click.option("--box", type=float, help="Side of the box [Mpc/h].")
@click.option("--steps", type=int, help="Time steps.")
@click.option("--seed", type=int, help="Seed of the initial conditions.")
@click.option("--ranks", type=int, help="MPI ranks; by default, one a core.")
@click.option("--mesh-factor", type=int, help="Force-mesh cells per particle, along an axis.")
@click.option("--start-redshift", type=float, help="Redshift of the initial conditions.")
@click.option("--fixed-amplitude", is_flag=True, default=None, help="Randomise phases only.")
@click.option("--paired", is_flag=True, default=None, help="Flip the sign of the seed's field.")
@click.option("--power-table", help="Text file of k [h/Mpc] and linear P(k), instead of CAMB.")
@click.option("--initial-conditions", "initial", type=_EXISTING, help="Start from these particles.")
@click.option("--configfile", type=_EXISTING, help="Workflow settings, such as the cosmology.")
def simulate(out: Path, initial: Path | None, configfile: Path | None, **options: Any) -> None:
    """Run the particle-mesh simulation alone.

    What is not given comes from --configfile, or else is the default that `pecvel config` prints.
    """
    from pecvel import standalone
    from pecvel.config import read_file, simulation_config

    given = {key: value for key, value in options.items() if value is not None}
    if initial and (clash := sorted(given.keys() & _MAKE_INITIAL_CONDITIONS)):
        flag = "--" + clash[0].replace("_", "-")
        raise InputError(f"{flag} is fixed by --initial-conditions; give one or the other")
    settings = simulation_config(read_file(configfile) if configfile else {}, given)
    ranks = settings.ranks if launch.is_rank() else standalone.plan(settings, initial, out)
    _on_ranks(ranks, out, lambda comm: standalone.simulate(settings, initial, comm))


@commands.command(hidden=True)
@click.argument("name")
@click.argument("inputs", nargs=-1, type=_FILE)
@click.option("--settings", default="{}", help="The stage's settings, as JSON.")
@click.option("--arguments", default="{}", help="Its keyword arguments, as JSON.")
@click.option("--ranks", type=int, help="MPI ranks, for a distributed stage.")
@click.option("--out", type=_FILE, required=True)
def stage(
    name: str, inputs: tuple[Path, ...], settings: str, arguments: str, ranks: int | None, out: Path
) -> None:
    """Run one stage, as a rule does."""

    def compute(**extra: Any) -> Any:
        from pecvel import storage

        module = importlib.import_module(f"pecvel.stages.{name}")
        own = module.Settings.parse(json.loads(settings))
        return module.run(own, *map(storage.read, inputs), **json.loads(arguments), **extra)

    if ranks is None:
        from pecvel import storage

        storage.write(compute(), out)
    else:
        _on_ranks(ranks, out, lambda comm: compute(comm=comm))


@commands.command(hidden=True)
@click.argument("name")
@click.argument("data", type=_FILE)
@click.argument("outputs", nargs=-1, type=_FILE)
def draw(name: str, data: Path, outputs: tuple[Path, ...]) -> None:
    """Draw one figure from its data, as a rule does."""
    from pecvel import storage
    from pecvel.figures.render import render

    render(name, storage.read(data), outputs)


@commands.command(hidden=True)
@click.argument("name")
@click.argument("data", type=_FILE)
@click.argument("output", type=_FILE)
def tabulate(name: str, data: Path, output: Path) -> None:
    """Write one Markdown report from its data, as a rule does."""
    from pecvel import storage
    from pecvel.reports.markdown import write

    write(name, storage.read(data), output)


def _on_ranks(ranks: int | None, out: Path, compute: Callable[[Any], Any]) -> None:
    """Save the snapshot that `compute(comm)` gives on `ranks` ranks, starting them if need be."""
    if launch.is_rank() or ranks in (None, 1):
        with launch.world(ranks) as comm:
            compute(comm).save(out)
        return
    status = 1
    try:
        status = launch.relaunch(ranks or 1)
    finally:
        if status:
            from pecvel.storage import partial_path

            # A rank that was killed could not clear up after itself.
            partial_path(out).unlink(missing_ok=True)
    if status not in (0, 1):
        raise OSError(f"a rank was killed (status {status}), perhaps for want of memory")
    sys.exit(status)


def main() -> None:
    """Run a command; bad input ends it with one line and status 1."""
    # Unwinding on SIGTERM removes a half-written file and stops the ranks.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        commands(prog_name="pecvel")
    except (InputError, OSError, MemoryError) as error:
        launch.complain(error)
        sys.exit(1)
