"""What `pecvel growth` prints of a fit to velocities alone, and its verdict."""

import xarray as xr

from pecvel.core.markdown import plus_minus
from pecvel.core.measured import stored
from pecvel.fields.scatter.verdict import (
    SIGNIFICANT,
    Finding,
    distance_findings,
    speed_text,
    verdict,
    verdict_lines,
)
from pecvel.growth.summary import dropped_lines, s8_line, value_line

_DETECTED = 2.0
"""Standard errors. Below this, fσ8 has only an upper limit."""
_FROM_PRIOR = 1.6
"""An upper limit beyond this is set by where the curve ends."""


def is_bounded(data: xr.Dataset) -> bool:
    """Whether the data limit fσ8 from above."""
    return float(data["fsigma8_limit"]) < _FROM_PRIOR


def is_measured(data: xr.Dataset) -> bool:
    """Whether they limit it from both sides."""
    return is_bounded(data) and float(data["detection"]) >= _DETECTED


def _flow_findings(data: xr.Dataset) -> list[Finding]:
    sigmas, tension = float(data["detection"]), float(data["tension"])
    above, odd = float(data["fsigma8"]) > data.attrs["prior_fsigma8"], tension > SIGNIFICANT
    if not is_bounded(data):
        if above and odd:
            text = "The velocities are correlated several times as strongly as gravity makes them."
            return [Finding(text, "the flows are too large, as from a wrong frame or calibration")]
        return [Finding("These objects are too few or too far to measure fσ8.")]
    if not is_measured(data):
        fault = "the flows are missing, as if the redshifts were corrected for them" * odd
        return [Finding("Correlated flows are not detected, so fσ8 has only a limit.", fault)]
    text = (
        f"Correlated flows are detected at {sigmas:.0f} standard errors, and fσ8 is {tension:.1f} "
        f"errors {'above' if above else 'below'} the assumed cosmology's "
        f"{data.attrs['prior_fsigma8']:.3f}."
    )
    trusting = plus_minus(*stored(data, "fsigma8_if_calibrated"))
    doubted = bool(data["zero_point_drift"] + data["sky_offset"])
    perfect = f"If the calibration were taken as perfect, fσ8 would be {trusting}."
    found = [Finding(text), *[Finding(perfect)] * doubted]
    if "fsigma8_by_cut" in data:
        values = data["fsigma8_by_cut"].values
        span = " to ".join(dict.fromkeys(f"{x:.2f}" for x in (values.min(), values.max())))
        found.append(Finding(f"Narrower cuts in redshift give {span}."))
    return found


def alone_verdict(data: xr.Dataset) -> str:
    """The attribute `verdict`."""
    findings = distance_findings(data, data.sizes["galaxy"], sky="is marginalised")
    if not data["modes_suffice"]:
        text = "The objects resolve more patterns of flow than can be fitted; lower --cz-max."
        findings.append(Finding(text, "it lacks some of their flows"))
    return verdict(findings + _flow_findings(data))


def _growth_lines(data: xr.Dataset) -> list[str]:
    label, value = f"{'fσ8 (linear)':<22}", float(data["fsigma8"])
    if not is_bounded(data):
        return [f"{label}not measured by these objects"]
    if not is_measured(data):
        return [f"{label}below {float(data['fsigma8_limit']):.2f}, with 95% probability"]
    low, high = data["fsigma8_interval"].values
    return [f"{label}{value:.3f} +{high - value:.3f} −{value - low:.3f}", s8_line(data)]


def alone_summary(data: xr.Dataset) -> str:
    """The fitted values, what was left out, and the verdict."""
    at = data.attrs
    lines = [
        f"{data.sizes['galaxy']} objects from {at['fit_cz_min']:g} to {at['fit_cz_max']:g} km/s; "
        f"velocities alone, damping {float(data['damping']):.1f} Mpc/h",
        *dropped_lines(data),
        *_growth_lines(data),
        value_line(data, "H0", "H0"),
        f"{'σ_v':<22}{speed_text(data)}",
        *verdict_lines(data),
    ]
    return "\n".join(lines)
