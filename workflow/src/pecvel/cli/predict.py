"""`pecvel predict`, and the hidden command that its rule calls."""

from itertools import chain
from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import (
    FIGURE_FOLDER,
    FILE,
    Given,
    check_outputs,
    draw_figures,
    figure_files,
    options,
)
from pecvel.errors import InputError
from pecvel.prediction.figures import PREDICTION_VIEWS
from pecvel.prediction.settings import PredictionSettings, TargetSettings

_SUFFIXES = (".csv", ".ecsv", ".fits", ".nc")


@click.command()
@click.argument("stored", metavar="MAP", type=FILE)
@click.argument("targets", type=FILE)
@click.option("--out", type=FILE, required=True, help=f"The table: {', '.join(_SUFFIXES)}.")
@click.option("--covariance", type=FILE, help="Also write that of the velocities, as .npy.")
@options(PredictionSettings, "wanted", without=["covariance"])
@options(TargetSettings, "reading", names={"columns": "column"})
@click.option("--seed", type=int, default=1, show_default=True, help="Seed of the draws.")
@FIGURE_FOLDER
def predict(
    stored: Path,
    targets: Path,
    out: Path,
    covariance: Path | None,
    wanted: Given,
    reading: Given,
    seed: int,
    figures: Path | None,
) -> None:
    """Give any objects their velocities and cosmological redshifts, from a map."""
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"the suffix of {out} picks its format; use {', '.join(_SUFFIXES)}")
    if covariance and covariance.suffix != ".npy":
        raise InputError(f"the covariance is written for numpy.load; end {covariance} in .npy")
    drawn = figure_files(figures, PREDICTION_VIEWS)
    check_outputs([stored, targets], [out, covariance, *chain(*drawn.values())])
    from pecvel.prediction import calls

    result = calls.predict(
        stored, targets, seed=seed, covariance=bool(covariance), **wanted | reading
    )
    _write(result, out, covariance)
    draw_figures(result, drawn)


def _write(result: Any, out: Path, covariance: Path | None) -> None:
    from pecvel.prediction.export import write_covariance, write_prediction
    from pecvel.prediction.summary import summary

    write_prediction(result, out)
    if covariance:
        write_covariance(result, covariance)
    click.echo(summary(result))


@click.command(hidden=True)
@click.argument("data", type=FILE)
@click.argument("output", type=FILE)
def export_prediction(data: Path, output: Path) -> None:
    """Write a prediction as a table and print its summary, as a rule does."""
    from pecvel.core import storage

    _write(storage.read(data), output, None)


COMMANDS = [predict, export_prediction]
