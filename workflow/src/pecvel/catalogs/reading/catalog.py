"""From a table to a catalogue: Galactic positions, CMB redshifts and distance moduli."""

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
from pecvel.catalogs.reading.covariance import read_covariance, with_covariance
from pecvel.catalogs.reading.formats import Held, TableLike, is_netcdf, located, open_table
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.catalogs.reading.values import impossible_redshift, role_values
from pecvel.catalogs.schema import DIMENSION, LABELS, VARIABLES, variable
from pecvel.core import storage
from pecvel.core.checks import Array, Index, Mask
from pecvel.core.signatures import takes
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

_OURS = VARIABLES.keys() | LABELS.keys()
#: The variables that a row cannot do without, and what each gives.
_NEEDED = {
    "glon": "position",
    "glat": "position",
    "cz_cmb": "redshift",
    "mu": "distance",
    "mu_err": "distance error",
}


@takes(ReadSettings)
def read_catalog(
    path: TableLike, preset: str | None = None, columns: roles.Mapped | None = None, **options: Any
) -> xr.Dataset:
    """Read and check a table of galaxies, and return it as a catalogue along `galaxy`.

    The catalogue has glon and glat [degrees], cz_cmb [km/s] and the source `row`, and whichever of
    mu, mu_err [mag], id, group, survey, group_cz_cmb and the raw observables the table gives. Its
    attribute `dropped` counts the lost rows by reason, as JSON.

    Parameters
    ----------
    path
        A file, a DataFrame, an astropy Table, a dict of arrays or a Dataset. A valid catalogue,
        in memory or as NetCDF, keeps all its variables and values.
    """
    (name, held), matrix = located(path), options.get("covariance")
    if matrix is None or isinstance(matrix, str | os.PathLike):
        options["covariance"], matrix = matrix and os.fspath(matrix), None
    else:
        options["covariance"] = "<array>"
    settings = ReadSettings.parse(
        options | {"path": name, "preset": preset, "columns": columns or {}}
    )
    if isinstance(held, xr.Dataset) and _is_catalog(held):
        with naming(name):
            return _stored(held.copy(), settings, "a Dataset", matrix)
    return load_catalog(settings, held, matrix)


@stamped("read_catalog")
def load_catalog(
    settings: ReadSettings, held: Held | None = None, matrix: Any = None
) -> xr.Dataset:
    """The usable rows of the table at `settings.path`, or of the one that is `held` in memory.

    Its covariance is the file that the `settings` name, or the `matrix` in memory.
    """
    file = Path(str(settings.path))
    with naming(file):
        if held is None and is_netcdf(file) and file.suffix not in (".h5", ".hdf5"):
            with storage.read(file) as stored:
                check_size(max(stored.sizes.values(), default=0))
                if _is_catalog(held := stored.load()):
                    return _stored(stored, settings, "a NetCDF catalogue", matrix)
        known = roles.known_names(settings.columns)
        source = open_table(file if held is None else held, known, settings.table)
        chosen = roles.choose_preset(source.names, settings.preset)
        header = roles.Header.of(source.names, settings.columns, chosen, roles.ROLES)
        catalog, values = _convert(source, header, settings)
        catalog.attrs |= chosen.get("declares", {}) | _declared(source.comments)
        rows, count = catalog["row"].values - 1, len(next(iter(values.values())))
        catalog = _pure(catalog, values, settings, _covariance(settings, matrix, count, rows))
    return catalog.assign_attrs(
        source=file.name, preset=chosen["name"], header=listing(source.names), table_rows=count
    )


def _is_catalog(dataset: xr.Dataset) -> bool:
    """Whether it is in our schema: a survey that we made, or none but our names and units."""
    ours = {name: variable(str(name), []).attrs for name in dataset if name in _OURS}
    made = any(dataset[name].attrs == attrs for name, attrs in ours.items())
    units = (dataset[name].attrs.get("units") in (None, a["units"]) for name, a in ours.items())
    plain = len(ours) == len(dataset) and all(units)
    return DIMENSION in dataset.dims and (plain or (made and {"glon", "cz_cmb"} <= ours.keys()))


def _stored(catalog: xr.Dataset, settings: ReadSettings, kind: str, matrix: Any) -> xr.Dataset:
    if settings.preset or settings.columns or settings.table:
        raise InputError(f"{kind} has fixed names; drop --preset and --column")
    check_size(count := catalog.sizes[DIMENSION])
    if settings.covariance and "errors_replaced" in catalog.attrs:
        raise InputError(
            "a velocity term has left its errors, and would stay in the covariance; "
            "give the covariance with the original table"
        )
    catalog = _checked(catalog.assign(place=(DIMENSION, np.arange(count))), settings.drop_bad_rows)
    covariance = _covariance(settings, matrix, count, catalog["place"].values)
    return _pure(catalog.drop_vars("place"), {}, settings, covariance)


def _covariance(settings: ReadSettings, matrix: Any, count: int, rows: Index) -> Array | None:
    """That of some `rows` of a table of `count`, if it has one."""
    if not settings.covariance:
        return None
    return read_covariance(Path(settings.covariance) if matrix is None else matrix, count, rows)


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


def _pure(
    catalog: xr.Dataset,
    values: Mapping[str, Array],
    settings: ReadSettings,
    covariance: Array | None,
) -> xr.Dataset:
    """The catalogue with the errors of any `covariance`, and without their velocity term."""
    term = _velocity_term(catalog, values, settings.error_velocity)
    if covariance is not None:
        return with_covariance(catalog, covariance, term)
    if term is not None:
        return distances.without_velocity(catalog, term)
    return catalog.assign_attrs(error_velocity=0.0) if settings.error_velocity == 0 else catalog


def _velocity_term(
    catalog: xr.Dataset, values: Mapping[str, Array], asked: float | None
) -> Array | None:
    """That which each error holds [mag], by the option, the table or else a column."""
    velocity = catalog.attrs.get("error_velocity", asked)
    if asked not in (None, 0, velocity):
        raise InputError(
            f"it declares that its errors hold {velocity:g} km/s; leave out --error-velocity"
        )
    if (velocity := velocity if asked is None else asked) == 0:
        return None
    if velocity is None and "mu_err_velocity" in values:
        return values["mu_err_velocity"][catalog["row"] - 1]
    if velocity is None and "error_velocity" in values:
        velocity = values["error_velocity"][catalog["row"] - 1]
    return None if velocity is None else distances.velocity_term(velocity, catalog["cz_cmb"].values)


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
    source: Source, header: roles.Header, settings: ReadSettings
) -> tuple[xr.Dataset, dict[str, Array]]:
    """The usable rows, and the values of each role in all rows."""
    assigned = header._replace(has_covariance=bool(settings.covariance)).assign()
    redshift = next(role for role in roles.REDSHIFTS if role in assigned)
    columns = roles.load(source, assigned | _extras(header, redshift), settings.drop_bad_rows)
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
    methods = [key[3:] for key in values if key.startswith("mu:")]
    # A covariance is that of each row's one modulus, so the row is not split.
    if methods and not settings.covariance:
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
