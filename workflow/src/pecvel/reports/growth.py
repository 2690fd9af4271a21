"""What `pecvel growth` prints."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.cosmology.frames import sky_angles
from pecvel.reports.markdown import plus_minus


def value_line(data: xr.Dataset, name: str, label: str) -> str:
    """One fitted value with its error and units, after its `label`."""
    if name == "H0" and np.isnan(data[name]):
        return f"{label:<22}not measured: the catalogue's distance scale is assumed"
    units = data[name].attrs["units"]
    value = plus_minus(float(data[name]), float(data[f"{name}_error"]))
    return f"{label:<22}{value}{'' if units == '1' else ' ' + units}"


def dropped_lines(data: xr.Dataset) -> list[str]:
    """A line that counts the rows left out, if there are any."""
    counts = dropped_rows(data)
    listed = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return [f"left out: {listed}"] if counts else []


def growth_summary(data: xr.Dataset) -> str:
    """The fitted values, and what was left out."""
    at, flow = data.attrs, data["external_flow"].values
    speed = float(np.linalg.norm(flow))
    error = np.linalg.norm(data["external_flow_error"].values * flow / speed)
    glon, glat = sky_angles(flow)
    names = {"fsigma8": "fσ8 (linear)", "beta": "β", "H0": "H0", "sigma_v": "σ_v"}
    lines = [
        f"{data.sizes['galaxy']} objects above {at['fit_cz_min']:g} km/s; method "
        f"{at['fit_method']}, smoothing {at['fit_smoothing']:g} Mpc/h",
        *dropped_lines(data),
        *(value_line(data, name, label) for name, label in names.items()),
        f"{'external flow':<22}{plus_minus(speed, float(error))} km/s "
        f"toward (l, b) = ({glon:.0f}°, {glat:.0f}°)",
    ]
    return "\n".join(lines)
