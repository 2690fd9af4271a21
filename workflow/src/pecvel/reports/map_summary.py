"""A reconstruction in a few lines, for the terminal."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.cosmology.frames import sky_angles, supergalactic_rotation
from pecvel.reports.verdict import printable

_RADII = (25, 50, 100, 150)


def _measured(value: xr.DataArray, error: xr.DataArray, digits: int) -> str:
    text = f"{float(value):.{digits}f}"
    return text if np.isnan(error) else f"{text} ± {float(error):.{digits}f}"


def _flow(name: str, data: xr.Dataset, variable: str) -> str:
    """A row of the table of flows. The direction is Galactic whatever the axes."""
    flow = data[variable].values
    speed = np.linalg.norm(flow)
    amplitude = f"{speed:4.0f}"
    if (key := f"{variable}_covariance") in data:
        amplitude += f" ± {np.sqrt(flow @ data[key].values @ flow) / speed:.0f}"
    expected = data[f"{variable}_expected"].values
    rms = np.sqrt(np.trace(expected) if expected.ndim else 3 * expected**2)
    galactic = flow @ supergalactic_rotation() if data.attrs["axes"] == "supergalactic" else flow
    lon, lat = sky_angles(galactic)
    vector = "".join(f" {v:5.0f}" for v in flow)
    return f"  {name:<26}{vector}  {amplitude:<11}{lon:5.0f}°{lat:4.0f}°{rms:9.0f}"


def _objects(data: xr.Dataset) -> list[str]:
    outliers = int(data["outlier"].sum())
    lines = [
        f"objects   {data.sizes['galaxy'] - outliers:,} fitted by the {data.attrs['estimator']} "
        f"estimator; outliers left out: {outliers:,}"
    ]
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
            lines.append(f"          {hubble} {printable(name)}")
    origin = "given" if np.isnan(data["sigma_v_error"]) else "fitted"
    lines.append(f"σ_v       {_measured(data['sigma_v'], data['sigma_v_error'], 0)} km/s, {origin}")
    lines.append(f"χ²        {float(data['chi2_per_object']):.3f} per object")
    if "cv_chi2" in data:
        chi2, null, slope = (float(data[f"cv_{key}"]) for key in ("chi2", "chi2_no_flow", "slope"))
        lines.append(f"held out  χ² {chi2:.4f}, against {null:.4f} with no flow; slope {slope:.2f}")
    return lines


def summary(data: xr.Dataset) -> str:
    """What was used and dropped, H0, σ_v, the goodness of fit, and the bulk flows."""
    title = f"flow [km/s], {data.attrs['axes']}"
    rows = [f"{title:<28}     x     y     z  speed          l    b  ΛCDM rms"]
    rows += [_flow(f"map, {r} Mpc/h", data.sel(radius=r), "bulk_flow") for r in _RADII]
    if "ml_flow" in data:
        rows.append(_flow("maximum likelihood", data, "ml_flow"))
    for r in data["mv_radius"].values if "mv_flow" in data else ():
        rows.append(_flow(f"min. variance, {r:g} Mpc/h", data.sel(mv_radius=r), "mv_flow"))
    return "\n".join([*_objects(data), *_calibration(data), *rows])
