"""Argument types and checks that commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from pecvel.errors import InputError
from pecvel.resources import require_writable

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

CONFIGFILE = click.option(
    "--configfile", type=EXISTING, help="Workflow settings, for their cosmology."
)
FIGURE_FOLDER = click.option("--figures", type=FOLDER, help="Draw the figures into this folder.")

Options = dict[str, Any]


def distance_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of `pecvel.stages.distance_settings`."""
    helps = {
        "--outlier-share": "Share of the distances that are outliers; fitted unless given.",
        "--error-scale": "Factor on the stated errors; fitted for each survey unless given.",
        "--zero-point-drift": "Rms drift of ln d with redshift; fitted unless given, 0 for none.",
    }
    for name, text in helps.items():
        command = click.option(name, type=float, help=text)(command)
    relation = "inverse (default), forward, or corrected for Malmquist bias."
    return click.option("--relation", help=relation)(command)


def given_of(options: Options) -> Options:
    """The options that the user set. The stages hold the defaults of the others."""
    return {key: value for key, value in options.items() if value not in (None, ())}


def take(options: Options, names: Iterable[str]) -> Options:
    """Those of `names` that are among `options`, which loses them."""
    return {name: options.pop(name) for name in names if name in options}


def refuse(options: Options, reason: str) -> None:
    """Raise an error that names the first of `options`, if there is one."""
    for name in options:
        raise InputError(f"--{name.replace('_', '-')} {reason}; leave it out")


def configured(configfile: Path | None) -> Options:
    """The `cosmology` and `seed` of a file of workflow settings, or the defaults."""
    from pecvel.config.tree import file_settings

    return file_settings(configfile, {}).model_dump(include={"cosmology", "seed"})


def figure_files(folder: Path | None, names: Iterable[str]) -> dict[str, list[Path]]:
    """The PDF and PNG of each figure; there are none without a `folder`."""
    return {n: [folder / f"{n}.pdf", folder / f"{n}.png"] for n in names} if folder else {}


def check_outputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse now what would lose a file, or fail only after minutes of work.

    The command's --configfile, and the power table that it names, count as inputs too.
    """
    configfile = click.get_current_context().params.get("configfile")
    power_table = configured(configfile)["cosmology"]["power_table"]
    taken = [Path(path).resolve() for path in (*inputs, configfile, power_table) if path]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} would overwrite an input or another output; rename it")
        taken.append(path.resolve())
        require_writable(taken[-1].parent, path)
