"""From a file to a catalogue: Galactic positions, CMB redshifts and distance moduli."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel import storage
from pecvel.catalogs.dropped import drop
from pecvel.catalogs.reading import cells, roles
from pecvel.catalogs.reading.formats import is_netcdf, open_table
from pecvel.catalogs.reading.source import Column, Rows, Source, check_size, naming, split_unit
from pecvel.catalogs.reading.values import impossible_redshift, role_values
from pecvel.catalogs.schema import DIMENSION, variable
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import (
    change_frame,
    galactic_from_equatorial,
    solar_stretch,
    unit_vectors,
)
from pecvel.cosmology.parameters import Cosmology
from pecvel.errors import InputError
from pecvel.indicators.checks import Array
from pecvel.indicators.lognormal import LN_PER_MAG, distance_from_modulus, modulus_from_distance
from pecvel.units import LIGHT

#: Fewer rows than this may crowd into a corner of the sky by chance.
_SKY_SAMPLE = 20
_PLAUSIBLE_H0 = (10, 500)
#: The variables of a NetCDF catalogue that a row cannot do without, and what each gives.
_NEEDED = {
    "glon": "position",
    "glat": "position",
    "cz_cmb": "redshift",
    "mu": "distance",
    "mu_err": "distance error",
}


def read_catalog(
    path: str | os.PathLike[str], preset: str | None = None, columns: roles.Mapped | None = None
) -> xr.Dataset:
    """A table along `galaxy`: glon, glat [degrees], cz_cmb [km/s] and the source `row`.

    It also has whichever of mu, mu_err [mag], id, group, survey and the raw observables the file
    gives. `columns` maps roles to column names, or to positions counted from 1, and overrides
    `preset`. The attribute `dropped` counts lost rows by reason, as JSON. A NetCDF catalogue's
    values pass the same checks, and a valid one is returned as it is.
    """
    file = Path(path)
    with naming(file):
        if is_netcdf(file):
            if preset or columns:
                raise InputError("a NetCDF catalogue has fixed names; drop --preset and --column")
            return _netcdf(file)
        source = open_table(file, roles.known_names(columns or {}))
        preset = roles.choose_preset(source.names, preset)
        catalog = _convert(source, roles.assign_roles(source.names, preset, columns or {}))
    return catalog.assign_attrs(source.attrs, source=file.name, preset=preset or "")


def _netcdf(path: Path) -> xr.Dataset:
    with storage.read(path) as catalog:
        if DIMENSION not in catalog.dims:
            raise InputError(f"this NetCDF file is no catalogue: it has no dimension {DIMENSION!r}")
        check_size(catalog.sizes[DIMENSION])
        return _checked(catalog.load())


def _checked(catalog: xr.Dataset) -> xr.Dataset:
    """A stored catalogue without its missing-value codes; impossible values are refused."""
    reasons: dict[str, np.ndarray] = {}
    for role in (
        name for name in (*_NEEDED, "group_cz_cmb", *roles.OBSERVABLES) if name in catalog
    ):
        stored = catalog[role]
        if stored.dims != (DIMENSION,) or stored.dtype.kind not in "iuf":
            raise InputError(f"{role} must hold one number for each {DIMENSION}")
        values = role_values(Column(role, "", stored.values.copy(), Rows({})), role)
        if (missing := np.isnan(values)).any():
            catalog[role] = stored.copy(data=values)
            if role in _NEEDED:
                reason = f"missing {_NEEDED[role]}"
                reasons[reason] = missing | reasons.get(reason, False)
    if "cz_cmb" in catalog and "mu" in catalog:
        coded = impossible_redshift(catalog["cz_cmb"].values, catalog["mu"].values)
        if coded.any():
            reasons["missing redshift"] = coded | reasons.get("missing redshift", False)
    catalog = drop(catalog, reasons) if reasons else catalog
    _check_hubble_flow(catalog, "cz_cmb")
    return catalog


def _column(source: Source, rows: Rows, places: tuple[int, ...]) -> Column:
    name, unit = split_unit(source.names[places[0]])
    if len(places) == 1:
        return Column(name, source.units[places[0]] or unit, rows.cells[places[0]], rows)
    *sign, whole, minutes, seconds = (cells.as_text(rows.cells[i]) for i in places)
    joined = (sign[0] if sign else "") + whole + " " + minutes + " " + seconds
    return Column(name, "deg", np.where(whole == "", "", joined), rows)


def _convert(source: Source, assigned: roles.Assignment) -> xr.Dataset:
    rows = source.load(sorted({i for places in assigned.values() for i in places}))
    columns = {role: _column(source, rows, places) for role, places in assigned.items()}
    count = len(next(iter(rows.cells.values())))
    if not count:
        raise InputError("the table has a header but no rows; download or write it again")
    values = {r: role_values(c, r) for r, c in columns.items() if r not in roles.LABEL_ROLES}
    redshift = next(role for role in roles.REDSHIFTS if role in values)
    cz = values[redshift] * (LIGHT if redshift.startswith("z") else 1)
    glon, glat = _galactic(values, columns)
    cz_cmb = change_frame(cz, glon, glat, redshift.partition("_")[2])
    found = {"glon": glon, "glat": glat, "cz_cmb": cz_cmb, **_moduli(values, cz_cmb, glon, glat)}
    found |= {role: values[role] for role in roles.OBSERVABLES if role in values}
    for role in values.keys() & roles.GROUP_REDSHIFTS:
        stated = values[role] * (1 if "cz" in role else LIGHT)
        found["group_cz_cmb"] = change_frame(stated, glon, glat, role.rpartition("_")[2])
    reasons = {"missing position": np.isnan(glon + glat), "missing redshift": np.isnan(cz)}
    if "mu" in found:
        reasons["missing redshift"] |= impossible_redshift(cz, found["mu"])
        if "log_ratio" in values:
            reasons["log ratio at a redshift that is not positive"] = cz_cmb <= 0
        reasons["missing distance"] = np.isnan(found["mu"])
        reasons["missing distance error"] = np.isnan(found["mu_err"])
    else:
        reasons |= {f"missing {r}": np.isnan(found[r]) for r in roles.OBSERVABLES if r in found}
    found |= {role: cells.labels(columns[role]) for role in roles.LABEL_ROLES if role in columns}
    catalog = xr.Dataset({name: variable(name, array) for name, array in found.items()})
    catalog["row"] = variable("row", np.arange(1, count + 1))
    catalog.attrs["columns"] = json.dumps({role: c.name for role, c in columns.items()})
    catalog.attrs["dropped"] = json.dumps({"commented out": rows.commented})
    if "log_ratio" in values:
        catalog.attrs["nominal_h"] = Cosmology().h
    catalog = drop(catalog, reasons)
    _check_hubble_flow(catalog, columns[redshift].name)
    return catalog


def _galactic(values: Mapping[str, Array], columns: Mapping[str, Column]) -> tuple[Array, Array]:
    names = ("glon", "glat") if "glon" in values else ("ra", "dec")
    longitude, latitude = (values[name] for name in names)
    known = ~np.isnan(longitude + latitude)
    first = columns[names[0]]
    if known.sum() >= _SKY_SAMPLE and not first.unit:
        across, up = abs(longitude[known]).max(), abs(latitude[known]).max()
        radians = 3 < across <= 2 * np.pi and up <= np.pi / 2
        if radians or (names[0] == "ra" and 12 < across <= 24 and np.ptp(latitude[known]) > 30):
            guess, unit = ("radians", "rad") if radians else ("hours", "h")
            raise InputError(
                f"column {first.name} seems to be in {guess}; put the unit in the header, "
                f"as in {first.name}[{unit}] or {first.name}[deg]"
            )
    if names[0] == "ra":
        return galactic_from_equatorial(longitude, latitude)
    return np.where(longitude < 0, longitude + 360, longitude), latitude


def _modulus(distance: Array) -> Array:
    mu = np.full(len(distance), np.nan)
    mu[distance > 0] = modulus_from_distance(distance[distance > 0])
    return mu


def _moduli(
    values: Mapping[str, Array], cz_cmb: Array, glon: Array, glat: Array
) -> dict[str, Array]:
    if "distance" in values:
        relative = values["distance_err"] / values["distance"]
        return {"mu": _modulus(values["distance"]), "mu_err": relative / LN_PER_MAG}
    if "log_ratio" in values:
        # η = log10(s/d) has no scale of its own, so the default cosmology lends it one.
        nominal, cz = Cosmology(), np.nan_to_num(cz_cmb)
        stretch = solar_stretch(cz, unit_vectors(glon, glat))
        luminosity = stretch * comoving_distance(cz, nominal.omega_m) / nominal.h
        mu = _modulus(luminosity) - 5 * values["log_ratio"]
        return {"mu": mu, "mu_err": 5 * values["log_ratio_err"]}
    return {role: values[role] for role in ("mu", "mu_err") if role in values}


def _check_hubble_flow(catalog: xr.Dataset, redshift: str) -> None:
    """Redshifts and distances that are each possible may still be in the wrong units."""
    if "mu" not in catalog or "cz_cmb" not in catalog:
        return
    distance = distance_from_modulus(catalog["mu"].values)
    far = distance > 30
    if far.sum() >= 3:
        hubble = np.median(catalog["cz_cmb"].values[far] / distance[far])
        if not _PLAUSIBLE_H0[0] < hubble < _PLAUSIBLE_H0[1]:
            raise InputError(
                f"the table implies H0 = {hubble:.3g} km/s/Mpc; check the unit of column "
                f"{redshift} (km/s for cz, none for z) and of the distances (Mpc or magnitudes)"
            )
