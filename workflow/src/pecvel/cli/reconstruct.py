"""`pecvel reconstruct`, and the hidden commands that the rules for real catalogues call."""

from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import (
    CONFIGFILE,
    EXISTING,
    FIGURE_FOLDER,
    FILE,
    FOLDER,
    Given,
    check_outputs,
    configured,
    draw_figures,
    figure_files,
    given_of,
    options,
    refuse,
)
from pecvel.cli.reading import reading_options, readings_of, table_of
from pecvel.cli.survey import SURVEY_FILES, gravity_from, survey_options
from pecvel.growth.figures import FOOTPRINT
from pecvel.reconstruct.figures import MAP_VIEWS
from pecvel.reconstruct.settings import (
    GRAVITY_NAMES,
    NEEDS_DISTANCES,
    MapSettings,
    needing_distances,
)


@click.command()
@click.argument("catalogs", type=FILE, nargs=-1, metavar="[CATALOG]...")
@click.option("--out", type=FILE, required=True, help="The map to write, as NetCDF.")
@options(MapSettings, "fit", names={"mv_radii": "mv_radius"})
@reading_options(several=True)
@survey_options(GRAVITY_NAMES)
@click.option("--density-grid", type=EXISTING, help="n(r) for the modified estimator.")
@click.option("--seed", type=int, help="Seed of the realisations and folds.  [default: 1]")
@FIGURE_FOLDER
@click.option("--fits", type=FILE, help="Also write the map as FITS.")
@CONFIGFILE
def reconstruct(
    catalogs: tuple[Path, ...], out: Path, fit: Given, reading: Given, **given: Any
) -> None:
    """Make a velocity map from tables of distances, a redshift survey, or both.

    It comes with its bulk flow and, if there are distances, with H0. Of several tables, one
    takes a reading option whose value begins with its number, as in --column 2:mu=DM.
    """
    from pecvel.core import storage
    from pecvel.reconstruct import calls
    from pecvel.reconstruct.summary import summary

    drawn, fits = figure_files(given["figures"], [*MAP_VIEWS, FOOTPRINT]), given["fits"]
    each = readings_of(reading, len(catalogs))
    inputs = [*catalogs, *(one.get("covariance") for one in each)]
    inputs += map(given.get, ("density_grid", *SURVEY_FILES))
    check_outputs(inputs, [out, fits, *chain(*drawn.values())])
    own = given_of({name: given[name] for name in ("density_grid", "seed")})
    call = configured(given["configfile"]) | own | fit
    if not catalogs and given["redshift_survey"]:
        unused = Given(dict.fromkeys(needing_distances(fit)), fit.names)
        refuse(NEEDS_DISTANCES, unused, reading)
    calls.feasible(fit)
    with ExitStack() as stack:
        tables = list(map(stack.enter_context, map(table_of, catalogs, each)))
        call["redshift_survey"] = gravity_from(given, call["cosmology"])
        result = calls.reconstruct(tables, **call)
    storage.write(result, out)
    click.echo(summary(result))
    if fits:
        from pecvel.reconstruct.fits_file import write_fits

        write_fits(result, fits)
    draw_figures(result, drawn)


@click.command(hidden=True)
@click.argument("data", type=FILE)
@click.argument("output", type=FILE)
def export(data: Path, output: Path) -> None:
    """Write a map as FITS and print its summary, as a rule does."""
    from pecvel.core import storage
    from pecvel.reconstruct.fits_file import write_fits
    from pecvel.reconstruct.summary import summary

    write_fits(storage.read(data), output)
    click.echo(summary(storage.read(data)))


@click.command(hidden=True)
@click.argument("folder", type=FOLDER)
@click.option("--url", default="", help="The folder on the server; by default that of CDS.")
def download(folder: Path, url: str) -> None:
    """Fetch the Cosmicflows-4 groups, as a rule does."""
    from pecvel.catalogs.download import CF4_URL, download_cf4

    download_cf4(folder, url or CF4_URL)


COMMANDS = [reconstruct, export, download]
