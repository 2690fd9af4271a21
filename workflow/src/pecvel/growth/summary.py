"""What `pecvel growth` prints, and its verdict."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.core.markdown import plus_minus
from pecvel.cosmology.frames import sky_angles
from pecvel.fields.scatter.verdict import (
    SIGNIFICANT,
    UNMEASURED_FLOW,
    Finding,
    distance_findings,
    flow_finding,
    speed_text,
    verdict,
    verdict_lines,
)


def value_line(data: xr.Dataset, name: str, label: str) -> str:
    """One fitted value with its error and units, after its `label`."""
    if name == "H0" and np.isnan(data[name]):
        return f"{label:<22}not measured: the catalogue's distance scale is assumed"
    units = data[name].attrs["units"]
    value = plus_minus(float(data[name]), float(data[f"{name}_error"]))
    return f"{label:<22}{value}{'' if units == '1' else ' ' + units}"


def s8_line(data: xr.Dataset) -> str:
    """S8, and what it assumes."""
    assumed = f"if Ωm = {data.attrs['omega_m']:.3g} and gravity is Einstein's"
    return f"{value_line(data, 'S8', 'S8')}, {assumed}"


def dropped_lines(data: xr.Dataset) -> list[str]:
    """A line that counts the rows left out, if there are any."""
    counts = dropped_rows(data)
    listed = ", ".join(f"{count} {reason}" for reason, count in counts.items())
    return [f"left out: {listed}"] if counts else []


def _measures_flow(data: xr.Dataset) -> bool:
    return float(data["external_flow_error"].max()) < UNMEASURED_FLOW


def _measures_growth(data: xr.Dataset) -> bool:
    return float(data["fsigma8_error"]) < data.attrs["prior_fsigma8"]


def _flow_line(data: xr.Dataset) -> str:
    label, flow = f"{'external flow':<22}", data["external_flow"].values
    if not _measures_flow(data):
        return f"{label}not measured by these objects"
    speed = float(np.linalg.norm(flow))
    error, systematic = (
        float(np.linalg.norm(data[f"external_flow_{key}"].values * flow / speed))
        for key in ("error", "systematic_error")
    )
    toward = " toward (l, b) = ({:.0f}°, {:.0f}°)".format(*sky_angles(flow)) * (speed > error)
    return f"{label}{plus_minus(speed, error)} ± {systematic:.0f} (syst.) km/s{toward}"


def growth_verdict(data: xr.Dataset, of_survey: str) -> str:
    """The attribute `verdict` of a growth fit; `of_survey` is that of its gravity grid, if any."""
    findings = distance_findings(data, data.sizes["galaxy"])
    findings += [Finding(line) for line in of_survey.splitlines()]
    if _measures_flow(data):
        chances = (float(data[f"external_flow_{key}"]) for key in ("p", "p_statistical"))
        findings.append(flow_finding("The external flow", *chances))
    sigmas = float(data["fsigma8"] / data["fsigma8_error"])
    if not _measures_growth(data):
        findings.append(Finding("These objects are too few or too far to measure fσ8."))
    elif sigmas >= SIGNIFICANT:
        findings.append(Finding(f"The velocities follow gravity, at {sigmas:.0f} standard errors."))
    else:
        expected = data.attrs["prior_fsigma8"] / float(data["fsigma8_error"])
        fault = "the velocities do not follow gravity" * (expected - sigmas > SIGNIFICANT)
        findings.append(Finding("The flow that gravity predicts is not detected.", fault))
    return verdict(findings)


def growth_summary(data: xr.Dataset) -> str:
    """The fitted values, what was left out, and the verdict."""
    at, budget = data.attrs, data["fsigma8_budget"].to_series()
    growth = [
        value_line(data, "fsigma8", "fσ8 (linear)"),
        *(f"  {source:<20}± {error:.3f}" for source, error in budget.items()),
        s8_line(data),
        value_line(data, "beta", "β"),
    ]
    lines = [
        f"{data.sizes['galaxy']} objects above {at['fit_cz_min']:g} km/s; method "
        f"{at['fit_method']}, smoothing {at['fit_smoothing']:g} Mpc/h",
        *dropped_lines(data),
        *(
            growth
            if _measures_growth(data)
            else [f"{'fσ8 and β':<22}not measured by these objects"]
        ),
        value_line(data, "H0", "H0"),
        f"{'σ_v':<22}{speed_text(data)}",
        _flow_line(data),
        *verdict_lines(data),
    ]
    return "\n".join(lines)
