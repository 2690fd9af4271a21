"""`pecvel calibrate`."""

from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import CONFIGFILE, FILE, check_outputs, configured, given_of, refuse, take
from pecvel.cli.reading import READING, reading_of, reading_options, table_of


@click.command()
@click.argument("catalog", type=FILE)
@click.option("--out", type=FILE, required=True, help="The catalogue to write, as NetCDF.")
@click.option("--relation", help="inverse (default), or forward for a magnitude-limited sample.")
@click.option("--curvature/--no-curvature", default=None, help="By default the data decide.")
@click.option("--mag-limit", type=float, help="Faintest magnitude to keep.")
@click.option("--speed-min", type=float, help="Lowest log_width or log_dispersion to keep.")
@click.option("--cz-min", type=float, help="Lowest CMB-frame redshift in the fit [km/s]; 2000.")
@click.option("--cz-max", type=float, help="Highest redshift in the fit [km/s]; 30000.")
@click.option("--sigma-v", type=float, help="Random motion that no flow shares [km/s]; 250.")
@click.option("--h", type=float, help="H0/(100 km/s/Mpc) in which to give the moduli; 0.6766.")
@reading_options(*(name for name in READING if name != "error_velocity"))
@click.option("--plane-only", is_flag=True, help="Fit a plane to physical radii; no distances.")
@click.option("--error-correlation", type=float, help="Of its radii and brightnesses; -0.95.")
@CONFIGFILE
def calibrate(catalog: Path, out: Path, plane_only: bool, **options: Any) -> None:
    """Fit Tully-Fisher or the Fundamental Plane, and give each galaxy a distance."""
    from pecvel import growth as calls
    from pecvel.core import storage
    from pecvel.growth.calibration.summary import calibration_summary, plane_summary

    given = given_of(options)
    reading = reading_of(given)
    of_plane = take(given, ("error_correlation",))
    check_outputs([catalog, options["configfile"]], [out])
    if plane_only:
        refuse(given | take(reading, ("preset",)), "does not go with --plane-only")
        result = calls.fit_plane(catalog, **reading, **of_plane)
    else:
        refuse(of_plane, "needs --plane-only")
        cosmology = configured(given.pop("configfile", None))["cosmology"]
        with table_of(catalog, reading) as table:
            result = calls.calibrate(table, cosmology=cosmology, **given)
    storage.write(result, out)
    click.echo((plane_summary if plane_only else calibration_summary)(result))


COMMANDS = [calibrate]
