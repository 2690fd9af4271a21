"""`pecvel run` and `pecvel config`, and the hidden commands that rules call."""

import inspect
import json
import os
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import FILE
from pecvel.cli.ranks import on_ranks
from pecvel.core.machine import usable_threads
from pecvel.errors import InputError
from pecvel.resources import require_writable
from pecvel.stages.base import stage_function


@click.command(
    context_settings={"ignore_unknown_options": True}, add_help_option=False, options_metavar=""
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[TARGETS] [OPTIONS]")
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow in this folder. Results go to results/<run>/.

    \b
    Targets, which go before the options:
      all              the paper and one mock survey; the default
      theory           all that needs no simulation
      autoencoder      a neural network beside the linear filters; needs the extra 'network'
      halos            the simulation's halos, and their mass function
      surveys          one mock survey of the sky, through every estimator
      scoreboard       every estimator's scores over all mock surveys
      galaxies         a table of the galaxies in one box
      galaxy_fit       their parameters, fitted to a real redshift survey
      galaxy_check     a figure of their mock surveys beside that one
      galaxy_ensemble  surveys of galaxies in halos, by many observers in several boxes
      catalogs         maps of the real catalogues in the settings
      predictions      corrected redshifts of the targets in the settings
      real_sky         how well those maps and others predict real distances
      constrained      simulations of the universe that each of those maps shows
      basins           the attractors and repellers of each, and their basins
      calibrations     the calibrations in the settings
      growth           the growth rates in the settings
      growth_ensemble  the bias and scatter of fσ8 in mocks
      forecast         the errors of fσ8 and of the bulk flow that a survey can expect
      PATH             one result file, and what it needs

    \b
    The usual options:
      --configfile FILE...   settings, such as config/quick.yaml for a small run
      --config KEY=VALUE...  single settings; `pecvel config` lists them all
      -c, --cores N          cores to use; all unless given
      -n, --dry-run          say what would run, and why
      --profile FOLDER       workflow/profiles/slurm submits to a cluster
      --report FILE.html     gather the finished results on one page
      --snakemake-help       list Snakemake's own options, which all work here

    Paths under config/ and workflow/profiles/ mean the packaged ones, unless this folder has its
    own.
    """
    # Not an option of click's, which would find -h in any word of Snakemake's with one dash.
    if {"-h", "--help"} & set(arguments):
        click.echo(click.get_current_context().get_help())
        return
    package = Path(__file__).parents[1]
    root = package / "packaged" if (package / "packaged").is_dir() else package.parents[2]
    given = [_packaged(argument, root) for argument in arguments]
    if "--snakemake-help" in given:
        given = ["--help"]
    elif not {"-v", "--version"} & set(given):
        given = _checked(given)
    # The user's own --cores comes later, and wins; a profile's would not.
    profiled = any(word.startswith("--profile") for word in given)
    cores = [] if profiled else ["--cores", str(usable_threads())]
    defaults = [*cores, "--snakefile", str(root / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *defaults, *given])


def _values(arguments: list[str], *options: str) -> Iterator[tuple[int, str]]:
    """The words that follow any of `options`, each with its place among the `arguments`."""
    option = ""
    for place, word in enumerate(arguments):
        if word.startswith("-"):
            option, _, word = word.partition("=")
        if word and option in options:
            yield place, word


def _checked(arguments: list[str]) -> list[str]:
    """`arguments`, past what Snakemake would answer with a traceback before it reads our rules."""
    from pecvel.config.files import for_snakemake

    folder = Path(next((word for _, word in _values(arguments, "-d", "--directory")), "."))
    state = folder.absolute() / ".snakemake"
    require_writable(state / "log", f"in {state.parent}")
    checked = list(arguments)
    for place, word in _values(arguments, "--configfile", "--configfiles"):
        if not (path := Path(word)).is_file():
            raise InputError(f"there is no settings file {word}; targets go before --configfile")
        if (copy := for_snakemake(path, state)) != path:
            checked[place] = arguments[place].removesuffix(word) + str(copy)
    return checked


def _packaged(argument: str, root: Path) -> str:
    """`argument`, with a path that exists only under `root` made to point there."""
    option, equals, path = argument.partition("=") if argument[:2] == "--" else ("", "", argument)
    shipped = path.startswith(("config/", "workflow/profiles/")) and (root / path).exists()
    return f"{option}{equals}{root / path}" if shipped and not Path(path).exists() else argument


@click.command()
def config() -> None:
    """Print every setting, with its default and its meaning."""
    from pecvel.config.tree import Config, documented_yaml

    click.echo(documented_yaml(Config()), nl=False)


@click.command(hidden=True)
@click.argument("name")
@click.argument("inputs", nargs=-1, type=FILE)
@click.option("--settings", default="{}", help="The stage's settings, as JSON.")
@click.option("--arguments", default="{}", help="Its keyword arguments, as JSON.")
@click.option("--ranks", type=int, help="MPI ranks, for a distributed stage.")
@click.option("--launcher", help="The command that starts them.")
@click.option("--checkpoint-minutes", type=float, help="For a stage that can be resumed.")
@click.option("--out", type=FILE, required=True)
def stage(
    name: str,
    inputs: tuple[Path, ...],
    settings: str,
    arguments: str,
    ranks: int | None,
    launcher: str | None,
    checkpoint_minutes: float | None,
    out: Path,
) -> None:
    """Run one stage, as a rule does. If it yields results, their attributes fill in {} in --out."""

    def compute(**extra: Any) -> Any:
        from pecvel.core import storage

        if checkpoint_minutes is not None:
            extra["checkpoint"] = storage.checkpoint_path(out), 60 * checkpoint_minutes
        function = pkgutil.resolve_name(stage_function(name))
        model = next(iter(inspect.get_annotations(function).values()))
        # Postponed annotations are text, and the others may name what is not imported yet.
        model = vars(sys.modules[function.__module__]).get(model, model)
        own = model.parse(json.loads(settings))
        return function(own, *map(storage.read, inputs), **json.loads(arguments), **extra)

    if ranks is None:
        from pecvel.core import storage

        if isinstance(result := compute(), Iterator):
            for one in result:
                storage.write(one, str(out).format_map(one.attrs))
        else:
            storage.write(result, out)
    else:
        on_ranks(ranks, launcher, out, lambda comm: compute(comm=comm))


@click.command(hidden=True)
@click.argument("name")
@click.argument("data", type=FILE)
@click.argument("outputs", nargs=-1, type=FILE)
def draw(name: str, data: Path, outputs: tuple[Path, ...]) -> None:
    """Draw one figure from its data, as a rule does."""
    from pecvel.core import storage
    from pecvel.core.render import render

    render(name, storage.read(data), outputs)


@click.command(hidden=True)
@click.argument("name")
@click.argument("data", type=FILE)
@click.argument("output", type=FILE)
def tabulate(name: str, data: Path, output: Path) -> None:
    """Write one Markdown report from its data, as a rule does."""
    from pecvel.core import storage
    from pecvel.core.markdown import write

    write(name, storage.read(data), output)


@click.command(hidden=True)
@click.argument("catalog", type=FILE)
@click.argument("output", type=FILE)
def csv(catalog: Path, output: Path) -> None:
    """Write a catalogue as CSV, as a rule does."""
    from pecvel.catalogs.export import write_csv
    from pecvel.core import storage

    write_csv(storage.read(catalog), output)


COMMANDS = [run, config, stage, draw, tabulate, csv]
