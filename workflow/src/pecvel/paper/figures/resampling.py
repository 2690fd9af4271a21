"""Appendix D: where posterior samples land, for galaxies at one true distance."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREY, MPC, MPC_UNIT, ORANGE, PAGE_WIDTH, measured, zero_line

_FORMULAE = {
    "exact": ("exact (eq D1)", "black", "-"),
    "printed": ("eq D6 as printed", ORANGE, "--"),
    "printed_selected": (r"eq D6 with $\mathcal{S}^{\mathrm{inv}}$", GREY, ":"),
}


def draw(data: xr.Dataset) -> Figure:
    """The distribution at one true distance, and its mean at every one."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.9))
    left, right = figure.subplots(1, 2)
    for name, (label, colour, line) in _FORMULAE.items():
        one = data.sel(formula=name)
        left.plot(one["r_hat"], one["model_density"], line, color=colour, linewidth=1.1)
        right.plot(one["r"], one["model_shift"], line, color=colour, linewidth=1.1, label=label)
    measured(left, data, "density", color=BLUE)
    measured(right, data, "shift", color=BLUE, label="simulated")
    left.set(xlabel=rf"sampled distance $\hat{{r}}$ {MPC}", ylim=(0, None))
    left.set_ylabel(r"$P(\hat{r}\,|\,r)$ [$h\,\mathrm{Mpc}^{-1}$]")
    left.set_title(f"galaxies at $r={data.attrs['true_distance']:g}{MPC_UNIT}$")
    zero_line(right)
    right.set(xlabel=f"true distance $r$ {MPC}", ylabel=rf"$\langle\hat{{r}}\,|\,r\rangle-r$ {MPC}")
    right.set_title(f"{data.attrs['galaxies']:,} galaxies at each distance")
    right.legend(loc="lower left")
    return figure
