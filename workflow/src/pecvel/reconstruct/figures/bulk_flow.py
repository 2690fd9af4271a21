"""A reconstruction's bulk flow against radius, beside what ΛCDM expects."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import maxwell

from pecvel.core.style import BLUE, GREEN, GREY, KMS, MPC, NAVY, ORANGE, PAGE_WIDTH


def draw(data: xr.Dataset) -> Figure:
    """The speed, and the three components."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.1))
    speed, parts = figure.subplots(1, 2, sharex=True)
    r, rms = data["radius"].values, data["bulk_flow_expected"].values
    for share, label in ((0.95, None), (0.68, r"$\Lambda$CDM, 68% and 95%")):
        band = np.outer(maxwell.interval(share), rms)
        speed.fill_between(r, *band, color=GREY, alpha=0.15, linewidth=0, label=label)
    parts.fill_between(r, -rms, rms, color=GREY, alpha=0.2, linewidth=0, label=r"$\Lambda$CDM rms")
    _trace(speed, data, None, NAVY, r"Wiener filter")
    if "bulk_flow_systematic" in data:
        value, error = _along(data, "bulk_flow", None, ("covariance", "systematic"))
        for side, label in ((-1, None), (1, "with the systematic error")):
            speed.plot(r, value + side * error, ":", color=NAVY, linewidth=0.8, label=label)
    prefix = "SG" if data.attrs["axes"] == "supergalactic" else "Galactic "
    for axis, colour in enumerate((BLUE, ORANGE, GREEN)):
        _trace(parts, data, axis, colour, prefix + "XYZ"[axis])
    speed.set(ylabel=f"bulk speed {KMS}", ylim=(0, None), xlim=(r[0], r[-1]))
    reach = np.abs(parts.get_ylim()).max()
    parts.set(ylabel=f"component {KMS}", ylim=(-reach, 1.4 * reach))
    parts.axhline(0, color="black", linewidth=0.5)
    for axes, columns in ((speed, 1), (parts, 2)):
        axes.set_xlabel(f"radius of the sphere {MPC}")
        axes.legend(loc="upper right", ncols=columns)
    return figure


def _along(
    data: xr.Dataset, name: str, axis: int | None, parts: tuple[str, ...] = ("covariance",)
) -> tuple[np.ndarray, np.ndarray]:
    """One component of a flow, or without `axis` its speed, and the error from these `parts`."""
    flow = data[name].values
    toward = flow if axis is None else np.broadcast_to(np.eye(3)[axis], flow.shape)
    unit = toward / np.linalg.norm(toward, axis=1, keepdims=True)
    variance = np.zeros(len(flow))
    for part in parts:
        if (key := f"{name}_{part}") in data:
            variance += np.einsum("rp,rpq,rq->r", unit, data[key].values, unit)
    return np.sum(flow * unit, axis=1), np.sqrt(variance)


def _trace(axes: Axes, data: xr.Dataset, axis: int | None, colour: str, label: str) -> None:
    r, (value, error) = data["radius"].values, _along(data, "bulk_flow", axis)
    axes.plot(r, value, color=colour, label=label)
    axes.fill_between(r, value - error, value + error, color=colour, alpha=0.25, linewidth=0)
    if "mv_flow" in data:
        name = "minimum variance" if axis is None else None
        points = data["mv_radius"].values, *_along(data, "mv_flow", axis)
        axes.errorbar(*points, fmt="o", color=colour, markersize=3, linewidth=0.8, label=name)
