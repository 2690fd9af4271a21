"""Appendix A: the biases of the three Fundamental Plane distances under a magnitude limit."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREEN, MPC, ORANGE, PAGE_WIDTH, measured, zero_line

_FORMS = {
    "forward": (r"forward, predicts $\rho$ (A4)", BLUE, "o"),
    "brightness": ("inverse, predicts $i$ (A5)", ORANGE, "s"),
    "dispersion": ("inverse, predicts $s$ (A6)", GREEN, "^"),
}
_PANELS = {
    "r": ("true distance $r$", r"$\langle\ln(d/r)\,|\,r\rangle$"),
    "d": ("raw distance $d$", r"$\langle\ln(r/d)\,|\,d\rangle$"),
}


def draw(data: xr.Dataset) -> Figure:
    """The bias at fixed true distance, and at fixed measured distance."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.9))
    for axes, (given, (x, y)) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        key = {}
        for form, (label, colour, marker) in _FORMS.items():
            one = data.sel(form=form, given=given)
            (curve,) = axes.plot(one["distance"], one["exact"], color=colour, linewidth=1)
            key[label] = (curve, measured(axes, one, "bias", color=colour, fmt=marker))
        zero_line(axes)
        axes.set(xlabel=f"{x} {MPC}", ylabel=y)
    figure.axes[0].legend(key.values(), key, loc="lower left")
    note = f"{data.attrs['galaxies']:,} galaxies for each form; points are measured, lines exact"
    figure.suptitle(note, fontsize="medium")
    return figure
