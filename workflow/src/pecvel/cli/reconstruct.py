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
    check_outputs,
    configured,
    distance_options,
    figure_files,
    given_of,
)
from pecvel.cli.reading import READING, reading_of, reading_options, table_of


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The map to write, as NetCDF.")
@click.option(
    "--estimator",
    help="hybrid, redshift, distance, mean-distance, modified or coupled; by default what suits "
    "the relation.",
)
@click.option("--cz-min", type=float, help="Lowest CMB-frame redshift [km/s].")
@click.option("--cz-max", type=float, help="Highest CMB-frame redshift [km/s].")
@click.option("--sigma-v", type=float, help="Random velocity [km/s]; fitted unless given.")
@click.option("--smoothing", type=float, help="Standard deviation of a Gaussian [Mpc/h]; 5.")
@click.option("--axes", help="supergalactic (default) or galactic, for the grid and all vectors.")
@click.option(
    "--realizations", type=int, help="Draws that give the errors; 40. 0 is the mean alone."
)
@reading_options(*READING)
@distance_options
@click.option("--bias", type=float, help="Linear bias, for the coupled estimator; 1.")
@click.option("--density-grid", type=EXISTING, help="n(r) for the modified estimator.")
@click.option("--radius", type=float, help="Half-width of the map [Mpc/h]; 200.")
@click.option("--cell", type=float, help="Side of a cell [Mpc/h]; 4.")
@click.option(
    "--mv-radius",
    "mv_radii",
    type=float,
    multiple=True,
    help="Of a minimum-variance flow [Mpc/h]; repeatable; 50, 100 and 150. Needs realisations.",
)
@click.option("--folds", type=int, help="Cross-validation folds; 5, or 0 without realisations.")
@click.option("--seed", type=int, help="Seed of the realisations and folds; 1.")
@FIGURE_FOLDER
@click.option("--landmarks/--no-landmarks", default=None, help="Name real clusters in the figures.")
@click.option("--fits", type=FILE, help="Also write the map as FITS.")
@CONFIGFILE
def reconstruct(
    catalog: Path,
    out: Path,
    figures: Path | None,
    fits: Path | None,
    configfile: Path | None,
    **options: Any,
) -> None:
    """Make a velocity map, with its bulk flow and H0, from a table of distances."""
    from pecvel.core import storage
    from pecvel.reconstruct import reconstruct as solve
    from pecvel.reconstruct.calls import feasible
    from pecvel.reconstruct.figures import MAP_VIEWS
    from pecvel.reconstruct.settings import MapSettings
    from pecvel.reconstruct.summary import summary

    drawn = figure_files(figures, MAP_VIEWS)
    inputs = [catalog, configfile, options["density_grid"]]
    check_outputs(inputs, [out, fits, *chain(*drawn.values())])
    given = configured(configfile) | given_of(options)
    reading = reading_of(given)
    feasible({key: given[key] for key in given.keys() & MapSettings.model_fields})
    with table_of(catalog, reading) as table:
        result = solve(table, **given)
    storage.write(result, out)
    click.echo(summary(result))
    if fits:
        from pecvel.reconstruct.fits_file import write_fits

        write_fits(result, fits)
    for name, paths in drawn.items():
        from pecvel.core.render import render

        render(f"pecvel.reconstruct.figures.{name}", result, paths)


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
