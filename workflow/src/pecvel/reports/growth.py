"""What `pecvel growth` and `pecvel calibrate` print."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.cosmology.frames import sky_angles
from pecvel.reports.markdown import plus_minus


def _line(data: xr.Dataset, name: str, label: str) -> str:
    if name == "H0" and np.isnan(data[name]):
        return f"{label:<22}not measured: the catalogue's distance scale is assumed"
    units = data[name].attrs["units"]
    value = plus_minus(float(data[name]), float(data[f"{name}_error"]))
    return f"{label:<22}{value}{'' if units == '1' else ' ' + units}"


def _dropped(data: xr.Dataset) -> list[str]:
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
        *_dropped(data),
        *(_line(data, name, label) for name, label in names.items()),
        f"{'external flow':<22}{plus_minus(speed, float(error))} km/s "
        f"toward (l, b) = ({glon:.0f}°, {glat:.0f}°)",
    ]
    return "\n".join(lines)


def calibration_summary(data: xr.Dataset) -> str:
    """The relation's coefficients, and what was left out."""
    at, names = data.attrs, [*data["coefficient"].values, "scatter", "velocity_rms"]
    lines = [
        f"{at['relation']} {at['indicator']} relation from {at['galaxies_fitted']} galaxies, "
        f"pivot {float(data['pivot']):g}; {data.sizes['galaxy']} distances for h = "
        f"{at['nominal_h']:g}, corrections: {at['corrections']}",
        *_dropped(data),
        *(_line(data, name, name.replace("_", " ")) for name in names),
    ]
    return "\n".join(lines)


def plane_summary(data: xr.Dataset) -> str:
    """Each form of a plane that was fitted without positions."""
    lines = [f"ρ = a·i + b·s + c from {data.attrs['galaxies']} galaxies"]
    for form in data["form"].values:
        one = data.sel(form=form)
        cells = (
            f"{name} = {plus_minus(float(one[name]), float(one[f'{name}_error']))}"
            for name in ("a", "b", "c", "scatter")
        )
        lines.append(f"{form:<12}" + ", ".join(cells))
    return "\n".join(lines)
