"""`pecvel growth` and `pecvel calibrate`."""

from pathlib import Path
from typing import Any

import click

from pecvel.commands.options import EXISTING, FILE, FOLDER, check_outputs, parse_columns
from pecvel.errors import InputError

_OF_SURVEY = ("survey_preset", "survey_column", "mag_limit", "radius")
_OF_GRID = ("grid_cell", "grid_reach", "galaxy_sigma8", "noise_power")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, ())}


def _taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name in options:
        raise InputError(f"--{name.replace('_', '-')} {reason}; leave it out")


def _cosmology(configfile: Path | None) -> dict[str, Any]:
    from pecvel.config import read_file, simulation_config

    return simulation_config(read_file(configfile) if configfile else {}, {}).cosmology.model_dump()


def _gravity(
    survey: Path | None, grid: Path | None, options: dict[str, Any], cosmology: dict[str, Any]
) -> Any:
    from pecvel import growth as calls

    of_survey, of_grid = _taken(options, _OF_SURVEY), _taken(options, _OF_GRID)
    if grid and not survey:
        _refuse(of_survey, "describes a redshift survey")
        return calls.grid_gravity(grid, **{k.removeprefix("grid_"): v for k, v in of_grid.items()})
    if grid or not survey:
        raise InputError("give either --redshift-survey or --density-grid")
    _refuse(of_grid, "describes a density grid")
    columns = parse_columns(of_survey.pop("survey_column", ()))
    table = calls.read(survey, of_survey.pop("survey_preset", None), columns)
    return calls.survey_gravity(table, cosmology=cosmology, **of_survey)


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--redshift-survey", type=FILE, help="A flux-limited, all-sky table, such as 2MRS.")
@click.option("--out", type=FILE, required=True, help="The result to write, as NetCDF.")
@click.option("--smoothing", type=float, help="Standard deviation of a Gaussian [Mpc/h]; 20.")
@click.option("--cz-min", type=float, help="Lowest CMB-frame redshift [km/s]; 2000.")
@click.option("--cz-max", type=float, help="Highest CMB-frame redshift [km/s]; 16000.")
@click.option(
    "--method",
    help="redshift-space (default), marginalised, redshift, hybrid, distance or mean-distance.",
)
@click.option("--scan/--no-scan", default=None, help="Repeat over methods, smoothings and cuts.")
@click.option("--preset", help="A known layout of CATALOG; recognised unless given.")
@click.option("--column", multiple=True, metavar="ROLE=NAME", help="Name a column; repeatable.")
@click.option("--survey-preset", help="As --preset, for the redshift survey.")
@click.option("--survey-column", multiple=True, metavar="ROLE=NAME", help="As --column, for it.")
@click.option("--mag-limit", type=float, help="To which it is complete; by default its faintest.")
@click.option("--radius", type=float, help="Depth to which it is used [Mpc/h]; 200.")
@click.option("--density-grid", type=FILE, help="Your own grid instead: NetCDF, FITS or .npy.")
@click.option("--grid-cell", type=float, help="Its cell [Mpc/h], if it states no geometry.")
@click.option("--grid-reach", type=float, help="Distance beyond which it holds no data [Mpc/h].")
@click.option("--galaxy-sigma8", type=float, help="Its galaxies' bias times the linear σ8.")
@click.option("--noise-power", type=float, help="Its white noise [(Mpc/h)³]; 1000.")
@click.option("--gravity-out", type=FILE, help="Also write the density and velocity grid.")
@click.option("--figures", type=FOLDER, help="Draw the figures into this folder.")
@click.option("--configfile", type=EXISTING, help="Workflow settings, for their cosmology.")
def growth(catalog: Path, out: Path, column: tuple[str, ...], **options: Any) -> None:
    """Measure fσ8 by comparing a table of distances with the gravity of a redshift survey."""
    from pecvel import growth as calls
    from pecvel import storage
    from pecvel.reports.growth import growth_summary
    from pecvel.stages.growth import FIGURES, Settings

    names = ("redshift_survey", "density_grid", "configfile", "gravity_out", "figures", "preset")
    survey, grid, configfile, grid_out, folder, preset = map(options.pop, names)
    given, cosmology = _given(options), _cosmology(configfile)
    of_gravity = _taken(given, _OF_SURVEY + _OF_GRID)
    settings = Settings.parse(given)
    views = [view for view in FIGURES if folder and (view != "scan" or settings.scan)]
    drawn = {view: [folder / f"{view}.{suffix}" for suffix in ("pdf", "png")] for view in views}
    outputs = [out, *filter(None, [grid_out]), *(path for pair in drawn.values() for path in pair)]
    check_outputs([catalog, *filter(None, [survey, grid, configfile])], outputs)
    table = calls.read(catalog, preset, parse_columns(column))
    gravity = _gravity(survey, grid, of_gravity, cosmology)
    if grid_out:
        storage.write(gravity, grid_out)
    result = calls.growth(table, gravity, cosmology=cosmology, **given)
    storage.write(result, out)
    click.echo(growth_summary(result))
    for view, paths in drawn.items():
        from pecvel.figures.render import render

        render(f"growth_{view}", result, paths)


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The catalogue to write, as NetCDF.")
@click.option("--relation", help="inverse (default), or forward for a magnitude-limited sample.")
@click.option("--curvature", is_flag=True, default=None, help="Fit a quadratic term too.")
@click.option("--mag-limit", type=float, help="Faintest magnitude to keep.")
@click.option("--speed-min", type=float, help="Lowest log_width or log_dispersion to keep.")
@click.option("--cz-min", type=float, help="Lowest CMB-frame redshift in the fit [km/s]; 2000.")
@click.option("--cz-max", type=float, help="Highest redshift in the fit [km/s]; 30000.")
@click.option("--sigma-v", type=float, help="Random motion that no flow shares [km/s]; 250.")
@click.option("--h", type=float, help="H0/(100 km/s/Mpc) in which to give the moduli; 0.6766.")
@click.option("--preset", help="A known layout, such as cf4-tully-fisher-i.")
@click.option("--column", multiple=True, metavar="ROLE=NAME", help="Name a column; repeatable.")
@click.option("--plane-only", is_flag=True, help="Fit a plane to physical radii; no distances.")
@click.option("--error-correlation", type=float, help="Of its radii and brightnesses; -0.95.")
@click.option("--configfile", type=EXISTING, help="Workflow settings, for their cosmology.")
def calibrate(
    catalog: Path, out: Path, column: tuple[str, ...], plane_only: bool, **options: Any
) -> None:
    """Fit Tully-Fisher or the Fundamental Plane, and give each galaxy a distance."""
    from pecvel import growth as calls
    from pecvel import storage
    from pecvel.reports.growth import calibration_summary, plane_summary

    given = _given(options)
    of_plane = _taken(given, ("error_correlation",))
    check_outputs([catalog, *filter(None, [options["configfile"]])], [out])
    if plane_only:
        _refuse(given, "does not go with --plane-only")
        result = calls.fit_plane(catalog, columns=parse_columns(column), **of_plane)
    else:
        _refuse(of_plane, "needs --plane-only")
        cosmology = _cosmology(given.pop("configfile", None))
        table = calls.read(catalog, given.pop("preset", None), parse_columns(column))
        result = calls.calibrate(table, cosmology=cosmology, **given)
    storage.write(result, out)
    click.echo((plane_summary if plane_only else calibration_summary)(result))


COMMANDS = [growth, calibrate]
