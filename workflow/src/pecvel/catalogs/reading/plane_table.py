"""A table of Fundamental Plane observables that has no positions or redshifts."""

import os
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.reading import roles
from pecvel.catalogs.reading.formats import open_table
from pecvel.catalogs.reading.source import Column, naming, plain
from pecvel.catalogs.reading.values import role_values
from pecvel.catalogs.schema import DIMENSION
from pecvel.errors import InputError
from pecvel.storage import described

_NEEDED = {"log_radius": "logRe_J", "log_brightness": "logIe_J", "log_dispersion": "logsigma"}
#: Each role, and its name in the 6dFGS table as HyperFit distributes it.
_NAMES = (
    _NEEDED | {f"{r}_err": f"{name}_err" for r, name in _NEEDED.items()} | {"weight": "weights"}
)


def read_plane_table(path: str | os.PathLike[str], columns: roles.Mapped) -> xr.Dataset:
    """The three observables, and any errors and `weight`. The radius is a physical one."""
    file = Path(path)
    with naming(file):
        if unknown := sorted(columns.keys() - _NAMES.keys()):
            raise InputError(f"unknown role {unknown[0]!r}; the roles are {', '.join(_NAMES)}")
        source = open_table(file, roles.known_names(columns) | set(map(plain, _NAMES.values())))
        header = {str(number + 1): number for number in range(len(source.names))}
        header |= {plain(name): number for number, name in enumerate(source.names)}
        places = {}
        for role, usual in _NAMES.items():
            choices = [str(columns[role])] if role in columns else [role, usual]
            if found := [header[plain(name)] for name in choices if plain(name) in header]:
                places[role] = found[0]
            elif role in _NEEDED or columns.get(role):
                raise InputError(f"there is no column for {role}; give --column {role}=NAME")
        rows, table = source.load(sorted(set(places.values()))), xr.Dataset()
        for role, place in places.items():
            cells = Column(source.names[place], "", rows.cells[place], rows)
            table[role] = described(DIMENSION, role_values(cells, role), "1", role)
        if "weight" in table and np.any(table["weight"] <= 0):
            raise InputError("its weights must be positive")
        return drop(table, {f"missing {role}": np.isnan(table[role].values) for role in places})
