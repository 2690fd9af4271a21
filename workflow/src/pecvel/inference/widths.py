"""The widths of fields on a periodic mesh, with errors from the spread across the box."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pecvel.mesh.grid import Real

_BLOCKS = 4
"""Jackknife blocks along each axis."""


class Measured(NamedTuple):
    """A value and its standard error."""

    value: float
    error: float


def _leave_one_out(values: Real) -> NDArray[np.float64]:
    """The mean of a cube without each block in turn."""
    starts = np.arange(_BLOCKS) * len(values) // _BLOCKS
    sums = values
    for axis in (2, 1, 0):
        sums = np.add.reduceat(sums, starts, axis=axis, dtype=np.float64)
    side = np.diff(starts, append=len(values))
    cells = np.einsum("i,j,k", side, side, side)
    return ((sums.sum() - sums) / (values.size - cells)).ravel()


def _jackknife(estimates: NDArray[np.float64]) -> Measured:
    return Measured(float(estimates.mean()), float(estimates.std() * np.sqrt(len(estimates) - 1)))


def rms(field: Real) -> Measured:
    """The root mean square of a cube."""
    return _jackknife(np.sqrt(_leave_one_out(field**2)))


def rms_ratio(field: Real, reference: Real) -> Measured:
    """The rms of `field` over that of `reference`; their shared cosmic variance cancels."""
    return _jackknife(np.sqrt(_leave_one_out(field**2) / _leave_one_out(reference**2)))


def correlation(field: Real, reference: Real) -> Measured:
    """The correlation coefficient of two cubes of zero mean."""
    variances = _leave_one_out(field**2) * _leave_one_out(reference**2)
    return _jackknife(_leave_one_out(field * reference) / np.sqrt(variances))
