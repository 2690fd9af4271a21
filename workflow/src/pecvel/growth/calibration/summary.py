"""What `pecvel calibrate` prints."""

import numpy as np
import xarray as xr

from pecvel.core.markdown import plus_minus
from pecvel.fields.scatter.verdict import (
    Finding,
    chi2_finding,
    error_finding,
    outlier_finding,
    printable,
    sky_finding,
    verdict,
    verdict_lines,
)
from pecvel.growth.summary import dropped_lines, value_line

_VAGUE = 0.3
"""A scatter or an error factor that is known no better than this, relatively, is not measured."""
_LARGE_DRIFT = 0.1
"""[mag]. That is 5% in distance, or 500 km/s at 100 Mpc/h."""


def _inseparable(data: xr.Dataset) -> bool:
    """Whether the stated errors are too small or too alike to be told from the scatter."""
    factors = (data["sample_error_scale_error"] > _VAGUE * data["sample_error_scale"]).all()
    scatter = data["scatter_error"] > _VAGUE * data["scatter"]
    return bool(data.attrs["stated_errors"] and (factors or scatter))


def _errors(data: xr.Dataset) -> Finding:
    if not data.attrs["stated_errors"]:
        return Finding("The table states no errors, so they are part of the fitted scatter.")
    if _inseparable(data):
        return Finding("The stated errors cannot be told from the scatter; their sum is fitted.")
    return error_finding(data)


def _drift(data: xr.Dataset) -> Finding:
    if not (drift := float(data["relation_drift"])):
        return Finding("The relation is the same at all redshifts, as far as flows let one tell.")
    text = f"The relation changes by {drift:.2f} mag rms with redshift, which widens its errors."
    return Finding(text, "the relation changes with redshift" * (drift > _LARGE_DRIFT))


def calibration_verdict(data: xr.Dataset) -> str:
    """Whether the relation and its scatter describe the galaxies, in plain sentences."""
    # The scatter is always fitted, even where there is no factor to fit.
    chi2 = chi2_finding(data.assign(error_scale_error=0.0), data.attrs["galaxies_fitted"])
    return verdict([chi2, _errors(data), outlier_finding(data), _drift(data), sky_finding(data)])


def _surveys(data: xr.Dataset) -> list[str]:
    if data.sizes.get("sample", 1) == 1:
        return []
    lines = []
    for name in data["sample"].values:
        one = data.sel(sample=name)
        offset, factor = (
            plus_minus(float(one[key]), float(one[f"{key}_error"]))
            for key in ("sample_offset", "sample_error_scale")
        )
        if one["sample_error_scale_error"] > _VAGUE * one["sample_error_scale"]:
            factor = "not measured"
        if not one["sample_fitted"]:
            offset = factor = "not measured"
        lines.append(f"survey {printable(name)}: offset {offset}, error factor {factor}")
    return lines


def calibration_summary(data: xr.Dataset) -> str:
    """The relation's coefficients, what was left out, and the verdict."""
    at, names = data.attrs, data["coefficient"].values
    scatter = value_line(data, "scatter", "scatter")
    if data["scatter_error"] > _VAGUE * data["scatter"]:
        scatter = f"{'scatter':<22}not measured: errors and velocities can explain it"
    speed = value_line(data, "velocity_rms", "velocity rms")
    if np.isnan(data["velocity_rms_error"]):
        speed = f"{'velocity rms':<22}not measured: the galaxies are too few or too distant"
    low, high = np.quantile(data["mu_err"], [0.05, 0.95])
    lines = [
        f"{at['relation']} {at['indicator']} relation from {at['galaxies_fitted']} galaxies, "
        f"pivot {float(data['pivot']):g}; {data.sizes['galaxy']} distances for h = "
        f"{at['nominal_h']:g}, corrections: {at['corrections']}",
        *dropped_lines(data),
        *(value_line(data, name, name.replace("_", " ")) for name in names),
        scatter,
        speed,
        f"{'modulus errors':<22}{low:.2f} to {high:.2f} mag for nine in ten",
        *_surveys(data),
        *verdict_lines(data),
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
