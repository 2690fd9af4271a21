"""The layout of `halos.nc`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from pecvel.core.storage import Chunk, described, labels

_HALO = {
    "id": ("u8", "1", "halo id: the lowest of its particles', if it has any"),
    "position": ("f4", "Mpc/h", "comoving centre of mass"),
    "velocity": ("f4", "km/s", "peculiar velocity of the centre of mass"),
    "mass": ("f8", "Msun/h", "halo mass"),
    "particles": ("i8", "1", "number of particles"),
    "radius": ("f4", "Mpc/h", "rms comoving distance of the particles from the centre"),
    "dispersion": ("f4", "km/s", "rms velocity of the particles about the mean, along one axis"),
}
_FIELD = {
    "field_id": ("u8", "1", "id of a particle outside halos"),
    "field_position": ("f4", "Mpc/h", "comoving position of a particle outside halos"),
    "field_velocity": ("f4", "km/s", "peculiar velocity of a particle outside halos"),
}


def halo_dataset(halos: Chunk, attrs: Mapping[str, Any]) -> xr.Dataset:
    """The columns `halos`, described, and a field sample that has no rows."""
    variables = {n: _variable("halo", halos[n], *kind) for n, kind in _HALO.items() if n in halos}
    for name, kind in _FIELD.items():
        variables[name] = _variable("field", halos[name.removeprefix("field_")][:0], *kind)
    return xr.Dataset(variables, {"component": labels("component", "xyz", "axis")}, dict(attrs))


def _variable(rows: str, values: np.ndarray, dtype: str, units: str, name: str) -> xr.Variable:
    return described((rows, "component")[: values.ndim], values.astype(dtype), units, name)
