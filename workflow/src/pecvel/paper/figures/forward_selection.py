"""Appendix B: the forward selection counted from the data, and the bias that it removes."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREEN, MPC, ORANGE, PAGE_WIDTH, measured

_CORRECTIONS = {
    "lognormal": ("lognormal correction alone", ORANGE, "s"),
    "selection": (r"with the counted $\mathcal{S}^{\mathrm{frw}}$", GREEN, "o"),
}


def draw(data: xr.Dataset) -> Figure:
    """The selection function, and the bias of corrected distances at fixed true distance."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.9))
    left, right = figure.subplots(1, 2)
    left.plot(data["distance"], data["exact_selection"], color="black", linewidth=1, label="true")
    measured(left, data, "selection", color=BLUE, label="counted by $F/T$")
    left.set(yscale="log", xlabel=f"raw distance $d$ {MPC}")
    left.set_ylabel(r"$\mathcal{S}^{\mathrm{frw}}(d)$, relative to the first point")
    left.legend(loc="lower left")
    for name, (label, colour, marker) in _CORRECTIONS.items():
        one = 100 * data[["bias", "bias_error", "exact_bias"]].sel(correction=name)
        right.plot(one["bin"], one["exact_bias"], color=colour, linewidth=1)
        measured(right, one, "bias", color=colour, fmt=marker, label=label)
    right.set(xlabel=f"true distance $r$ {MPC}", ylabel=r"$\langle d_c\,|\,r\rangle/r-1$ [%]")
    right.legend(loc="lower left")
    note = f"forward survey of {data.attrs['galaxies']:,} galaxies; lines are exact"
    figure.suptitle(note, fontsize="medium")
    return figure
