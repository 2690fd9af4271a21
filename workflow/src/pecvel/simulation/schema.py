"""The layout of a file of particles, and the checks on one given as initial conditions."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.storage import Chunk
from pecvel.errors import InputError

COLUMNS = {
    "position": (("particle", "component"), "Mpc/h", "comoving position"),
    "velocity": (("particle", "component"), "km/s", "peculiar velocity"),
    "id": (("particle",), "1", "lattice index (i N + j) N + k"),
}
ATTRIBUTES = ("box", "scale_factor", "omega_m")


def lattice_side(table: xr.Dataset) -> int:
    """The particles a side of a snapshot, once its layout has been checked."""
    missing = [f"variable '{name}'" for name in COLUMNS if name not in table]
    missing += [f"attribute '{name}'" for name in ATTRIBUTES if name not in table.attrs]
    if missing:
        raise InputError(f"the initial conditions lack {', '.join(missing)}")
    count = table["id"].size
    side = round(count ** (1 / 3))
    if side**3 != count or side % 2 or side < 4:
        raise InputError(f"the initial conditions hold {count} particles, not an even cube from 4³")
    if any(table[name].shape != (count, 3) for name in ("position", "velocity")):
        raise InputError("position and velocity must have dimensions (particle, component)")
    box, a, omega_m = (table.attrs[name] for name in ATTRIBUTES)
    if not all(map(np.isreal, (box, a, omega_m))) or not (box > 0 and 0 < omega_m <= 1):
        raise InputError("the initial conditions need box > 0 and 0 < omega_m ≤ 1")
    if not 1e-3 <= a < 1:
        raise InputError(
            f"the initial conditions are at scale_factor {a:g}; it must be from 0.001 to below 1"
        )
    return side


def check_values(chunk: Chunk, side: int) -> Chunk:
    """`chunk`, refused if a row is not finite or an id is not of a lattice of `side`³."""
    for name in ("position", "velocity"):
        if not np.isfinite(chunk[name]).all():
            raise InputError(f"the initial conditions hold a {name} that is not a finite number")
    if not 0 <= chunk["id"].min() <= chunk["id"].max() < side**3:
        raise InputError(f"the initial conditions' ids must run from 0 to {side**3 - 1}")
    return chunk


def wrapped(position: NDArray[Any], box: float) -> NDArray[np.float32]:
    """`position` in float32, with every coordinate brought into [0, `box`)."""
    inside = position.astype(np.float32, order="C")
    if inside.size and not 0 <= inside.min() <= inside.max() < np.float32(box):
        inside = np.mod(position, box, dtype=np.float64).astype(np.float32, order="C")
        inside[inside >= np.float32(box)] = 0
    return inside
