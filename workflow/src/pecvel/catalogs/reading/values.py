"""A column's values in its role's unit, with missing-value codes removed and faults refused."""

import re
from typing import NamedTuple

import numpy as np
from astropy import units

from pecvel.catalogs.reading.cells import numbers
from pecvel.catalogs.reading.roles import OBSERVABLES
from pecvel.catalogs.reading.source import Column
from pecvel.cosmology.distances import HIGHEST_REDSHIFT
from pecvel.errors import InputError
from pecvel.indicators.checks import Array
from pecvel.units import LIGHT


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
_LATITUDE = _Rule("deg", (-90, 90), "is a latitude beyond 90°; are the two angles swapped?")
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
_ERROR = _Rule("", (_TINY, np.inf), "is not a positive error; correct it or empty it", (-1, 8.9))
_OTHER = _Rule("", (-np.inf, np.inf), "", (-8.9, 8.9))
_LOGARITHM = _OTHER._replace(problem="is not a logarithm; give log10 of the quantity", spread=1.0)
# A linewidth may be log10 W, near 2.4, or the paper's η, near 0.
_SPEED = _LOGARITHM._replace(spread=0.5, median=(-1.5, 3.5))
_RULES = {
    "ra": _LONGITUDE,
    "glon": _LONGITUDE,
    "dec": _LATITUDE,
    "glat": _LATITUDE,
    "mu": _Rule("", (10, 50), "is not a distance modulus; if it is in Mpc, its role is distance"),
    "distance": _Rule("Mpc", (_TINY, 1e5), "is not a positive distance in Mpc", (_TINY, 5000)),
    "distance_err": _ERROR._replace(unit="Mpc", usual=(-1, 900)),
    "log_ratio": _Rule("", (-3, 3), "is not a log10 distance ratio; check the column"),
    "mag": _Rule(
        "", (-30, 40), "is not an apparent magnitude; check the column", (_TINY, 40), median=(0, 40)
    ),
    "log_width": _SPEED,
    "log_dispersion": _SPEED,
    "log_radius": _LOGARITHM._replace(median=(-7, 3)),
    "log_brightness": _LOGARITHM._replace(median=(-15, 15)),
}
_NINES = [float("9" * n + "." + "9" * places) for n in range(1, 10) for places in range(5)]
_CODES = np.array([0, -1, *_NINES, *np.negative(_NINES), -32768, -(2**31)], np.float32)
_SPELLINGS = {"degrees": "deg", "degree": "deg", "°": "deg", "kms": "km/s", "mpc": "Mpc"}
_SPELLINGS |= dict.fromkeys(["h", "hr", "hour", "hours"], "hourangle")


def _rule(role: str) -> _Rule:
    default = _ERROR if role.endswith("_err") else _OTHER
    return _RULES.get(role) or {"cz": _CZ, "z": _Z}.get(role.partition("_")[0], default)


def _coded(values: Array) -> np.ndarray:
    # In single precision, because FITS and VOTable columns often are.
    return np.isin(np.clip(values, -1e30, 1e30).astype(np.float32), _CODES)


def _scale(column: Column, role: str, target: str) -> float:
    stated = column.unit.strip()
    if role.startswith("z_") and re.match(r"k?m\b", stated):
        raise InputError(f"column {column.name} has the unit {stated}; declare it as c{role}")
    if not target or stated.lower() in ("", "-", "--", "---", "j2000", "icrs", target.lower()):
        return 1.0
    try:
        return units.Unit(_SPELLINGS.get(stated.lower(), stated)).to(target)
    except ValueError:
        raise InputError(
            f"column {column.name} has the unit {stated!r}, but {role} needs {target}; convert it"
        ) from None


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
    bulk = values[~coded & ~np.isnan(values)]
    if not bulk.size:
        return np.zeros(len(values), bool)
    median = np.median(bulk)
    if not rule.median[0] <= median <= rule.median[1]:
        raise InputError(f"column {column.name} has the median {median:.4g}, which {rule.problem}")
    return abs(values - median) > rule.spread


def role_values(column: Column, role: str) -> Array:
    """A column in degrees, km/s, Mpc or magnitudes, as its role requires; NaN where missing."""
    role = role.removeprefix("group_")
    rule = _rule(role)
    values, sexagesimal = numbers(column, angle=rule.unit == "deg", hours=role == "ra")
    values[np.isinf(values)] = np.nan
    if not sexagesimal:
        coded = _coded(values)
        values = values * _scale(column, role, rule.unit)
        low, high = rule.usual or rule.valid
        if rule is _LONGITUDE and not np.any(values[~coded] < 0):
            low = 0
        missing = coded & ((values < low) | (values > high))
        if role in OBSERVABLES:
            missing |= coded & _far_from_bulk(column, values, coded, rule)
        if rule is _CZ or rule is _Z or role == "distance" or np.isfinite(rule.spread):
            missing |= _piled_up(values, coded)
        values[missing] = np.nan
    column.refuse((values < rule.valid[0]) | (values > rule.valid[1]), rule.problem)
    if rule is _CZ and np.all(np.nan_to_num(abs(values)) < HIGHEST_REDSHIFT):
        advice = f"if it is z, declare it as {role[1:].replace('lg', 'helio')}"
        column.refuse(abs(values) > 0, f"is too small for cz, whose unit is km/s; {advice}")
    return values


def impossible_redshift(cz: Array, mu: Array) -> np.ndarray:
    """Where cz [km/s] is a code such as 0 or −99, in a galaxy too far away to be approaching."""
    return _coded(cz) & (cz <= 0) & (mu > 33)
