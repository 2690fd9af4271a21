"""From a table to targets: every row, in order, with a position and a redshift or a distance."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.reading import roles, sky
from pecvel.catalogs.reading.formats import Held, is_netcdf, open_table
from pecvel.catalogs.reading.values import role_values
from pecvel.core import storage
from pecvel.core.checks import Array
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.tables import cells
from pecvel.core.tables.source import Column, listing, naming, plain
from pecvel.core.units import LIGHT
from pecvel.cosmology.frames import unit_vectors
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, distance_from_modulus
from pecvel.prediction.matching import share_a_redshift
from pecvel.prediction.settings import TargetSettings

TARGET = "target"
LABEL = "label_"
"""Begins the variable of each copied column, which its number ends and its `long_name` names."""

_ANGLES = ("glon", "glat", "ra", "dec")
_DISTANCES = ("z_cosmo", "distance", "mu")
_ROLES = (
    *(*_ANGLES, *roles.REDSHIFTS, *roles.GROUP_REDSHIFTS),
    *(name for role in _DISTANCES for name in (role, f"{role}_err")),
    *("id", "survey"),
)
_NAMING = re.compile(
    r"(c|sn|obj|object|target|host|galaxy|event|source|main)?(id|name)"
    r"|idsurvey|1?pgc|sn|supernova|object|target|host|galaxy|event|source|iauc?"
)
_PER_H = re.compile(r"\bh\b|littleh")
_SAME_FRAME = 15.0, 400.0
"""Two conversions of one redshift z between frames agree to a + b z [km/s]."""
_MEANINGS = {
    "glon": ("degree", "Galactic longitude"),
    "glat": ("degree", "Galactic latitude"),
    "cz_cmb": ("km/s", "redshift in the CMB frame, times c"),
    "group_cz_cmb": ("km/s", "the same of its group, where the table gives that"),
    "own_cz_cmb": ("km/s", "the same of the galaxy itself, as far as the table tells"),
    "cosmological_cz": ("km/s", "cosmological redshift, times c"),
    "comoving_distance": ("Mpc/h", "comoving distance"),
    "luminosity_distance": ("Mpc", "luminosity distance"),
    "relative_error": ("1", "error of ln of the distance"),
}
Places = dict[str, roles.Place]


def _labels(header: roles.Header, keep: list[str]) -> list[int]:
    """The places of the columns that name the targets, and of those to `keep`."""
    found = {i for i, name in enumerate(header.names) if _NAMING.fullmatch(plain(name))}
    for role in ("id", "survey"):
        found |= set((header.locate(role) or roles.Place(())).columns)
    for name in keep:
        if not (places := roles.find(header.names, name)):
            raise InputError(f"there is no column {name!r} to keep; {listing(header.names)}")
        found |= set(places)
    return sorted(found)


def _copied(column: Column, is_name: bool) -> np.ndarray:
    """A column as integers or text, or as decimals if it holds those and is no name."""
    labels = cells.labels(column)
    if is_name or labels.dtype.kind != "U":
        return labels
    text = np.strings.replace(labels, column.rows.decimal_mark, ".")
    if np.strings.count(text, ".").any():
        with suppress(ValueError):
            return np.where(text == "", "nan", text).astype(float)
    return labels


def _distance_places(header: roles.Header) -> Places:
    for role in sorted(_DISTANCES, key=lambda role: not header.asked(role)):
        if value := header.locate(role):
            error = header.locate(f"{role}_err")
            return {role: value} | ({f"{role}_err": error} if error else {})
    return {}


def _redshift_places(header: roles.Header) -> Places:
    """The redshift, any of a group, and any heliocentric one beside one in the CMB frame."""
    found = header.form("redshift")
    own = next(iter(found))
    if "" not in map(header.asked, roles.GROUP_REDSHIFTS):
        found |= header.form("group redshift")
    for place in found.values():
        header.check_observed(place)
    for role in ("cz_helio", "z_helio") if own.endswith("cmb") else ():
        if (other := header.locate(role)) and other.columns != found[own].columns:
            return found | {f"{role}:own": other}
    return found


def _places(header: roles.Header, labels: list[int], from_distance: bool) -> Places:
    position = header.form("position")
    if not from_distance and any(map(header.locate, roles.REDSHIFTS)):
        return position | _redshift_places(header)
    distance = _distance_places(header)
    used = {i for place in (position | distance).values() for i in place.columns}
    # Any other column might be a redshift under a name that is not known.
    plainly = len(used.union(labels)) == len(header.names) or any(map(header.asked, distance))
    if distance and (from_distance or plainly):
        return position | distance
    if from_distance:
        raise InputError(
            "no distance was found: name z_cosmo, distance or mu with --column ROLE=NAME; "
            + listing(header.names)
        )
    try:
        return header.form("redshift")
    except InputError as error:
        advice = ". To predict redshifts from its distances, give --from-distance"
        raise InputError(str(error) + advice * bool(distance)) from None


def _redshifts(
    values: Mapping[str, Array], glon: Array, glat: Array, declared: bool | None, usually: bool
) -> dict[str, Array]:
    """`cz_cmb`, `own_cz_cmb`, and `group_cz_cmb`, which is NaN unless the table gives one."""
    cz = {
        key: sky.in_cmb_frame(key.partition(":")[0], values[key], glon, glat)
        for key in values
        if key not in _ANGLES
    }
    given = cz.pop(next(role for role in roles.REDSHIFTS if role in cz))
    # Tables write 0 where a galaxy has no group, or no second redshift.
    cz = {key: np.where(values[key] == 0, np.nan, cz[key]) for key in cz}
    stated = next((cz[role] for role in roles.GROUP_REDSHIFTS if role in cz), None)
    own = next((cz[key] for key in cz if key.endswith(":own")), None)
    group = given if stated is None else np.where(np.isnan(stated), given, stated)
    itself = given
    if declared is not None:
        grouped = np.full(len(given), declared)
    elif stated is not None:
        grouped = np.abs(group - given) > 1
    elif own is not None:
        # A release gives a group's redshift only to the hosts that it found in one.
        apart = np.abs(own - given) > _SAME_FRAME[0] + _SAME_FRAME[1] * np.abs(given) / LIGHT
        grouped = apart
        if usually:
            # Pantheon+ replaces the heliocentric redshift too, so agreement proves nothing.
            grouped = apart | np.isnan(own) | share_a_redshift(unit_vectors(glon, glat), given)
        # A mere copy of the other column is no heliocentric redshift.
        first, second = (values[key] for key in values if key not in _ANGLES and "group" not in key)
        itself = np.where(apart & (first != second), own, given)
    else:
        grouped = np.full(len(given), usually)
    return {"cz_cmb": given, "group_cz_cmb": np.where(grouped, group, np.nan), "own_cz_cmb": itself}


def _in_mpc(columns: dict[str, Column]) -> bool:
    """Whether a `distance` is one in Mpc. One in Mpc/h is given the unit Mpc, to be read so."""
    if "distance" not in columns:
        return True
    if not (distance := columns["distance"]).unit:
        raise InputError(
            f"column {distance.name} has no unit; give --column 'distance={distance.name}[Mpc]' "
            "for a luminosity distance, or [Mpc/h] for a comoving one"
        )
    for key in ("distance", "distance_err"):
        if key in columns and _PER_H.search(columns[key].unit):
            columns[key] = replace(columns[key], unit="Mpc")
    return not _PER_H.search(distance.unit)


def _distances(values: Mapping[str, Array], in_mpc: bool) -> dict[str, Array]:
    role = next(role for role in _DISTANCES if role in values)
    value = values[role] if role == "mu" else np.where(values[role] > 0, values[role], np.nan)
    error = np.nan_to_num(values.get(f"{role}_err", 0 * value))
    if role == "mu":
        distance = np.where(np.isnan(value), np.nan, distance_from_modulus(np.nan_to_num(value)))
        return {"luminosity_distance": distance, "relative_error": LN_PER_MAG * error}
    if role == "z_cosmo":
        return {"cosmological_cz": LIGHT * value, "relative_error": error / value}
    name = "luminosity_distance" if in_mpc else "comoving_distance"
    return {name: value, "relative_error": error / value}


def _notes(found: Mapping[str, Array], faulty: np.ndarray) -> np.ndarray:
    """Why each row cannot be predicted, or ""."""
    name = next(name for name in found if name not in ("glon", "glat"))
    what = "redshift" if name == "cz_cmb" else "distance"
    lacking = np.isnan(found["glon"] + found["glat"]), np.isnan(found[name])
    notes = ["", "no position", f"no {what}", "impossible position", f"impossible {what}"]
    return np.array(notes)[np.select(lacking, [1 + 2 * faulty, 2 + 2 * faulty])]


@stamped("read_targets")
def load_targets(settings: TargetSettings, held: Held | None = None) -> xr.Dataset:
    """The targets of the table at `settings.path`, or of the one that is `held` in memory."""
    file = Path(str(settings.path))
    with naming(file):
        if held is None and is_netcdf(file) and file.suffix not in (".h5", ".hdf5"):
            with storage.read(file) as stored:
                held = stored.load()
        known = roles.known_names(settings.columns) | {"zcosmo"}
        source = open_table(file if held is None else held, known, settings.table)
        preset = roles.choose_preset(source.names, settings.preset)
        header = roles.Header.of(source.names, settings.columns, preset, _ROLES)
        labels = _labels(header, settings.keep)
        places = _places(header, labels, settings.from_distance)
        copied = {f"{LABEL}{i + 1}": roles.Place((i,)) for i in labels}
        columns = roles.load(source, places | copied, drop_bad=True)
        in_mpc = _in_mpc(columns)
        values = role_values({key: columns[key] for key in places}, any_redshift=True)
        glon, glat = sky.galactic(values, columns, source.comments)
        found = {"glon": glon, "glat": glat}
        if places.keys() & _DISTANCES:
            found |= _distances(values, in_mpc)
        else:
            usually = preset.get("group_redshifts", False) and "z_cmb" in places
            found |= _redshifts(values, glon, glat, settings.group_redshifts, usually)
        notes = _notes(found, columns[next(iter(places))].rows.faulty(len(glon)))
        if (notes != "").all():
            raise InputError(
                f"no row can be predicted: the first has {notes[0]}; check the columns"
            )
    variables = {name: described(TARGET, found[name], *_MEANINGS[name]) for name in found}
    for key, place in copied.items():
        kept = _copied(columns[key], place.columns[0] in _labels(header, []))
        variables[key] = described(TARGET, kept, "1", columns[key].name)
    variables["note"] = described(TARGET, notes, "1", "why a row has no prediction")
    named = json.dumps({role: columns[role].name for role in places})
    return xr.Dataset(variables, attrs={"source": file.name, "columns": named})
