"""Means in bins and straight lines, with their errors."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, finite, increasing, matched
from pecvel.core.storage import described
from pecvel.errors import InputError


class Binned(NamedTuple):
    """Mean, its standard error and count per bin; NaN marks a bin too empty for the first two."""

    mean: Array
    error: Array
    number: Array


class FittedLine(NamedTuple):
    """A least-squares line, and the standard error of its slope."""

    slope: float
    intercept: float
    error: float


def bin_means(values: ArrayLike, coordinate: ArrayLike, edges: ArrayLike) -> Binned:
    """The mean of `values` in bins of `coordinate`, each of shape (len(edges) − 1,)."""
    y, x = matched(values=finite("values", values), coordinate=finite("coordinate", coordinate))
    grid = increasing("edges", edges)
    # The first and last slots collect what lies outside the edges.
    slot = np.searchsorted(grid, x.ravel(), side="right")
    number = np.bincount(slot, minlength=grid.size + 1).astype(float)
    mean = np.bincount(slot, y.ravel(), number.size) / np.where(number > 0, number, np.nan)
    squares = np.bincount(slot, (y.ravel() - mean[slot]) ** 2, number.size)
    error = np.sqrt(squares / np.where(number > 1, number * (number - 1), np.nan))
    return Binned(mean[1:-1], error[1:-1], number[1:-1])


def regress(y: ArrayLike, x: ArrayLike) -> FittedLine:
    """The regression of `y` on `x`, with an error that allows the scatter to grow with distance."""
    ordinate, abscissa = matched(y=finite("y", y), x=finite("x", x))
    if abscissa.size < 3 or np.ptp(abscissa) == 0:
        raise InputError("a regression needs at least three points, not all at one x")
    offset = abscissa - abscissa.mean()
    weight = offset / np.sum(offset**2)
    slope = np.sum(weight * ordinate)
    residual = ordinate - ordinate.mean() - slope * offset
    error = np.sqrt(np.sum((weight * residual) ** 2))
    return FittedLine(float(slope), float(ordinate.mean() - slope * abscissa.mean()), float(error))


def bin_centres(dimension: str, edges: ArrayLike) -> xr.Variable:
    """The coordinate [Mpc/h] of bins in distance."""
    grid = increasing("edges", edges)
    return described(dimension, (grid[1:] + grid[:-1]) / 2, "Mpc/h", "bin centre")
