"""A table of Fundamental Plane observables that has no positions or redshifts."""

import os
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.reading import roles
from pecvel.catalogs.reading.formats import Choice, open_table
from pecvel.catalogs.reading.values import role_values
from pecvel.catalogs.schema import DIMENSION
from pecvel.core.storage import described
from pecvel.core.tables.source import listing, naming, plain
from pecvel.errors import InputError

_NEEDED = {"log_radius": "logRe_J", "log_brightness": "logIe_J", "log_dispersion": "logsigma"}
#: Each role, and its name in the 6dFGS table as HyperFit distributes it.
_NAMES = (
    _NEEDED | {f"{r}_err": f"{name}_err" for r, name in _NEEDED.items()} | {"weight": "weights"}
)


def read_plane_table(
    path: str | os.PathLike[str],
    columns: roles.Mapped,
    table: Choice = None,
    drop_bad_rows: bool = False,
) -> xr.Dataset:
    """The three observables, and any errors and `weight`. The radius is a physical one."""
    file = Path(path)
    with naming(file):
        known = roles.known_names(columns) | set(map(plain, _NAMES.values()))
        source, usual = open_table(file, known, table), {r: [name] for r, name in _NAMES.items()}
        header = roles.Header.of(source.names, columns, {"columns": usual}, list(_NAMES))
        places = {role: place for role in _NAMES if (place := header.locate(role))}
        for role in (role for role in _NEEDED if role not in places):
            raise InputError(
                f"there is no column for {role}; give --column {role}=NAME; {listing(source.names)}"
            )
        loaded = roles.load(source, places, drop_bad_rows)
        values = role_values(loaded, any_radius=True)
        if "weight" in values:
            loaded["weight"].refuse(values["weight"] <= 0, "is no weight: weights must be positive")
        found = xr.Dataset({role: described(DIMENSION, values[role], "1", role) for role in places})
        reasons = {"bad value": loaded["log_radius"].rows.faulty(found.sizes[DIMENSION])}
        return drop(found, reasons | {f"missing {role}": np.isnan(values[role]) for role in places})
