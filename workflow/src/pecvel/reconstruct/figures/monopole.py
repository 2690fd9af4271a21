"""A reconstruction's mean outflow and its zero points' drift, which can pass for one another."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREY, KMS, MPC, PAGE_WIDTH
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError

_MOST_SURVEYS = 8


def draw(data: xr.Dataset) -> Figure:
    """The mean radial velocity on spheres, and each large survey's drift where it has objects."""
    if "monopole" not in data:
        raise InputError("this map does not hold its monopole; reconstruct it again")
    count = 1 + ("drift" in data)
    figure = Figure(figsize=(PAGE_WIDTH * (1 + count) / 3, 3.1))
    outflow, *rest = panels = figure.subplots(1, count, squeeze=False)[0]
    r, rms = data["radius"].values, data["monopole_expected"].values
    outflow.fill_between(
        r, -rms, rms, color=GREY, alpha=0.2, linewidth=0, label=r"$\Lambda$CDM rms"
    )
    _trace(outflow, r, data, "monopole", 1, BLUE, "the map")
    outflow.set(xlabel=f"radius of the sphere {MPC}", ylabel=f"mean radial velocity {KMS}")
    outflow.set_xlim(r[0], r[-1])
    for axes in rest:
        _drifts(axes, data)
    for axes in panels:
        reach = np.abs(axes.get_ylim()).max()
        axes.set_ylim(-1.1 * reach, 1.4 * reach)
        axes.axhline(0, color="black", linewidth=0.5)
    outflow.legend(loc="upper left", ncols=2)
    return figure


def _drifts(axes: Axes, data: xr.Dataset) -> None:
    names, x = data["sample"].values, data["drift_distance"].values
    label = (
        data["survey"].values.astype(str)
        if "survey" in data
        else np.full(data.sizes["galaxy"], names[0])
    )
    own = [data["redshift_distance"].values[label == name] for name in names]
    # The drift that would pass for a monopole of the rms that ΛCDM expects.
    r = data["radius"].values[data["radius"].values >= 40]
    like = 100 * data["monopole_expected"].sel(radius=r).values / (HUBBLE * r)
    axes.plot(r, like, ":", color=GREY, label=r"like a $\Lambda$CDM monopole")
    axes.plot(r, -like, ":", color=GREY)
    for rank, index in enumerate(np.argsort([-len(s) for s in own])[:_MOST_SURVEYS]):
        if not len(own[index]):
            continue
        seen = (own[index].min() - x[1] <= x) & (x <= own[index].max() + x[1])
        one, colour = data.isel(sample=index, drift_distance=seen), colormaps["tab10"](rank)
        _trace(
            axes,
            x[seen],
            one,
            "drift",
            100,
            colour,
            f" {names[index]}" if len(names) > 1 else "the catalogue",
        )
    axes.set(xlabel=f"redshift distance {MPC}", ylabel="drift of the measured distances [%]")
    axes.set_xlim(0, x[-1])
    # A survey's name is the user's text, and no formula.
    for name in axes.legend(loc="upper left", ncols=2).get_texts()[1:]:
        name.set_parse_math(False)


def _trace(
    axes: Axes, x: np.ndarray, data: xr.Dataset, name: str, unit: float, colour: object, label: str
) -> None:
    value = unit * data[name].values
    axes.plot(x, value, color=colour, label=label)
    if f"{name}_error" in data:
        error = unit * data[f"{name}_error"].values
        axes.fill_between(x, value - error, value + error, color=colour, alpha=0.25, linewidth=0)
