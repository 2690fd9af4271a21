"""Points and captions that several figures share."""

from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from pecvel.figures.style import MPC_UNIT


def points(axes: Axes, x: ArrayLike, y: ArrayLike, error: ArrayLike, **look: Any) -> Any:
    """Draw measurements with error bars, and return their legend handle."""
    style: dict[str, Any] = {"fmt": "o", "ms": 2.8, "elinewidth": 0.7, "mew": 0.7}
    return axes.errorbar(x, y, error, **style | look)


def measured(axes: Axes, data: xr.Dataset, name: str, **look: Any) -> Any:
    """Draw the one-dimensional variable `name` with its `name_error`."""
    return points(axes, data[data[name].dims[0]], data[name], data[f"{name}_error"], **look)


def zero_line(axes: Axes) -> None:
    """Mark zero on the ordinate."""
    axes.axhline(0, color="black", linewidth=0.5, zorder=0)


def toy_note(data: xr.Dataset) -> str:
    """The size and parameters of the toy catalogue behind a figure."""
    at = data.attrs
    return (
        rf"{at['galaxies']:,} galaxies, $r_s={at['scale']:g}{MPC_UNIT}$, "
        rf"$\theta={at['angle']:g}^\circ$, $\sigma_{{\ln}}={at['sigma_ln']:.3f}$"
    )
