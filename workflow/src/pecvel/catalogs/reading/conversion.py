"""Honour the unit that a column states, or refuse it."""

import re
from typing import NamedTuple

import numpy as np
from astropy import units

from pecvel.core.checks import Array
from pecvel.core.tables.source import Column
from pecvel.errors import InputError

ANY = "any"
"""The unit of a role whose zero point is fitted."""

_SPELLINGS = {
    **dict.fromkeys(["1", "none", "null", "unitless", "dimensionless"], ""),
    **dict.fromkeys(["deg", "degrees", "degree", "°", "d:m:s", "dms"], "deg"),
    **dict.fromkeys(["h", "hr", "hour", "hours", "h:m:s", "hms"], "hourangle"),
    **dict.fromkeys(["mag", "mags", "ab", "vega", "abmag", "mag(ab)", "ab mag"], "mag"),
    **{"radians": "rad", "km/s": "km/s", "kms": "km/s", "km/sec": "km/s", "mpc": "Mpc"},
}
_LOGARITHM = re.compile(r"(?:dex|log|log10)? ?[\[(](.*)[\])]|dex")
_UNIT_LIKE = re.compile(r"pc|/s|s\^?-1|%|cent|mag|dex|log|arc|rad|deg", re.IGNORECASE)


class Stated(NamedTuple):
    """A column's unit, "" if it has none, and whether the column holds log10 of the quantity."""

    unit: str
    logarithmic: bool


def stated_unit(column: Column, role: str, target: str, raw: Array, of: Stated | None) -> Stated:
    """The unit of a column. An error that states none has that of the value that it is `of`."""
    text = column.unit.strip('"')
    # In a heading such as `mag (K)`, the brackets hold a remark.
    remark = f"({text})" in column.note and not _UNIT_LIKE.search(text)
    if remark and (role.startswith("log_") or target in ("", "mag")):
        text = ""
    logarithm = _LOGARITHM.fullmatch(text)
    text = (logarithm[1] or "").strip("-") if logarithm else text
    text = _SPELLINGS.get(text.lower(), text)
    if logarithm or not text:
        return Stated(text, True) if logarithm else of or Stated("", role.startswith("log_"))
    # Tables often give a logarithm the unit of the quantity itself, as in `logW [km/s]`.
    named = role.startswith("log_") and bool(re.search("lo?g", column.name, re.IGNORECASE))
    if role in ("log_width", "log_dispersion") and not np.isnan(raw).all():
        return Stated(text, bool(np.nanmedian(raw) < 8))
    return Stated(text, named and text != "%" and (of is None or of.logarithmic))


def convert(
    column: Column, role: str, target: str, raw: Array, stated: Stated, of: Array | None
) -> Array:
    """`raw` in the unit `target`, or its log10 if the role is one. An error is that `of` values."""
    to_log, is_error = role.startswith("log_"), role.endswith("_err")
    if role.startswith("log_brightness") and stated.unit.startswith("mag"):
        return raw * (0.4 if is_error else -0.4)
    relative = is_error and stated.unit == "%" and target != "mag"
    try:
        scale = 1.0
        if stated.unit not in ("", target) and target != ANY and not relative:
            scale = units.Unit(stated.unit).to(target)
        lacks_value = is_error and of is None and stated.logarithmic != to_log
        if lacks_value or (stated.logarithmic and target in ("mag", "deg")):
            raise ValueError
    except ValueError:
        advice = f"declare it as c{role}" if role.startswith("z_") else "convert it"
        raise InputError(
            f"column {column.name} has the unit {column.unit or stated.unit!r}, but {role} needs "
            f"{target or 'none'}; {advice}, or correct the unit with --column '{role}=NAME[UNIT]'"
        ) from None
    with np.errstate(all="ignore"):
        if stated.logarithmic == to_log and not relative:
            return raw * scale if not to_log else raw + (0 if is_error else np.log10(scale))
        if of is None:
            # What has no logarithm comes out infinite, to be taken for a code or refused.
            return np.log10(np.maximum(raw * scale, 0)) if to_log else 10**raw * scale
        if to_log:
            return (raw / 100 if relative else raw * scale / 10**of) / np.log(10)
        return of * (raw / 100 if relative else raw * np.log(10))
