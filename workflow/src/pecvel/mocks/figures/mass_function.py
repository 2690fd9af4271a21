"""The halos' mass function with Poisson errors, beside the fit of Watson et al. (2013)."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, GREY, ORANGE, points

_TOLERANCE = 0.15


def draw(data: xr.Dataset) -> Figure:
    """dn/dln M, and its ratio to the fit, with a band of ±15%."""
    figure = Figure(figsize=(1.25 * COLUMN_WIDTH, 4.4))
    top, ratio = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    mass, count = data["mass"], data["count"].where(data["count"] > 0)
    volume = data.attrs["box"] ** 3 * data["width"]
    top.plot(mass, data["expected"] / volume, color=GREY, label="Watson et al. (2013)")
    points(top, mass, count / volume, np.sqrt(count) / volume, color=BLUE)
    top.set(xscale="log", yscale="log", ylabel=r"$dn/d\ln M$ [$h^3\,\mathrm{Mpc}^{-3}$]")

    ratio.axhspan(1 - _TOLERANCE, 1 + _TOLERANCE, color="0.92")
    ratio.axhline(1, color=GREY, linewidth=0.8)
    looks = {
        "expected": (1.0, {"color": BLUE, "label": "halos"}),
        "expected_corrected": (
            1.05,
            {"color": ORANGE, "fmt": "s", "label": "halos, corrected for chance links"},
        ),
    }
    for name, (shift, look) in looks.items():
        if name in data:
            # The error is that of the expectation; by the data's, low points would look sure.
            points(ratio, shift * mass, data["count"] / data[name], data[name] ** -0.5, **look)
    ratios = (count / data["expected"]).where(data["expected"] > 10).fillna(1)
    limits = min(0.5, float(ratios.min()) - 0.1), max(1.5, float(ratios.max()) + 0.1)
    ratio.set(xlabel=r"$M$ [$h^{-1}\,M_\odot$]", ylabel="halos / fit (band: ±15%)", ylim=limits)
    top.legend(handles=[top.lines[0], *ratio.get_legend_handles_labels()[0]], loc="lower left")
    return figure
