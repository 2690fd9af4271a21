"""A reconstruction in a few lines, for the terminal."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.cosmology.frames import sky_angles, supergalactic_rotation
from pecvel.fields.scatter.verdict import RECOVERED, printable, speed_text, verdict_lines
from pecvel.fields.wiener.estimators import ESTIMATORS

_RADII = (25, 50, 100, 150)
_UNKNOWN_SCALE = 0.2
"""A relative error of a zero point that is mostly its prior's."""


def _measured(value: xr.DataArray, error: xr.DataArray, digits: int) -> str:
    text = f"{float(value):.{digits}f}"
    return text if np.isnan(error) else f"{text} ± {float(error):.{digits}f}"


def _flow(name: str, data: xr.Dataset, variable: str) -> str:
    """A row of the table of flows. The direction is Galactic whatever the axes."""
    if variable not in data or np.isnan(data[variable]).any():
        return f"  {name:<26} not measured by these objects"
    flow = data[variable].values
    speed = np.linalg.norm(flow)
    own, systematic = (
        np.sqrt(flow @ data[key].values @ flow) / speed if key in data else np.nan
        for key in (f"{variable}_covariance", f"{variable}_systematic")
    )
    amplitude = f"{speed:4.0f}" + f" ± {own:.0f}" * bool(np.isfinite(own))
    expected = data[f"{variable}_expected"].values
    rms = np.sqrt(np.trace(expected) if expected.ndim else 3 * expected**2)
    galactic = flow @ supergalactic_rotation() if data.attrs["axes"] == "supergalactic" else flow
    # A flow that is smaller than its error points nowhere.
    toward = (
        f"{'–':>6}{'–':>5}" if speed < own else "{:5.0f}°{:4.0f}°".format(*sky_angles(galactic))
    )
    row = f"  {name:<26}{''.join(f' {v:5.0f}' for v in flow)}  {amplitude:<11}{toward}{rms:9.0f}"
    if f"{variable}_p" in data:
        row += f"{systematic:6.0f} {float(data[f'{variable}_p']):8.2g}"
    return row


def _map_flow(data: xr.Dataset, radius: int) -> str:
    sphere = data.sel({key: radius for key in ("radius", "tested_radius") if key in data.dims})
    if sphere.get("bulk_flow_recovered", 1) < RECOVERED:
        sphere = sphere.drop_vars("bulk_flow")
    return _flow(f"map, {radius} Mpc/h", sphere, "bulk_flow")


def placement(data: xr.Dataset) -> str:
    """How a map's objects were fitted, in a few words."""
    if ESTIMATORS[name := data.attrs["estimator"]].needs_gravity:
        return "fitted where the survey's gravity places them"
    return f"fitted by the {name} estimator"


def _objects(data: xr.Dataset) -> list[str]:
    outliers, fitted = int(data["outlier"].sum()), int(data["residual"].count())
    lines = [f"objects   {fitted:,} {placement(data)}; outliers left out: {outliers:,}"]
    if rest := data.sizes["galaxy"] - outliers - fitted:
        lines[0] += f"; too near a redshift cut: {rest:,}"
    if merged := data.attrs.get("merged_rows"):
        lines.append(f"merged    {merged:,} rows, into groups or repeated objects")
    reasons = "; ".join(f"{printable(why)}: {n:,}" for why, n in dropped_rows(data).items() if n)
    return [*lines, f"dropped   {reasons or 'none'}"]


def _calibration(data: xr.Dataset) -> list[str]:
    if np.isnan(data["H0"]):
        lines = ["H0        not measured: the catalogue's distance scale is assumed"]
    else:
        hubble = _measured(data["H0"], data["H0_error"], 2)
        lines = [f"H0        {hubble} km/s/Mpc, without the error of the distance scale"]
        for name in data["sample"].values if data.sizes["sample"] > 1 else ():
            own = data.sel(sample=name)
            hubble = _measured(own["sample_H0"], own["sample_H0_error"], 2)
            known = own["sample_H0_error"] < _UNKNOWN_SCALE * own["sample_H0"]
            lines.append(f"          {hubble if known else 'not measured:'} {printable(name)}")
    lines.append(f"σ_v       {speed_text(data)}")
    lines.append(f"χ²        {float(data['chi2_per_object']):.3f} per object")
    if "cv_chi2" in data:
        chi2, null, slope = (float(data[f"cv_{key}"]) for key in ("chi2", "chi2_no_flow", "slope"))
        amplitude = f"{slope:.2f}" if data.get("cv_slope_error", 0) < 1 else "not measured"
        lines.append(f"held out  χ² {chi2:.4f}, against {null:.4f} with no flow; slope {amplitude}")
    return lines


def _survey(data: xr.Dataset) -> list[str]:
    if "amplitude" not in data:
        return []
    bias, amplitude = (
        _measured(data[n], data[f"{n}_error"], 2) for n in ("galaxy_bias", "amplitude")
    )
    how = "fitted" if "residual" in data else "assumed"
    count, reach = data.sizes["survey_galaxy"], float(data["survey_reach"])
    return [
        f"survey    {count:,} galaxies, used to {reach:.0f} Mpc/h; bias {bias}",
        f"amplitude {amplitude} of the survey's own flow, {how}",
    ]


def summary(data: xr.Dataset) -> str:
    """What was used and dropped, H0, σ_v, the bulk flows, and the verdict."""
    title = f"flow [km/s], {data.attrs['axes']}"
    rows = [f"{title:<28}     x     y     z  speed          l    b  ΛCDM rms syst.   chance"]
    rows += [_map_flow(data, radius) for radius in _RADII]
    if "residual" not in data:
        return "\n".join([*_survey(data), *rows, *verdict_lines(data)])
    rows.append(_flow("maximum likelihood", data, "ml_flow"))
    for r in data["mv_radius"].values if "mv_flow" in data else ():
        rows.append(_flow(f"min. variance, {r:g} Mpc/h", data.sel(mv_radius=r), "mv_flow"))
    return "\n".join(
        [*_objects(data), *_calibration(data), *_survey(data), *rows, *verdict_lines(data)]
    )
