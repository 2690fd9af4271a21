"""What a map fixes of a simulation that it constrains: the default box, and the cosmology."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pecvel.core import storage
from pecvel.cosmology.parameters import PowerSettings
from pecvel.cosmology.table import read_power_table
from pecvel.errors import InputError

_SAME = 1e-3
"""The relative difference within which two parameters, or two spectra, are the same."""
_ADVICE = "leave the cosmology out, to take the map's, or make the map again with yours"


def radius_and_cosmology(path: Path, stated: Mapping[str, Any]) -> tuple[float, PowerSettings]:
    """The radius [Mpc/h] and cosmology of the map at `path`, with a power table only if `stated`.

    The map is refused if it was not made with the keys of `PowerSettings` that are `stated`.
    """
    with storage.read(path) as map:
        stages = storage.settings_of(map)
        if "slice_density" not in map or "reconstruct" not in stages:
            raise InputError(f"{path} is not a map; give the file that `pecvel reconstruct` wrote")
        own = PowerSettings.parse(stages.get("linear_power", {}))
        for key, value in stated.items():
            if key == "power_table" and value and own.power_table:
                _check_table(value, own.sigma8, map)
            elif not _same(value, theirs := getattr(own, key)):
                raise InputError(f"the map was made with {key} = {theirs}, not {value}; {_ADVICE}")
    table = {"power_table": stated.get("power_table")}
    return stages["reconstruct"]["radius"], own.model_copy(update=table)


def _same(a: Any, b: Any) -> bool:
    return a == b or (isinstance(a, float) and math.isclose(a, b, rel_tol=_SAME))


def _check_table(table: str, sigma8: float, map: xr.Dataset) -> None:
    if "problem_power" not in map:
        raise InputError(f"this map is too old to hold its power, so it cannot take {table}")
    given = read_power_table(table, sigma8)(map["problem_k"].values)
    if not np.allclose(given, map["problem_power"].values, _SAME, 0):
        raise InputError(f"the map was made with another power than that in {table}; {_ADVICE}")
