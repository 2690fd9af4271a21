"""Whether the model describes the data of a reconstruction, in plain sentences."""

import numpy as np
import xarray as xr

from pecvel.fields.scatter.verdict import (
    RECOVERED,
    Finding,
    distance_findings,
    flow_finding,
    verdict,
)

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


def map_verdict(data: xr.Dataset) -> str:
    """The attribute `verdict` of a map."""
    fitted = int(data["residual"].count())
    return verdict([*distance_findings(data, fitted), _monopole(data), _flows(data)])
