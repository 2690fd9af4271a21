"""`pecvel reconstruct`, and the hidden commands that the rules for real catalogues call."""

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
)
from pecvel.cli.reading import reading_options, table_of
from pecvel.reconstruct.figures import MAP_VIEWS
from pecvel.reconstruct.settings import MapSettings


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The map to write, as NetCDF.")
@options(MapSettings, "fit", names={"mv_radii": "mv_radius"})
@reading_options()
@click.option("--density-grid", type=EXISTING, help="n(r) for the modified estimator.")
@click.option("--seed", type=int, help="Seed of the realisations and folds.  [default: 1]")
@FIGURE_FOLDER
@click.option("--fits", type=FILE, help="Also write the map as FITS.")
@CONFIGFILE
def reconstruct(
    catalog: Path,
    out: Path,
    fit: Given,
    reading: Given,
    figures: Path | None,
    fits: Path | None,
    configfile: Path | None,
    **given: Any,
) -> None:
    """Make a velocity map, with its bulk flow and H0, from a table of distances."""
    from pecvel.core import storage
    from pecvel.reconstruct import calls
    from pecvel.reconstruct.summary import summary

    drawn = figure_files(figures, MAP_VIEWS)
    check_outputs([catalog, given["density_grid"]], [out, fits, *chain(*drawn.values())])
    calls.feasible(fit)
    with table_of(catalog, reading) as table:
        result = calls.reconstruct(table, **configured(configfile) | given_of(given) | fit)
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
