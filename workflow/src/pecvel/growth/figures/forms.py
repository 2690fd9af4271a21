"""The Fundamental Plane's coefficients, for each direction in which its scatter is minimised."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, PAGE_WIDTH

_LABELS = {"a": "$a$, of brightness", "b": "$b$, of dispersion", "scatter": "scatter in ρ [dex]"}


def draw(data: xr.Dataset) -> Figure:
    """The forms are different planes of the same galaxies, and are not meant to agree."""
    figure = Figure(figsize=(PAGE_WIDTH, 2.2))
    panels = figure.subplots(1, len(_LABELS), sharey=True)
    for axes, (name, label) in zip(panels, _LABELS.items(), strict=True):
        error = data[f"{name}_error"].values
        axes.errorbar(data[name].values, data["form"].values, xerr=error, fmt="o", ms=3, color=BLUE)
        axes.set(xlabel=label, ylim=(data.sizes["form"] - 0.5, -0.5))
        axes.tick_params(axis="y", which="both", length=0)
    figure.suptitle(rf"$\rho=a\,i+b\,s+c$, from {data.attrs['galaxies']:,} galaxies", size="medium")
    return figure
