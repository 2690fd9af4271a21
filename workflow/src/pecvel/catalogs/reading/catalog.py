"""From a file to a catalogue: Galactic positions, CMB redshifts and distance moduli."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.reading import distances, roles, sky
from pecvel.catalogs.reading.formats import Choice, is_netcdf, open_table
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.catalogs.reading.values import impossible_redshift, role_values
from pecvel.catalogs.schema import DIMENSION, variable
from pecvel.core import storage
from pecvel.core.checks import Array, Mask
from pecvel.core.stamping import stamped
from pecvel.core.tables import cells
from pecvel.core.tables.source import Column, Rows, Source, check_size, listing, naming
from pecvel.cosmology.parameters import Cosmology
from pecvel.errors import InputError

_NUMBER = r"\d*\.?\d+"
DECLARED = {
    "relation": "inverse|forward|corrected",
    "repeats": "shared",
    "nominal_h": _NUMBER,
    "error_velocity": _NUMBER,
}
"""The attributes that a line `# name: value` above a header can state, and their values."""

#: The variables that a row cannot do without, and what each gives.
_NEEDED = {
    "glon": "position",
    "glat": "position",
    "cz_cmb": "redshift",
    "mu": "distance",
    "mu_err": "distance error",
}


def read_catalog(
    path: str | os.PathLike[str],
    preset: str | None = None,
    columns: roles.Mapped | None = None,
    *,
    table: Choice = None,
    drop_bad_rows: bool = False,
    error_velocity: float | None = None,
) -> xr.Dataset:
    """A table along `galaxy`: glon, glat [degrees], cz_cmb [km/s] and the source `row`.

    It also has whichever of mu, mu_err [mag], id, group, survey, group_cz_cmb and the raw
    observables the file gives. `columns` maps roles to column names, or to positions counted from
    1, and overrides `preset`. `table` picks one of several. `error_velocity` [km/s] is a velocity
    term to take out of the errors. The attribute `dropped` counts lost rows by reason, as JSON.
    A NetCDF catalogue's values pass the same checks, and a valid one is returned as it is.
    """
    file = Path(path)
    with naming(file):
        if error_velocity is not None and not 0 <= error_velocity < np.inf:
            raise InputError(f"--error-velocity must be 0 km/s or more, not {error_velocity}")
        if is_netcdf(file) and file.suffix not in (".h5", ".hdf5"):
            if preset or columns or table:
                raise InputError("a NetCDF catalogue has fixed names; drop --preset and --column")
            return _pure(_checked(_netcdf(file), drop_bad_rows), {}, error_velocity)
        source = open_table(file, roles.known_names(columns or {}), table)
        chosen = roles.choose_preset(source.names, preset)
        header = roles.Header.of(source.names, columns or {}, chosen, roles.ROLES)
        catalog, values = _convert(source, header, drop_bad_rows)
        catalog.attrs |= chosen.get("declares", {}) | _declared(source.comments)
        catalog = _pure(catalog, values, error_velocity)
    return catalog.assign_attrs(
        source=file.name, preset=chosen["name"], header=listing(source.names)
    )


@stamped("read_catalog")
def load_catalog(settings: ReadSettings) -> xr.Dataset:
    """The usable rows, with Galactic positions, CMB redshifts and moduli."""
    return read_catalog(str(settings.path), **settings.model_dump(exclude={"path"}))


def read(
    path: str | os.PathLike[str] | xr.Dataset,
    preset: str | None = None,
    columns: roles.Mapped | None = None,
    **options: Any,
) -> xr.Dataset:
    """The catalogue in a file, or one that is already read."""
    if not isinstance(path, str | os.PathLike):
        if preset or columns or options:
            raise InputError("reading options describe a file; a Dataset has fixed names")
        return path
    source = {"path": os.fspath(path), "preset": preset, "columns": dict(columns or {})}
    return load_catalog(ReadSettings.parse(source | options))


def _netcdf(path: Path) -> xr.Dataset:
    with storage.read(path) as catalog:
        if DIMENSION not in catalog.dims:
            raise InputError(f"this NetCDF file is no catalogue: it has no dimension {DIMENSION!r}")
        check_size(catalog.sizes[DIMENSION])
        return catalog.load()


def _checked(catalog: xr.Dataset, drop_bad: bool) -> xr.Dataset:
    """A stored catalogue without its missing-value codes; impossible values are refused."""
    rows, columns = Rows(drop_bad=drop_bad), {}
    for role in filter(catalog.__contains__, (*_NEEDED, "group_cz_cmb", *roles.OBSERVABLES)):
        if catalog[role].dims != (DIMENSION,) or catalog[role].dtype.kind not in "iuf":
            raise InputError(f"{role} must hold one number for each {DIMENSION}")
        columns[role] = Column(role, "", catalog[role].values, rows)
    values = role_values(columns)
    for role in (role for role in values if np.isnan(values[role]).any()):
        catalog[role] = catalog[role].copy(data=values[role])
    reasons = _losses(catalog, rows, values.get("cz_cmb"))
    catalog = drop(catalog, reasons) if any(map(np.any, reasons.values())) else catalog
    distances.check_hubble_flow(catalog, "cz_cmb")
    return catalog


def _losses(catalog: xr.Dataset, rows: Rows, cz: Array | None) -> dict[str, Mask]:
    """The rows to drop for each reason, given the redshifts `cz` [km/s] as the table has them."""
    reasons = {"bad value": rows.faulty(catalog.sizes[DIMENSION])}
    for name in filter(catalog.__contains__, _NEEDED):
        reason = f"missing {_NEEDED[name]}"
        reasons[reason] = np.isnan(catalog[name].values) | reasons.get(reason, False)
    if cz is not None and "mu" in catalog:
        reasons["missing redshift"] |= impossible_redshift(cz, catalog["mu"].values)
    return reasons


def _declared(comments: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, pattern in DECLARED.items():
        key = rf"(?i)#\s*{name.replace('_', '[_ -]')}\s*[:=]\s*"
        if match := re.search(rf"{key}({pattern})\b", comments):
            found[name] = float(match[1]) if pattern is _NUMBER else match[1].lower()
        elif pattern is _NUMBER and re.search(key, comments):
            raise InputError(f"its line '# {name}:' must go on with a number")
    return found


def _pure(catalog: xr.Dataset, values: Mapping[str, Array], asked: float | None) -> xr.Dataset:
    """The catalogue without the velocity term of the option, the table or else a column."""
    velocity = catalog.attrs.get("error_velocity", asked)
    if asked not in (None, 0, velocity):
        raise InputError(
            f"it declares that its errors hold {velocity:g} km/s; leave out --error-velocity"
        )
    if (velocity := velocity if asked is None else asked) == 0:
        return catalog.assign_attrs(error_velocity=0.0)
    if velocity is None and "mu_err_velocity" in values:
        return distances.without_velocity(catalog, values["mu_err_velocity"][catalog["row"] - 1])
    if velocity is None and "error_velocity" in values:
        velocity = values["error_velocity"][catalog["row"] - 1]
    if velocity is None:
        return catalog
    term = distances.velocity_term(velocity, catalog["cz_cmb"].values)
    return distances.without_velocity(catalog, term)


def _extras(header: roles.Header, redshift: str) -> dict[str, roles.Place]:
    """Columns that play no role: a preset's methods and flags, and a second frame to compare."""
    names, preset = header.names, header.preset
    found: dict[str, tuple[int, ...]] = {}
    if not header.own.keys() & {"survey", *roles.DISTANCES, "mu_err"}:
        for method, name in preset.get("methods", {}).items():
            if (value := roles.find(names, name)) and (error := roles.find(names, f"e_{name}")):
                found |= {f"mu:{method}": value[:1], f"mu_err:{method}": error[:1]}
    for name in preset.get("skip", {}).get("starts", ()):
        found[f"skip:{name}"] = roles.find(names, name)[:1]
    if redshift.endswith("cmb") and not header.asked(redshift):
        for role in ("cz_helio", "z_helio"):
            with suppress(InputError):
                found[f"other:{role}"] = (header.locate(role) or roles.Place(())).columns
    return {key: roles.Place(places) for key, places in found.items() if places}


def _convert(
    source: Source, header: roles.Header, drop_bad: bool
) -> tuple[xr.Dataset, dict[str, Array]]:
    """The usable rows, and the values of each role in all rows."""
    assigned = header.assign()
    redshift = next(role for role in roles.REDSHIFTS if role in assigned)
    columns = roles.load(source, assigned | _extras(header, redshift), drop_bad)
    text = (*roles.LABEL_ROLES, "skip", "other")
    values = role_values({k: c for k, c in columns.items() if k.partition(":")[0] not in text})
    found = _variables(values, columns, redshift, source.comments)
    catalog = xr.Dataset({name: variable(name, array) for name, array in found.items()})
    rows = columns[redshift].rows
    catalog.attrs["columns"] = json.dumps({role: columns[role].name for role in assigned})
    catalog.attrs["dropped"] = json.dumps({"commented out": rows.commented})
    reasons = _skipped(columns, header.preset)
    if "log_ratio" in values:
        catalog.attrs["nominal_h"] = Cosmology().h
        reasons["log ratio at a redshift that is not positive"] = found["cz_cmb"] <= 0
    reasons |= _losses(catalog, rows, sky.as_cz(redshift, values[redshift]))
    if "mu" not in found:
        reasons |= {f"missing {r}": np.isnan(found[r]) for r in roles.OBSERVABLES if r in found}
    catalog = drop(catalog, reasons)
    distances.check_hubble_flow(catalog, columns[redshift].name)
    if methods := [key[3:] for key in values if key.startswith("mu:")]:
        catalog = distances.by_method(catalog, values, methods)
    return catalog, values


def _variables(
    values: Mapping[str, Array], columns: Mapping[str, Column], redshift: str, comments: str
) -> dict[str, np.ndarray]:
    glon, glat = sky.galactic(values, columns, comments)
    cz = sky.in_cmb_frame(redshift, values[redshift], glon, glat)
    for key in (key for key in columns if key.startswith("other:")):
        sky.check_frames(redshift, columns[redshift], key[6:], columns[key], cz, glon, glat)
    found = {"glon": glon, "glat": glat, "cz_cmb": cz}
    for role in values.keys() & roles.GROUP_REDSHIFTS:
        group = found["group_cz_cmb"] = sky.in_cmb_frame(role, values[role], glon, glat)
        cz = np.where(np.isnan(group), cz, group)
    found |= distances.moduli(values, cz, glon, glat)
    found |= {role: values[role] for role in roles.OBSERVABLES if role in values}
    found |= {role: cells.labels(columns[role]) for role in roles.LABEL_ROLES if role in columns}
    return found | {"row": np.arange(1, len(glon) + 1)}


def _skipped(columns: Mapping[str, Column], preset: roles.Preset) -> dict[str, Mask]:
    """The rows that a preset leaves out, under its reason."""
    marks = [
        np.strings.startswith(np.strings.lower(cells.as_text(columns[f"skip:{name}"].cells)), start)
        for name, start in preset.get("skip", {}).get("starts", {}).items()
        if f"skip:{name}" in columns
    ]
    return {preset["skip"]["reason"]: np.logical_or.reduce(marks)} if marks else {}
