"""A user's table of halos, as `halos.nc`. It has no particles, so its field sample is empty."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.reading import roles
from pecvel.catalogs.reading.conversion import stated_unit
from pecvel.catalogs.reading.formats import is_netcdf, open_table
from pecvel.core.checks import Array
from pecvel.core.netcdf import StorageError
from pecvel.core.stamping import stamped
from pecvel.core.storage import read
from pecvel.core.tables import cells
from pecvel.core.tables.source import Column, Rows, Source, listing, naming, plain
from pecvel.core.units import CRITICAL_DENSITY
from pecvel.errors import InputError
from pecvel.mocks.halos.layout import halo_dataset
from pecvel.mocks.own.checks import FASTEST, check_filled, check_universe, number
from pecvel.mocks.own.settings import OwnSimulation
from pecvel.mocks.own.units import unit_size
from pecvel.simulation.schema import wrapped

_AXES, _SPEEDS = ("x", "y", "z"), ("vx", "vy", "vz")
#: Each needed role's unit, and the setting that states the table's.
_UNITS = {
    **dict.fromkeys(_AXES, ("Mpc/h", "length_unit")),
    **dict.fromkeys(_SPEEDS, ("km/s", "velocity_unit")),
    "mass": ("Msun/h", "mass_unit"),
}
_NAMES = {role: [role] for role in _UNITS} | {
    "mass": ["mass", "mvir"],
    "id": ["id"],
    "parent": ["parent", "upid", "pid"],
}
_LIGHTEST, _HEAVIEST = 1e6, 3e16
"""[M☉/h]. A mass outside these is in another unit."""


@stamped("own_simulation")
def import_halos(settings: OwnSimulation, *, omega_m: float, h: float) -> xr.Dataset:
    """The halos of `settings.halo_table`, in a universe of `omega_m` and `h`."""
    path = Path(str(settings.halo_table))
    with naming(path):
        stored = _stored(path)
        attrs = _attributes(settings, stored, omega_m)
        if stored is not None and "field_id" in stored and "pecvel_version" in stored.attrs:
            return stored.load()
        known = {plain(str(name)) for name in chain(*_NAMES.values(), settings.columns.values())}
        source = open_table(path, known, settings.table) if stored is None else _source(stored)
        columns = _columns(source, settings)
        halos = _halos(columns, settings, h)
        position, box = halos["position"], attrs["box"]
        check_filled(position.min(axis=0), position.max(axis=0), len(position), box)
        share = halos["mass"].sum() / (CRITICAL_DENSITY * omega_m * box**3)
        if share > 1:
            raise InputError(
                f"its halos weigh {share:.3g} times all the matter in the box; check the unit of "
                "mass, and leave out subhalos"
            )
    attrs |= {"least_mass": halos["mass"].min(), "field_share": 0.0, "field_fraction": 1 - share}
    attrs["dropped_rows"] = len(columns["mass"].rows.bad)
    return halo_dataset(halos | {"position": wrapped(position, box)}, attrs)


def table_box(settings: OwnSimulation, omega_m: float) -> float:
    """The side [Mpc/h] of the table's box, found without reading the halos."""
    with naming(settings.halo_table):
        return _attributes(settings, _stored(Path(str(settings.halo_table))), omega_m)["box"]


def _stored(path: Path) -> xr.Dataset | None:
    """The file's Dataset, if it is NetCDF laid out like `halos.nc`."""
    if is_netcdf(path):
        # Other HDF5 files are left to the reader of tables.
        with suppress(StorageError):
            if "position" in (dataset := read(path)):
                return dataset
    return None


def _attributes(
    settings: OwnSimulation, stored: xr.Dataset | None, omega_m: float
) -> dict[str, Any]:
    given = {"box": settings.box, "scale_factor": 1.0, "omega_m": omega_m}
    stated = given | (stored.attrs if stored is not None else {})
    if stated["box"] is None:
        raise InputError("a table does not say how large its box is; set own_simulation.box")
    attrs = {name: number(stated, name) for name in given}
    if not np.isclose(settings.box or attrs["box"], attrs["box"]):
        raise InputError(f"its box is {attrs['box']:g} Mpc/h; leave out own_simulation.box")
    check_universe(attrs, omega_m)
    return attrs


def _source(stored: xr.Dataset) -> Source:
    """The variables over the halos, with each vector as three columns."""
    found = {str(n): v for n, v in stored.items() if v.dims == stored["position"].dims[:1]}
    for name, parts in (("position", _AXES), ("velocity", _SPEEDS)):
        if name not in stored or stored[name].shape != (len(stored["position"]), 3):
            raise InputError("position and velocity must have dimensions (halo, component)")
        found |= {part: stored[name][:, axis] for axis, part in enumerate(parts)}
    columns = list(found.values())
    return Source(
        list(found),
        [str(column.attrs.get("units", "")) for column in columns],
        lambda wanted, drop: ([columns[i].values for i in wanted], Rows(drop_bad=drop)),
    )


def _columns(source: Source, settings: OwnSimulation) -> dict[str, Column]:
    header = roles.Header.of(source.names, settings.columns, {"columns": _NAMES}, list(_NAMES))
    places = {role: place for role in _NAMES if (place := header.locate(role))}
    for role in (role for role in _UNITS if role not in places):
        raise InputError(
            f"there is no column for {role}; name it in own_simulation.columns, as in "
            f"{{{role}: NAME}}; {listing(source.names)}"
        )
    # The message for a bad row would offer an option of the commands, which have no such table.
    return roles.load(source, places, settings.drop_bad_rows or None)


def _halos(
    columns: Mapping[str, Column], settings: OwnSimulation, h: float
) -> dict[str, NDArray[Any]]:
    """The rows that are good and are no subhalos, in our units and in order of id."""
    values = {role: _values(columns[role], role, settings, h) for role in _UNITS}
    for role in _SPEEDS:
        columns[role].refuse(abs(values[role]) > FASTEST, "is too fast for a halo; check its unit")
    impossible = (values["mass"] < _LIGHTEST) | (values["mass"] > _HEAVIEST)
    columns["mass"].refuse(impossible, "is not the mass of a halo; check its unit")
    kept = ~columns["mass"].rows.faulty(len(impossible))
    if "parent" in columns:
        kept &= ~(cells.numbers(columns["parent"])[0] >= 0)
    if not kept.any():
        raise InputError(
            f"column {columns['parent'].name} makes every halo a subhalo; mark hosts with -1, or "
            "leave it unread with {parent: ''} in own_simulation.columns"
        )
    position, velocity = (np.stack([values[r][kept] for r in v], 1) for v in (_AXES, _SPEEDS))
    ids = cells.labels(columns["id"])[kept] if "id" in columns else np.empty(0)
    if ids.dtype.kind != "i" or ids.min() < 0 or len(np.unique(ids)) < len(ids):
        # By place, not by row, so that the order of the rows does not change a mock.
        ids = np.argsort(np.lexsort((values["mass"][kept], *position.T[::-1])))
    halos = {"id": ids, "position": position, "velocity": velocity, "mass": values["mass"][kept]}
    order = np.argsort(ids)
    return {name: column[order] for name, column in halos.items()}


def _values(column: Column, role: str, settings: OwnSimulation, h: float) -> Array:
    """A column in our unit. Its own unit must be stated, and so must any h in it."""
    target, key = _UNITS[role]
    raw, _ = cells.numbers(column)
    column.refuse(~np.isfinite(raw), "is not a number, and every halo needs one")
    sizes = {}
    for text in filter(None, (column.unit, getattr(settings, key))):
        unit, logarithmic = stated_unit(replace(column, unit=text), role, target, raw, None)
        if (size := unit_size(unit, target, h)) is None:
            raise InputError(
                f"column {column.name} has the unit {text!r}, but needs one like {target}; correct "
                f"it in own_simulation.{key}, or in own_simulation.columns as {role}: NAME[UNIT]"
            )
        sizes[f"{size:.6g}", logarithmic] = text, size, logarithmic
    if not sizes:
        raise InputError(f"column {column.name} has no unit; set own_simulation.{key}, as {target}")
    (text, size, logarithmic), *others = sizes.values()
    if others:
        raise InputError(
            f"column {column.name} is in {text}, but own_simulation.{key} says {others[0][0]}; "
            f"leave that out, or overrule the file in own_simulation.columns as {role}: NAME[UNIT]"
        )
    with np.errstate(over="ignore"):
        return np.asarray(size * (10**raw if logarithmic else raw))
