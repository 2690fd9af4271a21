"""The halos' mass function with Poisson errors, beside the fit of Watson et al. (2013)."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, GREY, ORANGE, points

_TOLERANCE = 0.15


def draw(data: xr.Dataset) -> Figure:
    """dn/dln M, and its ratio to the fit."""
    figure = Figure(figsize=(1.25 * COLUMN_WIDTH, 4.4))
    top, ratio = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    mass, count = data["mass"], data["count"].where(data["count"] > 0)
    volume = data.attrs["box"] ** 3 * data["width"]
    top.plot(mass, data["expected"] / volume, color=GREY, label="Watson et al. (2013)")
    points(top, mass, count / volume, np.sqrt(count) / volume, color=BLUE, label="halos")
    top.set(xscale="log", yscale="log", ylabel=r"$dn/d\ln M$ [$h^3\,\mathrm{Mpc}^{-3}$]")
    top.legend(loc="lower left")

    ratio.axhspan(1 - _TOLERANCE, 1 + _TOLERANCE, color="0.92", label=f"±{_TOLERANCE:.0%}")
    ratio.axhline(1, color=GREY, linewidth=0.8)
    looks = {
        "expected": (1.0, {"color": BLUE, "label": "masses as found"}),
        "expected_corrected": (1.05, {"color": ORANGE, "fmt": "s", "label": "corrected for $N$"}),
    }
    for name, (shift, look) in looks.items():
        if name in data:
            # The error is that of the expectation; by the data's, low points would look sure.
            points(ratio, shift * mass, data["count"] / data[name], data[name] ** -0.5, **look)
    ratios = (count / data["expected"]).where(data["expected"] > 10).fillna(1)
    limits = min(0.5, float(ratios.min()) - 0.1), max(1.5, float(ratios.max()) + 0.1)
    ratio.set(xlabel=r"$M$ [$h^{-1}\,M_\odot$]", ylabel="halos / fit", ylim=limits)
    ratio.legend(loc="upper left", ncols=3, columnspacing=0.8, handletextpad=0.3)
    return figure
