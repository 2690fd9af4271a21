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
    Options,
    check_outputs,
    configured,
    draw_figures,
    figure_files,
    given_of,
    options,
    refuse,
)
from pecvel.cli.reading import reading_options, table_of
from pecvel.cli.survey import SURVEY_FILES, gravity_from, survey_options
from pecvel.errors import InputError
from pecvel.fields.gravity.settings import GridSettings
from pecvel.growth.alone.settings import NEEDS_GRAVITY, ONLY_ALONE, AloneSettings
from pecvel.growth.figures import ALONE_VIEWS, GRAVITY_VIEWS, GROWTH_VIEWS
from pecvel.growth.settings import GrowthSettings

_GRID = "Density grid: "


def _gravity(given: dict[str, Any], cosmology: dict[str, Any]) -> Any:
    from pecvel import growth as calls

    if not (grid := given["density_grid"]):
        refuse("describes a density grid", given["grid"])
    gravity = gravity_from(given, cosmology)
    return calls.grid_gravity(grid, **given["grid"]) if grid else gravity


def _check_options(fit: Options, given: Options) -> None:
    """Refuse those of the other kind of fit, and bad values, before anything is read."""
    if given["redshift_survey"] and given["density_grid"]:
        raise InputError("give either --redshift-survey or --density-grid, not both")
    if given["redshift_survey"] or given["density_grid"]:
        refuse(ONLY_ALONE, given["alone"])
        GrowthSettings.parse(fit)
        return
    others = {key: fit[key] for key in fit if key not in AloneSettings.model_fields}
    refuse(NEEDS_GRAVITY, others, given_of({"gravity_out": given["gravity_out"]}))
    AloneSettings.parse(fit | given["alone"])


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The result to write, as NetCDF.")
@options(GrowthSettings, "fit")
@options(AloneSettings, "alone", without=GrowthSettings.model_fields, about="Velocities alone: ")
@reading_options()
@survey_options()
@click.option("--density-grid", type=FILE, help="Your own grid instead: NetCDF, FITS or .npy.")
@options(GridSettings, "grid", names={"cell": "grid_cell", "reach": "grid_reach"}, about=_GRID)
@click.option("--gravity-out", type=FILE, help="Also write the density and velocity grid.")
@FIGURE_FOLDER
@CONFIGFILE
def growth(catalog: Path, out: Path, fit: Given, reading: Given, **given: Any) -> None:
    """Measure fσ8 from a table of distances, against a redshift survey's gravity or alone."""
    from pecvel import growth as calls
    from pecvel.core import storage
    from pecvel.growth.alone.summary import alone_summary
    from pecvel.growth.summary import growth_summary

    cosmology, grid_out = configured(given["configfile"])["cosmology"], given["gravity_out"]
    _check_options(fit, given)
    drawn = figure_files(given["figures"], GROWTH_VIEWS | ALONE_VIEWS | GRAVITY_VIEWS)
    inputs = map(given.get, ("density_grid", *SURVEY_FILES))
    check_outputs(
        [catalog, reading.get("covariance"), *inputs], [out, grid_out, *chain(*drawn.values())]
    )
    with table_of(catalog, reading) as table:
        gravity = _gravity(given, cosmology)
        if grid_out:
            storage.write(gravity, grid_out)
        result = calls.growth(table, gravity, cosmology=cosmology, **fit, **given["alone"])
    storage.write(result, out)
    click.echo(alone_summary(result) if gravity is None else growth_summary(result))
    draw_figures(result, drawn)
    if gravity is not None:
        draw_figures(gravity, drawn)


COMMANDS = [growth]
