"""The widths of fields on a periodic mesh, with errors from the spread across the box."""

import numpy as np
from numpy.typing import NDArray

from pecvel.core.measured import Measured
from pecvel.mesh.grid import Real

_BLOCKS = 4
"""Jackknife blocks along each axis."""


def _leave_one_out(a: Real, b: Real) -> NDArray[np.float64]:
    """The mean product of two cubes without each block in turn."""
    starts = np.arange(_BLOCKS) * len(a) // _BLOCKS
    parts = zip(np.split(a, starts[1:]), np.split(b, starts[1:]), strict=True)
    sums = np.array([np.einsum("ijk,ijk->jk", *pair) for pair in parts], float)
    for axis in (1, 2):
        sums = np.add.reduceat(sums, starts, axis=axis)
    side = np.diff(starts, append=len(a))
    cells = np.einsum("i,j,k", side, side, side)
    return ((sums.sum() - sums) / (a.size - cells)).ravel()


def _jackknife(estimates: NDArray[np.float64]) -> Measured:
    return Measured(float(estimates.mean()), float(estimates.std() * np.sqrt(len(estimates) - 1)))


def rms(field: Real) -> Measured:
    """The root mean square of a cube."""
    return _jackknife(np.sqrt(_leave_one_out(field, field)))


def rms_ratio(field: Real, reference: Real) -> Measured:
    """The rms of `field` over that of `reference`; their shared cosmic variance cancels."""
    return _jackknife(np.sqrt(_leave_one_out(field, field) / _leave_one_out(reference, reference)))


def correlation(field: Real, reference: Real) -> Measured:
    """The correlation coefficient of two cubes of zero mean."""
    variances = _leave_one_out(field, field) * _leave_one_out(reference, reference)
    return _jackknife(_leave_one_out(field, reference) / np.sqrt(variances))
