"""The simulation's power spectrum against theory, and a slice of its density."""

import numpy as np
import xarray as xr
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREY, MPC, MPC_UNIT, ORANGE, PAGE_WIDTH, extent

_THEORY = {"linear": ("linear theory", GREY, "--"), "halofit": ("halofit", ORANGE, "-")}


def draw(data: xr.Dataset) -> Figure:
    """P(k), its ratio to the best theory at hand, and the slice."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.4))
    halves = figure.add_gridspec(1, 2, width_ratios=(1, 1.22))
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    spectrum, ratio = left.subplots(2, sharex=True, height_ratios=(2, 1.2))
    # Cosmic variance belongs to the expectation; scaled by the data, low points would look sure.
    best = "halofit" if "halofit" in data else "linear"
    spread = data[best] * np.sqrt(2 / data["modes"])
    for axes, unit in ((spectrum, 1), (ratio, data[best])):
        for key, (label, colour, line) in _THEORY.items():
            if key in data:
                axes.plot(data["k"], data[key] / unit, line, color=colour, label=label)
        points = data["k"], data["power"] / unit, spread / unit
        axes.errorbar(*points, fmt="o", color=BLUE, ms=2.5, lw=0.8, label="simulation")
    spectrum.set(xscale="log", yscale="log", ylabel=r"$P(k)$ [$h^{-3}\,\mathrm{Mpc}^3$]")
    spectrum.legend(loc="lower left")
    ratio.set(xlabel=r"$k$ [$h\,\mathrm{Mpc}^{-1}$]", ylabel=rf"$P/P_\mathrm{{{best}}}$")
    ratio.tick_params(axis="x", which="minor", labelbottom=False)
    ratios = data["power"] / data[best]
    ratio.set_ylim(min(0.6, float(ratios.min()) - 0.1), max(1.4, float(ratios.max()) + 0.1))

    axes = right.subplots()
    norm = LogNorm(0.15, 12, clip=True)
    image = axes.imshow(data["density"].T, "magma", norm, origin="lower", extent=extent(data))
    title = f"slice ${data.attrs['slice_thickness']:.1f}{MPC_UNIT}$ thick, $z=0$"
    axes.set(xlabel=f"$x$ {MPC}", ylabel=f"$y$ {MPC}", title=title)
    right.colorbar(image, label=r"$1+\delta$", shrink=0.8, extend="both")
    return figure
