"""fσ8 against smoothing and redshift cut, and by method."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.figure import Figure

from pecvel.core.style import GREY, KMS, MPC, MPC_UNIT, PAGE_WIDTH, RED, points
from pecvel.growth.figures.labels import method_labels


def draw(data: xr.Dataset) -> Figure:
    """The points share their galaxies, so they are far from independent."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.2))
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    cuts, at = data["cz_min"].values, data.attrs
    methods = data["strategy"].values
    names = method_labels([*methods, at["fit_method"]])
    for index, place in enumerate(np.linspace(0, 1, len(cuts))):
        one, x = data.isel(cz_min=index), data["smoothing"] + 2 * (place - 0.5)
        look = {"color": colormaps["viridis"](0.85 * place), "fmt": "os^Dv"[index % 5] + "-"}
        value, error = one["fsigma8_scan"], one["fsigma8_scan_error"]
        points(left, x, value, error, label=f"{cuts[index]:g}", linewidth=0.7, **look)
    left.axhline(at["prior_fsigma8"], color=GREY, linestyle=":", linewidth=0.9)
    left.set(xlabel=f"smoothing {MPC}", ylabel=r"$f\sigma_8$")
    left.set_title(f"{names[at['fit_method']]}; dotted: the assumed cosmology")
    left.legend(title=f"lowest $cz$ {KMS}", ncols=3, loc="upper left", columnspacing=0.8)
    for row, name in enumerate(methods):
        one, colour = data.sel(strategy=name), RED if name == at["fit_method"] else "black"
        mean, width = float(one["fsigma8_by_method"]), float(one["fsigma8_by_method_error"])
        right.errorbar(mean, row, xerr=width, fmt="o", ms=3, color=colour)
    right.axvline(at["prior_fsigma8"], color=GREY, linestyle=":", linewidth=0.9)
    right.set_yticks(range(len(methods)), [names[name] for name in methods])
    right.tick_params(axis="y", which="both", length=0, labelleft=False, labelright=True)
    right.set(xlabel=r"$f\sigma_8$", ylim=(len(methods) - 0.5, -0.5))
    right.set_title(rf"${at['fit_smoothing']:g}{MPC_UNIT}$, $cz>{at['fit_cz_min']:g}$")
    return figure
