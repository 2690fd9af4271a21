"""`pecvel basins`."""

from pathlib import Path

import click

from pecvel.basins.settings import BasinSettings
from pecvel.cli.options import (
    EXISTING,
    FIGURE_FOLDER,
    FILE,
    Options,
    check_outputs,
    draw_figures,
    figure_files,
    options,
)
from pecvel.errors import InputError


@click.command()
@click.argument("map", type=EXISTING)
@click.option("--out", type=FILE, required=True, help="The basins to write, as NetCDF.")
@options(BasinSettings, "given", without=["places"])
@click.option(
    "--place",
    type=(str, float, float, float),
    multiple=True,
    metavar="NAME L B R",
    help="Also report this place: Galactic l and b [degrees], and distance [Mpc/h]. Repeatable.",
)
@click.option("--seed", type=int, default=1, help="Seed of the realisations.  [default: 1]")
@FIGURE_FOLDER
def basins(
    map: Path,
    out: Path,
    given: Options,
    place: tuple[tuple[str, float, float, float], ...],
    seed: int,
    figures: Path | None,
) -> None:
    """Find the attractors and repellers of a MAP's flow, and their basins."""
    from pecvel.basins.calls import find_basins
    from pecvel.basins.summary import summary
    from pecvel.core import storage

    drawn, places = figure_files(figures, ["basins"]), {name: where for name, *where in place}
    if len(places) < len(place):
        raise InputError("two places have the same name; give each its own")
    check_outputs([map], [out, *drawn.get("basins", [])])
    result = find_basins(map, seed=seed, places=places, **given)
    storage.write(result, out)
    click.echo(summary(result))
    draw_figures(result, drawn)


COMMANDS = [basins]
