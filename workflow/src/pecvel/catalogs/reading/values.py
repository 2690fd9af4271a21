"""A column's values in its role's unit, with missing-value codes removed and faults refused."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pecvel.catalogs.reading.conversion import ANY, Stated, convert, stated_unit
from pecvel.catalogs.reading.roles import OBSERVABLES
from pecvel.core.checks import Array
from pecvel.core.tables.cells import numbers
from pecvel.core.tables.source import Column
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import HIGHEST_REDSHIFT
from pecvel.errors import InputError


class _Rule(NamedTuple):
    unit: str
    valid: tuple[float, float]
    problem: str
    #: A code outside this range means "missing"; by default, one outside `valid` does.
    usual: tuple[float, float] | None = None
    #: So does a code farther than this from the median, for a quantity with no fixed zero.
    spread: float = np.inf
    #: A median outside this range shows that the whole column is in another unit.
    median: tuple[float, float] = (-np.inf, np.inf)


_TINY = 1e-30
_LONGITUDE = _Rule("deg", (-180, 360), "is not a longitude in degrees; check the column")
_LATITUDE = _Rule(
    "deg", (-90, 90), "is a latitude beyond 90°; check whether the two angles are swapped"
)
_CZ = _Rule(
    "km/s",
    (-0.03 * LIGHT, 0.99 * HIGHEST_REDSHIFT * LIGHT),
    "is not a redshift cz in km/s; check its unit",
    (-998, 99_000),
)
_Z = _Rule(
    "",
    (-0.03, 0.99 * HIGHEST_REDSHIFT),
    "is not a redshift z; if its unit is km/s, declare it as cz_cmb or cz_helio",
)
_ANY_Z = _Z._replace(valid=(-0.03, 20), usual=(-0.03, 8.9))
_ERROR = _Rule("", (_TINY, np.inf), "is not a positive error; correct it or empty it", (-1, 8.9))
_OTHER = _Rule("", (-np.inf, np.inf), "", (-8.9, 8.9))
_LOGARITHM = _OTHER._replace(problem="is not a logarithm; give log10, or add its unit", spread=1.0)
# A linewidth may be log10 W, near 2.4, or the paper's η, near 0.
_SPEED = _LOGARITHM._replace(
    unit="km/s",
    problem="is not a logarithm; if it is a speed, add its unit, as in NAME[km/s]",
    spread=0.5,
    median=(-1.5, 3.5),
)
_RULES = {
    "ra": _LONGITUDE,
    "glon": _LONGITUDE,
    "dec": _LATITUDE,
    "glat": _LATITUDE,
    "mu": _Rule(
        "mag", (10, 50), "is not a distance modulus; if it is in Mpc, its role is distance"
    ),
    "distance": _Rule("Mpc", (_TINY, 1e5), "is not a positive distance in Mpc", (_TINY, 5000)),
    "distance_err": _ERROR._replace(unit="Mpc", usual=(-1, 900)),
    "mu_err_velocity": _Rule("mag", (0, np.inf), "is a negative error", (0, 98)),
    "error_velocity": _Rule("km/s", (0, 5000), "is not an rms velocity in km/s"),
    "log_ratio": _Rule("", (-3, 3), "is not a log10 distance ratio; check the column"),
    "mag": _Rule(
        "mag",
        (-30, 40),
        "is not an apparent magnitude; check the column",
        (_TINY, 40),
        median=(0, 40),
    ),
    "log_width": _SPEED,
    "log_dispersion": _SPEED,
    "log_radius": _LOGARITHM._replace(unit="mrad", median=(-7, 3)),
    "log_brightness": _LOGARITHM._replace(unit=ANY, median=(-15, 15)),
}
_NINES = [float("9" * n + "." + "9" * places) for n in range(1, 10) for places in range(5)]
_CODES = np.array([0, -1, *_NINES, *np.negative(_NINES), -32768, -(2**31)], np.float32)


def _rule(role: str) -> _Rule:
    if role.endswith("_err") and role not in _RULES:
        return _ERROR._replace(unit=_rule(role.removesuffix("_err")).unit)
    return _RULES.get(role) or {"cz": _CZ, "z": _Z}.get(role.partition("_")[0], _OTHER)


def _coded(values: Array) -> np.ndarray:
    # In single precision, because FITS and VOTable columns often are.
    return np.isin(np.clip(values, -1e30, 1e30).astype(np.float32), _CODES)


def _piled_up(values: Array, coded: np.ndarray) -> np.ndarray:
    """Codes that could be real, such as a cz of 9999, and are far commoner than values nearby."""
    piled = np.zeros(len(values), bool)
    for code, count in zip(*np.unique(values[coded], return_counts=True), strict=True):
        if count > 2:
            _, others = np.unique(values[~coded & (abs(values - code) < 50)], return_counts=True)
            if count > 2 + 3 * others.max(initial=0):
                piled |= values == code
    return piled


def _far_from_bulk(column: Column, values: Array, coded: np.ndarray, rule: _Rule) -> np.ndarray:
    """Where values lie beyond the rule's spread; a median in the wrong unit is refused."""
    bulk = values[~coded & np.isfinite(values)]
    if not bulk.size:
        return np.zeros(len(values), bool)
    median = np.median(bulk)
    if not rule.median[0] <= median <= rule.median[1]:
        raise InputError(f"column {column.name} has the median {median:.4g}, which {rule.problem}")
    return abs(values - median) > rule.spread


def _without_codes(column: Column, role: str, rule: _Rule, raw: Array, values: Array) -> Array:
    coded = _coded(raw)
    if rule is _SPEED:
        coded &= raw != 99  # km/s, which is a usual width or dispersion
    low, high = rule.usual or rule.valid
    if rule is _LONGITUDE and not np.any(values[~coded] < 0):
        low = 0
    missing = coded & ((values < low) | (values > high))
    if role in OBSERVABLES:
        missing |= coded & _far_from_bulk(column, values, coded, rule)
    if rule in (_CZ, _Z, _ANY_Z) or role == "distance" or np.isfinite(rule.spread):
        missing |= _piled_up(values, coded)
    return np.where(missing, np.nan, values)


def _values(
    column: Column, role: str, rule: _Rule, of: tuple[Array, Stated] | None
) -> tuple[Array, Stated]:
    in_degrees = column.unit.lower().startswith(("d", "°"))
    raw, sexagesimal = numbers(column, rule.unit == "deg", role == "ra" and not in_degrees)
    values = raw = np.where(np.isinf(raw), np.nan, raw)
    unit = stated_unit(column, role, rule.unit, raw, of and of[1])
    if not sexagesimal:
        values = convert(column, role, rule.unit, raw, unit, of and of[0])
        values = _without_codes(column, role, rule, raw, values)
    small = role == "ra" and 0 < np.nanmax(abs(values), initial=0) <= 24
    if small and (
        in_degrees if sexagesimal else not column.unit and "deg" not in column.name.lower()
    ):
        raise InputError(
            f"column {column.name} has no value above 24, so it may be in hours; state its unit, "
            f"as in --column 'ra={column.name}[h]', [rad] or, for decimals, [deg]"
        )
    bad = (values < rule.valid[0]) | (values > rule.valid[1]) | np.isinf(values)
    column.refuse(bad, rule.problem)
    if rule is _CZ and np.all(np.nan_to_num(abs(values)) < HIGHEST_REDSHIFT) and np.any(values > 0):
        advice = f"if it is z, declare it as {role[1:].replace('lg', 'helio')}"
        strict = replace(column, rows=replace(column.rows, drop_bad=None))
        strict.refuse(abs(values) > 0, f"is too small for cz, whose unit is km/s; {advice}")
    return np.where(bad, np.nan, values), unit


def role_values(
    columns: Mapping[str, Column], any_radius: bool = False, any_redshift: bool = False
) -> dict[str, Array]:
    """Each role's column in degrees, km/s, Mpc, magnitudes or dex; NaN where it is missing.

    An error must come after its value. A role may end in a tag, as `mu:tf` and `mu_err:tf` do.
    """
    found: dict[str, tuple[Array, Stated]] = {}
    for key, column in columns.items():
        role = key.partition(":")[0].removeprefix("group_")
        rule = _rule(role)
        if any_radius and rule.unit == "mrad":
            rule = rule._replace(unit=ANY)
        if any_redshift and rule is _Z:
            rule = _ANY_Z
        longitude = columns.get({"dec": "ra", "glat": "glon"}.get(role, ""))
        if longitude and not column.unit and longitude.unit.lower().startswith("rad"):
            column = replace(column, unit="rad")
        of = found.get(key.replace("_err", "")) if role.endswith("_err") else None
        found[key] = _values(column, role, rule, of)
    return {key: values for key, (values, _) in found.items()}


def impossible_redshift(cz: Array, mu: Array) -> np.ndarray:
    """Where cz [km/s] is a code such as 0 or −99, in a galaxy too far away to be approaching."""
    return _coded(cz) & (cz <= 0) & (mu > 33)
