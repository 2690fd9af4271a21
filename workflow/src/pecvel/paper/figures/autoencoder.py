"""An autoencoder beside linear filters, in boxes that none has seen. Above: its learning curves,
and in the control its response to each wave beside the exact Wiener filter's. Middle: every
estimator's rms error, and the autoencoder's by wavenumber. Below: the true velocity in one slice
of an evolved field with dense tracers, and three estimators' errors there."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from pecvel.core.style import (
    BLUE,
    GREEN,
    GREY,
    KMS,
    MPC,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    RED,
    measured,
    points,
)
from pecvel.paper.figures.style import Look, observer_note

_CASES = {
    "control fixed": Look("control", "black"),
    "gaussian sparse": Look("Gaussian, sparse", BLUE, "--"),
    "gaussian dense": Look("Gaussian, dense", BLUE),
    "evolved sparse": Look("evolved, sparse", ORANGE, "--"),
    "evolved dense": Look("evolved, dense", ORANGE),
    "evolved all": Look("evolved, all", ORANGE, ":"),
}
_ESTIMATORS = {
    "autoencoder": ("autoencoder", RED, "o"),
    "wiener": ("Wiener filter", GREEN, "s"),
    "wiener_coupled": ("coupled filter", PURPLE, "D"),
    "best_linear_velocity": ("best linear, no counts", GREY, "^"),
}
_RATIO = "rms error / best linear filter's"
_WAVENUMBER = r"$k\ \ [h\,\mathrm{Mpc}^{-1}]$"


def draw(data: xr.Dataset) -> Figure:
    """Four graphs above a row of slices."""
    figure = Figure(figsize=(PAGE_WIDTH, 7.6))
    rows = figure.add_gridspec(2, height_ratios=[2.3, 1])
    graphs, slices = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    (learning, control), (errors, by_k) = graphs.subplots(2, 2)
    for case in data["case"].values:
        one, (label, colour, line) = data.sel(case=case), _CASES[case]
        learning.plot(one["step"], one["learning"], line, color=colour, label=label)
        network = one.sel(estimator="autoencoder")
        measured(by_k, network, "ratio_by_k", color=colour, linestyle=line, ms=2)
    learning.set(xscale="log", xlabel="training steps", title="learning")
    learning.legend(loc="upper right", labelspacing=0.2)
    by_k.set(xlabel=_WAVENUMBER, ylabel=_RATIO, ylim=(0, None), title="autoencoder, by scale")
    _draw_control(control, data.sel(case="control fixed"))
    _draw_errors(errors, data)
    for axes in (learning, errors):
        axes.set(yscale="log", ylabel=_RATIO)
        low, high = axes.get_ylim()
        axes.set_yticks([y for y in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50) if low <= y <= high])
        axes.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    for axes in (learning, errors, by_k):
        axes.axhline(1, color="black", linewidth=0.5, zorder=0)
    _draw_slices(slices, data.sel(case="evolved dense"))
    figure.suptitle(observer_note(data), fontsize="medium")
    return figure


def _draw_control(axes: Axes, data: xr.Dataset) -> None:
    exact = data["transfer"].sel(estimator="wiener")
    axes.plot(data["k"], exact, color=GREEN, label="exact Wiener filter")
    measured(axes, data.sel(estimator="autoencoder"), "transfer", color=RED, label="autoencoder")
    axes.set(xlabel=_WAVENUMBER, ylabel="transfer function", ylim=(0, 1), title="the control")
    axes.legend()


def _draw_errors(axes: Axes, data: xr.Dataset) -> None:
    places = np.arange(data.sizes["case"])
    for offset, (name, (label, colour, mark)) in enumerate(_ESTIMATORS.items()):
        one, x = data.sel(estimator=name), places + 0.16 * (offset - 1.5)
        points(axes, x, one["ratio"], one["ratio_error"], color=colour, fmt=mark, ms=4, label=label)
    names = [_CASES[case].label.replace(", ", "\n") for case in data["case"].values]
    axes.set_xticks(places, names, fontsize="small")
    axes.tick_params(axis="x", which="minor", length=0)
    axes.set_title("every estimator")
    axes.legend(loc="lower left", labelspacing=0.2)


def _draw_slices(figure: SubFigure, data: xr.Dataset) -> None:
    first, *others = figure.subplots(1, 4, sharex=True, sharey=True)
    titles = {"wiener": "Wiener", "best_linear": "best linear", "autoencoder": "autoencoder"}
    misses = data["slice_residual"].sel(estimator=list(titles))
    for axes, miss, title in zip(others, misses, titles.values(), strict=True):
        errors = _image(axes, miss, float(abs(misses).max()), f"{title} − truth")
    truth = _image(first, data["slice_truth"], float(abs(data["slice_truth"]).max()), "truth")
    first.set_ylabel(f"$z$ {MPC}")
    figure.colorbar(truth, ax=first, location="bottom", label=f"$V_z$ {KMS}", aspect=14)
    figure.colorbar(errors, ax=others, location="bottom", label=f"error {KMS}", aspect=45)


def _image(axes: Axes, plane: xr.DataArray, reach: float, title: str) -> QuadMesh:
    axes.set(title=title, aspect="equal", xlabel=f"$x$ {MPC}")
    look: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach, "shading": "gouraud"}
    return axes.pcolormesh(plane["x"], plane["z"], plane.T, rasterized=True, **look)
