"""`pecvel growth`."""

from itertools import chain
from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import (
    CONFIGFILE,
    FIGURE_FOLDER,
    FILE,
    Options,
    check_outputs,
    configured,
    distance_options,
    figure_files,
    given_of,
    refuse,
    take,
)
from pecvel.cli.reading import READING, SURVEY_READING, reading_of, reading_options, table_of
from pecvel.errors import InputError

_MAPS = ("survey_mask", "survey_depth")
_OF_SURVEY = (*SURVEY_READING, "mag_limit", "radius", *_MAPS)
_OF_GRID = ("grid_cell", "grid_reach", "galaxy_sigma8", "noise_power")


def _gravity(survey: Path | None, grid: Path | None, options: Options, cosmology: Options) -> Any:
    from pecvel import growth as calls

    of_survey, of_grid = take(options, _OF_SURVEY), take(options, _OF_GRID)
    if grid and not survey:
        refuse(of_survey, "describes a redshift survey")
        return calls.grid_gravity(grid, **{k.removeprefix("grid_"): v for k, v in of_grid.items()})
    if grid or not survey:
        raise InputError("give either --redshift-survey or --density-grid")
    refuse(of_grid, "describes a density grid")
    with table_of(survey, reading_of(of_survey, "survey_"), "survey_") as table:
        return calls.survey_gravity(table, cosmology=cosmology, **of_survey)


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--redshift-survey", type=FILE, help="A flux-limited table, such as 2MRS.")
@click.option("--out", type=FILE, required=True, help="The result to write, as NetCDF.")
@click.option("--smoothing", type=float, help="Standard deviation of a Gaussian [Mpc/h]; 20.")
@click.option("--cz-min", type=float, help="Lowest CMB-frame redshift [km/s]; 2000.")
@click.option("--cz-max", type=float, help="Highest CMB-frame redshift [km/s]; 16000.")
@click.option(
    "--method",
    help="redshift-space, marginalised, redshift, hybrid, distance, mean-distance or rescaled; by "
    "default what suits the relation.",
)
@distance_options
@click.option("--scan/--no-scan", default=None, help="Repeat over methods, smoothings and cuts.")
@reading_options(*READING, *SURVEY_READING)
@click.option(
    "--mag-limit", type=float, help="Its faintest magnitude to use; inferred unless given."
)
@click.option("--survey-mask", type=FILE, help="Its completeness, 0 to 1, as a HEALPix FITS map.")
@click.option("--survey-depth", type=FILE, help="Its magnitude limit, as a HEALPix FITS map.")
@click.option("--radius", type=float, help="Depth to which it is used [Mpc/h]; 200.")
@click.option("--density-grid", type=FILE, help="Your own grid instead: NetCDF, FITS or .npy.")
@click.option("--grid-cell", type=float, help="Its cell [Mpc/h], if it states no geometry.")
@click.option("--grid-reach", type=float, help="Distance beyond which it holds no data [Mpc/h].")
@click.option("--galaxy-sigma8", type=float, help="Its galaxies' bias times the linear σ8.")
@click.option("--noise-power", type=float, help="Its white noise [(Mpc/h)³]; 1000.")
@click.option("--gravity-out", type=FILE, help="Also write the density and velocity grid.")
@FIGURE_FOLDER
@CONFIGFILE
def growth(catalog: Path, out: Path, **options: Any) -> None:
    """Measure fσ8 by comparing a table of distances with the gravity of a redshift survey."""
    from pecvel import growth as calls
    from pecvel.core import storage
    from pecvel.growth.figures import FOOTPRINT, GROWTH_VIEWS
    from pecvel.growth.settings import GrowthSettings
    from pecvel.growth.summary import growth_summary

    names = ("redshift_survey", "density_grid", "configfile", "gravity_out", "figures")
    survey, grid, configfile, grid_out, folder = map(options.pop, names)
    given, cosmology = given_of(options), configured(configfile)["cosmology"]
    of_gravity = take(given, _OF_SURVEY + _OF_GRID)
    reading = reading_of(given)
    settings = GrowthSettings.parse(given)
    views = [view for view in GROWTH_VIEWS if view != "scan" or settings.scan]
    drawn = figure_files(folder, [*views, FOOTPRINT] if survey else views)
    maps = map(of_gravity.get, _MAPS)
    check_outputs(
        [catalog, survey, grid, configfile, *maps], [out, grid_out, *chain(*drawn.values())]
    )
    with table_of(catalog, reading) as table:
        gravity = _gravity(survey, grid, of_gravity, cosmology)
        if grid_out:
            storage.write(gravity, grid_out)
        result = calls.growth(table, gravity, cosmology=cosmology, **given)
    storage.write(result, out)
    click.echo(growth_summary(result))
    for view, paths in drawn.items():
        from pecvel.core.render import render

        if view == FOOTPRINT:
            render("pecvel.growth.figures.footprint", gravity, paths)
        else:
            render(f"pecvel.growth.figures.{view}", result, paths)


COMMANDS = [growth]
