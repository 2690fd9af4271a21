"""From the factor on a grid's velocity to the growth rate."""

import numpy as np
import xarray as xr

from pecvel.core.measured import Measured
from pecvel.errors import InputError


def growth_of(amplitude: Measured, grid: xr.Dataset) -> tuple[Measured, Measured]:
    """fσ8 and β for a fitted factor on the velocity of `grid`.

    A grid from redshifts was made with an assumed β, which this undoes. Its counts fix b + f/3,
    and the radial flow has the density b + 3f/5, so the factor is f/(b + 3f/5) over its assumed
    value.
    """
    beta, sigma8 = float(grid["beta"]), float(grid["galaxy_sigma8"])
    distorted = beta * grid.attrs.get("from_redshifts", 0)
    feedback = (3 / 5 - 1 / 3) * distorted / (1 + distorted / 3)
    divisor = 1 + feedback * (1 - amplitude.value)
    ratio, error = amplitude.value / divisor, amplitude.error * (1 + feedback) / divisor**2
    bias = 1 + distorted * (1 - ratio) / 3
    if divisor <= 0 or bias <= 0:
        raise InputError("the velocities are far larger than gravity allows; check both catalogues")
    scale = float(grid["galaxy_sigma8_error"]) / sigma8 / (1 + distorted / 3)
    return (
        Measured(ratio * beta * sigma8, np.hypot(error, ratio * scale) * beta * sigma8),
        Measured(ratio * beta / bias, error * beta * (1 + distorted / 3) / bias**2),
    )
