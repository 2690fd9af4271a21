"""What a user's simulation must satisfy before mocks are made from it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pecvel.errors import InputError

FASTEST = 30_000.0
"""No particle or halo has a peculiar velocity near this [km/s]."""
_EARLIEST, _LATEST = 0.9, 1.01
"""The scale factors that pass for today. Linear velocities change by under 2% between them."""


def number(attrs: Mapping[str, Any], name: str, most: float = math.inf) -> float:
    """The attribute `name`, refused unless it is one positive number of at most `most`."""
    if name not in attrs:
        raise InputError(f"it lacks the attribute '{name}'")
    value = np.asarray(attrs[name])
    if value.size != 1 or value.dtype.kind not in "iuf" or not 0 < value.item() < math.inf:
        raise InputError(f"its attribute '{name}' must be one positive number, not {value}")
    if value.item() > most:
        raise InputError(f"its attribute '{name}' must be at most {most:g}, not {value.item():g}")
    return float(value.item())


def check_universe(attrs: Mapping[str, Any], omega_m: float) -> None:
    """Refuse a box that is not of today, or not of the cosmology with which mocks are analysed."""
    if not _EARLIEST <= (a := attrs["scale_factor"]) <= _LATEST:
        raise InputError(
            f"it is at redshift {1 / a - 1:.3g}, but mocks are of the nearby universe; "
            f"give a snapshot from redshift 0 to {1 / _EARLIEST - 1:.2f}"
        )
    if not math.isclose(attrs["omega_m"], omega_m, rel_tol=0.01):
        raise InputError(
            f"it has omega_m = {attrs['omega_m']:g}, but cosmology.omega_m is {omega_m:g}; "
            "set all of the section cosmology to that of your simulation"
        )


def check_filled(low: NDArray[Any], high: NDArray[Any], count: int, box: float) -> None:
    """Refuse `count` points, from `low` to `high` on each axis, that do not just fill the box."""
    # Few points fall short of the faces by chance, and a lattice does so by one spacing.
    # Unwrapped points overshoot the faces a little.
    least, most = box * (1 - max(0.1, 20 / count, 1.1 / count ** (1 / 3))), box * 1.15
    for axis, span in zip("xyz", high - low, strict=True):
        if not least <= span <= most:
            raise InputError(
                f"its positions span {span:.4g} Mpc/h in {axis}, but the box is {box:g} Mpc/h; "
                "check the box and the unit of length, and that this is the whole periodic box"
            )
