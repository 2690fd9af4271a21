"""A table of Fundamental Plane observables that has no positions or redshifts."""

from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.reading import roles
from pecvel.catalogs.reading.formats import Held, open_table
from pecvel.catalogs.reading.settings import TableOptions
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


def read_plane_table(path: str, settings: TableOptions, held: Held | None = None) -> xr.Dataset:
    """The three observables, and any errors and `weight`. The radius is a physical one."""
    file, columns = Path(path), settings.columns
    with naming(file):
        known = roles.known_names(columns) | set(map(plain, _NAMES.values()))
        source = open_table(file if held is None else held, known, settings.table)
        usual = {role: [name] for role, name in _NAMES.items()}
        header = roles.Header.of(source.names, columns, {"columns": usual}, list(_NAMES))
        places = {role: place for role in _NAMES if (place := header.locate(role))}
        for role in (role for role in _NEEDED if role not in places):
            raise InputError(
                f"there is no column for {role}; give --column {role}=NAME; {listing(source.names)}"
            )
        loaded = roles.load(source, places, settings.drop_bad_rows)
        values = role_values(loaded, any_radius=True)
        if "weight" in values:
            loaded["weight"].refuse(values["weight"] <= 0, "is no weight: weights must be positive")
        found = xr.Dataset({role: described(DIMENSION, values[role], "1", role) for role in places})
        reasons = {"bad value": loaded["log_radius"].rows.faulty(found.sizes[DIMENSION])}
        return drop(found, reasons | {f"missing {role}": np.isnan(values[role]) for role in places})
