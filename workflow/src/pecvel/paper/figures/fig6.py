"""Figure 6: Gibbs samples for one galaxy, under the exact posterior."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import (
    BLUE,
    GREEN,
    GREY,
    KMS,
    MPC,
    NAVY,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    RED,
    measured,
)
from pecvel.core.units import HUBBLE

_LABELS = {"r": f"distance $r$ {MPC}", "V": f"velocity $V$ {KMS}"}
_DENSITY_UNITS = {"r": r"[$h\,\mathrm{Mpc}^{-1}$]", "V": r"[$\mathrm{s\,km^{-1}}$]"}
_DECIMALS = {"r": 2, "V": 1}
_MEAN: dict[str, Any] = {"color": RED, "linestyle": "--", "linewidth": 0.9}
_REACH = 4.3


def draw(data: xr.Dataset) -> Figure:
    """The two marginals, the joint posterior, and five realisations of the flow."""
    figure = Figure(figsize=(PAGE_WIDTH, 5.8))
    (a, b), (c, d) = figure.subplots(2, 2)
    _marginal(a, data, "r")
    _marginal(b, data, "V")
    for name, symbol in (("distance", "d"), ("redshift", "s")):
        a.plot(data.attrs[name], 0.025, "v", color=NAVY, transform=a.get_xaxis_transform(), ms=4)
        where = (data.attrs[name], 0.055)
        a.annotate(f" ${symbol}$", where, xycoords=a.get_xaxis_transform(), color=NAVY)
    _joint(c, data)
    _fields(d, data)
    titles = ("(a) distance", "(b) velocity", "(c) joint posterior", "(d) constrained realisations")
    for axes, title in zip((a, b, c, d), titles, strict=True):
        axes.set_title(title, loc="left")
    return figure


def _range(data: xr.Dataset, name: str) -> tuple[float, float]:
    mean, reach = float(data[f"{name}_exact_mean"]), _REACH * float(data[f"{name}_exact_sd"])
    return mean - reach, mean + reach


def _marginal(axes: Axes, data: xr.Dataset, name: str) -> None:
    bins, exact = data[f"{name}_bin"].values, data[f"{name}_exact"]
    axes.bar(bins, data[f"{name}_density"], bins[1] - bins[0], color=BLUE, alpha=0.25, linewidth=0)
    measured(axes, data, f"{name}_density", color=BLUE, ms=2, label="samples")
    axes.plot(data[f"{name}_node"], exact, color="black", linewidth=1, label="exact")
    axes.axvline(float(data[f"{name}_mean"]), label="mean", ymax=0.7, **_MEAN)
    mean, error, sd, exact_mean, exact_sd = (
        f"{float(data[f'{name}_{key}']):.{_DECIMALS[name]}f}"
        for key in ("mean", "mean_error", "sd", "exact_mean", "exact_sd")
    )
    text = (
        rf"mean ${mean}\pm{error}$ (exact ${exact_mean}$)"
        f"\ns.d. {sd} (exact {exact_sd})"
        f"\n{float(data[f'{name}_ess']):,.0f} effective of {data.sizes['sample']:,} samples"
    )
    axes.text(0.04, 0.96, text, transform=axes.transAxes, va="top", fontsize=8.5)
    axes.set(xlim=_range(data, name), ylim=(0, 1.5 * float(exact.max())), xlabel=_LABELS[name])
    axes.set_ylabel(f"$P({name})$ {_DENSITY_UNITS[name]}")
    axes.legend(loc="center right", handlelength=1.5)


def _joint(axes: Axes, data: xr.Dataset) -> None:
    x, y = _range(data, "r"), _range(data, "V")
    cells = axes.hexbin(
        data["r"], data["V"], gridsize=42, extent=(*x, *y), cmap="Blues", mincnt=1, linewidths=0.1
    )
    axes.figure.colorbar(cells, cax=axes.inset_axes((0.06, 0.12, 0.34, 0.03)), location="bottom")
    axes.text(0.06, 0.17, "samples per cell", transform=axes.transAxes, fontsize="small")
    density = data["exact_density"].T
    levels = float(density.max()) * np.exp(-(np.array([3, 2, 1]) ** 2) / 2)
    axes.contour(data["r_node"], data["V_node"], density, levels, colors="black", linewidths=0.7)
    axes.axvline(float(data["r_mean"]), **_MEAN)
    axes.axhline(float(data["V_mean"]), **_MEAN)
    text = (
        f"correlation ${float(data['correlation']):.3f}$\n"
        f"(exact ${float(data['exact_correlation']):.3f}$)\n"
        r"exact 1, 2, 3$\sigma$ contours"
    )
    axes.text(0.96, 0.96, text, transform=axes.transAxes, ha="right", va="top", fontsize=8.5)
    constraint = HUBBLE * (data.attrs["redshift"] - np.array(x))
    axes.plot(x, constraint, ":", color=NAVY, linewidth=0.9, label="$s=r+V/H_0$")
    axes.legend(loc="upper right", bbox_to_anchor=(1, 0.75), handlelength=1.5)
    axes.set(xlim=x, ylim=y, xlabel=_LABELS["r"], ylabel=_LABELS["V"])


def _fields(axes: Axes, data: xr.Dataset) -> None:
    colours = (BLUE, ORANGE, GREEN, RED, PURPLE)
    for field, step, colour in zip(data["field"], data["field_step"].values, colours, strict=False):
        axes.plot(data["grid"], field, color=colour, linewidth=0.8)
        at = data["r"][step], data["V"][step]
        axes.plot(*at, "X", color=colour, ms=8, mec="black", mew=0.6, zorder=3)
    axes.axhline(0, color=GREY, linewidth=0.5, zorder=0)
    axes.set(xlim=_range(data, "r"), ylim=_range(data, "V"), xlabel=_LABELS["r"])
    axes.set_ylabel(f"flow $V(r)$ {KMS}")
    axes.plot([], [], "X", color="white", ms=7, mec="black", mew=0.6, label="sampled $(r, V)$")
    axes.legend(loc="upper right")
