"""`pecvel calibrate`."""

from itertools import chain
from pathlib import Path

import click

from pecvel.catalogs.reading.settings import TableOptions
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
from pecvel.growth.calibration.settings import CalibrationSettings, PlaneSettings
from pecvel.growth.figures import CALIBRATION_VIEWS


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The catalogue to write, as NetCDF.")
@options(CalibrationSettings, "fit")
@reading_options(distances=False)
@click.option("--plane-only", is_flag=True, help="Fit a plane to physical radii; no distances.")
@options(PlaneSettings, "plane", without=TableOptions.model_fields, about="With --plane-only. ")
@FIGURE_FOLDER
@CONFIGFILE
def calibrate(
    catalog: Path,
    out: Path,
    fit: Given,
    reading: Given,
    plane_only: bool,
    plane: Given,
    figures: Path | None,
    configfile: Path | None,
) -> None:
    """Fit Tully-Fisher or the Fundamental Plane, and give each galaxy a distance."""
    from pecvel import growth as calls
    from pecvel.core import storage
    from pecvel.growth.calibration.summary import calibration_summary, plane_summary

    drawn = figure_files(figures, CALIBRATION_VIEWS)
    check_outputs([catalog], [out, *chain(*drawn.values())])
    if plane_only:
        unused = given_of({"configfile": configfile, "preset": reading.get("preset")})
        refuse("does not go with --plane-only", fit, unused)
        result = calls.fit_plane(catalog, **reading, **plane)
    else:
        refuse("needs --plane-only", plane)
        with table_of(catalog, reading) as table:
            result = calls.calibrate(table, cosmology=configured(configfile)["cosmology"], **fit)
    storage.write(result, out)
    click.echo((plane_summary if plane_only else calibration_summary)(result))
    draw_figures(result, drawn)


COMMANDS = [calibrate]
