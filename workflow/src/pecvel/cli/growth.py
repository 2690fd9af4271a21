"""`pecvel growth`."""

from itertools import chain
from pathlib import Path
from typing import Any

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
    given_of,
    options,
    refuse,
)
from pecvel.cli.reading import reading_options, table_of
from pecvel.errors import InputError
from pecvel.fields.gravity.settings import GravitySettings, GridSettings
from pecvel.growth.figures import GRAVITY_VIEWS, GROWTH_VIEWS
from pecvel.growth.settings import GrowthSettings

_SURVEY, _GRID = "Redshift survey: ", "Density grid: "
_MAPS = ("survey_mask", "survey_depth")


def _gravity(given: dict[str, Any], cosmology: dict[str, Any]) -> Any:
    from pecvel import growth as calls

    survey, grid = given["redshift_survey"], given["density_grid"]
    maps = given_of({name: given[name] for name in _MAPS})
    if grid and not survey:
        refuse("describes a redshift survey", given["survey_reading"], given["gravity"], maps)
        return calls.grid_gravity(grid, **given["grid"])
    if grid or not survey:
        raise InputError("give either --redshift-survey or --density-grid")
    refuse("describes a density grid", given["grid"])
    with table_of(survey, given["survey_reading"]) as table:
        return calls.survey_gravity(table, cosmology=cosmology, **given["gravity"], **maps)


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The result to write, as NetCDF.")
@options(GrowthSettings, "fit")
@reading_options()
@click.option("--redshift-survey", type=FILE, help="A flux-limited table, such as 2MRS.")
@reading_options("survey_", distances=False, about=_SURVEY)
@options(GravitySettings, "gravity", about=_SURVEY)
@click.option("--survey-mask", type=FILE, help="Its completeness, 0 to 1, as a HEALPix FITS map.")
@click.option("--survey-depth", type=FILE, help="Its magnitude limit, as a HEALPix FITS map.")
@click.option("--density-grid", type=FILE, help="Your own grid instead: NetCDF, FITS or .npy.")
@options(GridSettings, "grid", names={"cell": "grid_cell", "reach": "grid_reach"}, about=_GRID)
@click.option("--gravity-out", type=FILE, help="Also write the density and velocity grid.")
@FIGURE_FOLDER
@CONFIGFILE
def growth(catalog: Path, out: Path, fit: Given, reading: Given, **given: Any) -> None:
    """Measure fσ8 by comparing a table of distances with the gravity of a redshift survey."""
    from pecvel import growth as calls
    from pecvel.core import storage
    from pecvel.growth.summary import growth_summary

    cosmology, grid_out = configured(given["configfile"])["cosmology"], given["gravity_out"]
    GrowthSettings.parse(fit)
    drawn = figure_files(given["figures"], GROWTH_VIEWS | GRAVITY_VIEWS)
    inputs = map(given.get, ("redshift_survey", "density_grid", *_MAPS))
    check_outputs([catalog, *inputs], [out, grid_out, *chain(*drawn.values())])
    with table_of(catalog, reading) as table:
        gravity = _gravity(given, cosmology)
        if grid_out:
            storage.write(gravity, grid_out)
        result = calls.growth(table, gravity, cosmology=cosmology, **fit)
    storage.write(result, out)
    click.echo(growth_summary(result))
    draw_figures(result, drawn)
    draw_figures(gravity, drawn)


COMMANDS = [growth]
