"""A value with its standard error, and the pair of variables in which a result stores it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.core.storage import described


class Measured(NamedTuple):
    """A value and its standard error."""

    value: float
    error: float


def with_error(
    name: str, dims: Sequence[str], pairs: ArrayLike, units: str, long_name: str, axis: int = -1
) -> dict[str, xr.Variable]:
    """The variables `name` and `name_error`, from values and errors paired along `axis`."""
    value, error = np.moveaxis(np.asarray(pairs), axis, 0)
    return {
        name: described(dims, value, units, long_name),
        f"{name}_error": described(dims, error, units, f"standard error of {name}"),
    }


def stored(data: xr.Dataset, name: str, **where: str) -> Measured:
    """One measurement out of the variables of `with_error`."""
    return Measured(float(data[name].sel(where)), float(data[f"{name}_error"].sel(where)))
