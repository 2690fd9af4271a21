"""Whether the model describes the data of a reconstruction, in plain sentences."""

import numpy as np
import xarray as xr

from pecvel.core.markdown import plus_minus
from pecvel.fields.scatter.verdict import (
    RECOVERED,
    Finding,
    distance_findings,
    flow_finding,
    verdict,
)

_FAR_OFF = 0.45
"""An amplitude this far from 1 is three times as far as its prior allows."""
_MONOPOLE_SIGMAS = 4.0
"""A map has several independent shells, so one of them may stray further than that."""


def _monopole(data: xr.Dataset) -> Finding:
    ratio = abs(data["monopole"] / data["monopole_expected"])
    if ratio.max() < 1:
        return Finding("The mean radial velocity is within the ΛCDM rms at every radius.")
    worst = data.isel(radius=int(np.argmax(ratio.values)))
    text = (
        f"The mean radial velocity strays most at {float(worst['radius']):.0f} Mpc/h, where it is "
        f"{float(worst['monopole']):z.0f} km/s and the ΛCDM rms is "
        f"{float(worst['monopole_expected']):.0f}."
    )
    return Finding(
        text,
        "the map expands or shrinks more than ΛCDM allows" * bool(ratio.max() > _MONOPOLE_SIGMAS),
    )


def _flows(data: xr.Dataset) -> Finding:
    measured = data["bulk_flow_recovered"].values >= RECOVERED
    chances = []
    for suffix in ("p", "p_statistical"):
        others = [data[key].values for n in ("ml", "mv") if (key := f"{n}_flow_{suffix}") in data]
        chances.append(np.hstack([data[f"bulk_flow_{suffix}"].values[measured], *others]))
    if not np.isfinite(chances[0]).any():
        return Finding("These objects cannot measure a bulk flow.")
    return flow_finding("The most unusual bulk flow", *map(np.nanmin, chances))


def _amplitude(data: xr.Dataset) -> Finding:
    amplitude = float(data["amplitude"])
    factor = plus_minus(amplitude, float(data["amplitude_error"]))
    text = f"The distances show {factor} times the flow that the survey predicts."
    return Finding(
        text, "the distances do not follow the survey's gravity" * (abs(amplitude - 1) > _FAR_OFF)
    )


def map_verdict(data: xr.Dataset) -> str:
    """The attribute `verdict` of a map."""
    survey = [Finding(data.attrs["survey_verdict"])] if "amplitude" in data else []
    if "residual" not in data:
        return verdict([*survey, _monopole(data)])
    findings = [*distance_findings(data, int(data["residual"].count())), *survey]
    amplitude = [_amplitude(data)] if survey else []
    return verdict([*findings, *amplitude, _monopole(data), _flows(data)])
