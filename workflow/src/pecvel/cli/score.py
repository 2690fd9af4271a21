"""`pecvel score`."""

import re
from itertools import chain
from pathlib import Path

import click

from pecvel.cli.options import (
    CONFIGFILE,
    FIGURE_FOLDER,
    FILE,
    Given,
    check_outputs,
    configured,
    draw_figures,
    figure_files,
    options,
)
from pecvel.cli.reading import reading_options, table_of
from pecvel.errors import InputError
from pecvel.prediction.real_sky.settings import FoldSettings, JudgeSettings


def _named(word: str) -> tuple[str, Path]:
    """The name and the file of a field, which is given as NAME=FILE or FILE."""
    name, equals, path = word.partition("=")
    if equals and not Path(word).exists():
        return name, Path(path)
    return re.sub(r"^\W|[^\w.+-]", "_", Path(word).stem)[:100], Path(word)


@click.command()
@click.argument("distances", type=FILE)
@click.argument("fields", metavar="[NAME=]FIELD...", nargs=-1)
@click.option("--out", type=FILE, help="Also write the scores, as NetCDF.")
@click.option(
    "--velocities",
    type=(str, str),
    metavar="[NAME=]FILE COLUMN",
    multiple=True,
    help="A field as a column of radial velocities, row by row with DISTANCES. Repeatable.",
)
@options(JudgeSettings, "cuts")
@options(FoldSettings, "folding")
@reading_options()
@FIGURE_FOLDER
@CONFIGFILE
def score(
    distances: Path,
    fields: tuple[str, ...],
    out: Path | None,
    velocities: tuple[tuple[str, str], ...],
    cuts: Given,
    folding: Given,
    reading: Given,
    figures: Path | None,
    configfile: Path | None,
) -> None:
    """Rank maps and other flow fields by how well they predict distances.

    Each FIELD is a NetCDF file: a map, or a grid that is laid out as a map is.
    """
    named = [_named(word) for word in (*fields, *(word for word, _ in velocities))]
    names, paths = [name for name, _ in named], [path for _, path in named]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"two fields are called {name!r}; name them, as in other={name}.nc")
    drawn = figure_files(figures, ["real_sky"])
    check_outputs([distances, *paths, reading.get("covariance")], [out, *chain(*drawn.values())])
    from pecvel.core import storage
    from pecvel.prediction.real_sky import calls, page

    given: dict[str, calls.Given] = dict(named)
    for (name, path), (_, column) in zip(named[len(fields) :], velocities, strict=True):
        given[name] = {"path": path, "column": column}
    with table_of(distances, reading) as table:
        result = calls.score(table, given, **configured(configfile), **cuts, **folding)
    if out:
        storage.write(result, out)
    click.echo(page.page(result), nl=False)
    draw_figures(result, drawn)


COMMANDS = [score]
