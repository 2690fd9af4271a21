"""The count of rows that a catalogue has lost, by reason."""

import json
from collections import Counter
from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.schema import DIMENSION
from pecvel.errors import InputError


def dropped_rows(catalog: xr.Dataset) -> dict[str, int]:
    """How many rows were dropped for each reason, from the attribute `dropped`."""
    return json.loads(catalog.attrs.get("dropped", "{}"))


def drop(catalog: xr.Dataset, reasons: Mapping[str, NDArray[np.bool_]]) -> xr.Dataset:
    """The catalogue without the marked rows, each counted under the first reason that marks it."""
    counts = Counter(dropped_rows(catalog))
    keep = np.ones(catalog.sizes[DIMENSION], bool)
    for reason, marked in reasons.items():
        counts += Counter({reason: int(np.sum(keep & marked))})
        keep &= ~marked
    if not keep.any():
        listed = ", ".join(f"{reason}: {count}" for reason, count in counts.items())
        raise InputError(f"no rows are left ({listed}); check the columns and the redshift cuts")
    return catalog.isel({DIMENSION: keep}).assign_attrs(dropped=json.dumps(counts))
