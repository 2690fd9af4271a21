"""Galactic positions and CMB-frame redshifts, from those that a table gives."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pecvel.catalogs.reading.roles import EQUINOX
from pecvel.catalogs.reading.values import role_values
from pecvel.core.checks import Array
from pecvel.core.tables.source import Column
from pecvel.core.units import LIGHT
from pecvel.cosmology.frames import change_frame, galactic_from_equatorial
from pecvel.errors import InputError

#: Fewer rows than this may crowd into a corner of the sky by chance.
_SKY_SAMPLE = 20
#: Other years in a name or a description are those of a paper or an observation.
_MENTION = re.compile(
    rf"equinox\W*({EQUINOX.pattern})|(ICRS|FK4|2000|B1[89]\d\d|(?<!\d)1950(?!\d))", re.IGNORECASE
)


def _equinox(text: str) -> str:
    """The first equinox that `text` names, as in B1950 or J2000, or ""."""
    if not (match := _MENTION.search(text)):
        return ""
    name = (match[1] or match[0]).upper()
    name = {"ICRS": "J2000", "FK5": "J2000", "FK4": "B1950"}.get(name, name)
    year = float(name.lstrip("BJ"))
    return f"{name[0] if name[0] in 'BJ' else 'B' if year < 1984 else 'J'}{year:g}"


def _equinox_of(ra: Column, dec: Column, comments: str) -> str:
    if len({_equinox(column.note) for column in (ra, dec)} - {""}) > 1:
        raise InputError(
            f"columns {ra.name} and {dec.name} have different equinoxes; choose a pair, or state "
            "one for both, as in --column 'dec=NAME[B1950]'"
        )
    declared = re.search(r"(?i)equinox\s*[:=].*", comments)
    equinox = _equinox(ra.note) or _equinox(dec.note) or _equinox(declared[0] if declared else "")
    if not equinox and re.search(r"B1950|FK4\b", comments):
        raise InputError(
            f"the comments mention B1950; say which equinox column {ra.name} has, with "
            f"--column 'ra={ra.name}[B1950]' or [J2000]"
        )
    return equinox or "J2000"


def galactic(
    values: Mapping[str, Array], columns: Mapping[str, Column], comments: str
) -> tuple[Array, Array]:
    """Galactic longitudes and latitudes [degrees]; `comments` may state an equinox."""
    if "glon" in values:
        glon, glat, first = values["glon"], values["glat"], columns["glon"]
        known = ~np.isnan(glon + glat)
        across, up = (abs(angle[known]).max(initial=0) for angle in (glon, glat))
        small = 3 < across <= 2 * np.pi and up <= np.pi / 2
        if small and known.sum() >= _SKY_SAMPLE and not first.unit:
            raise InputError(
                f"column {first.name} seems to be in radians; state its unit, as in "
                f"--column 'glon={first.name}[rad]' or [deg]"
            )
        return np.where(glon < 0, glon + 360, glon), glat
    equinox = _equinox_of(columns["ra"], columns["dec"], comments)
    if equinox == "J2000":
        return galactic_from_equatorial(values["ra"], values["dec"])
    # Imported here because it takes half a second, and few tables need it.
    from astropy.coordinates import SkyCoord

    frame = {"frame": "fk4" if equinox[0] == "B" else "fk5", "equinox": equinox}
    found = SkyCoord(values["ra"], values["dec"], unit="deg", **frame).galactic
    return found.l.deg, found.b.deg


def as_cz(role: str, values: Array) -> Array:
    """The cz [km/s] of a redshift role's values, in the role's own frame."""
    return values * (1 if "cz" in role else LIGHT)


def in_cmb_frame(role: str, values: Array, glon: Array, glat: Array) -> Array:
    """The CMB-frame cz [km/s] of a redshift role's values."""
    return change_frame(as_cz(role, values), glon, glat, role.rpartition("_")[2])


def check_frames(
    role: str, cmb: Column, other: str, helio: Column, cz: Array, glon: Array, glat: Array
) -> None:
    """Refuse a heliocentric column, of the role `other`, that repeats the CMB-frame `cz`."""
    apart = np.full(len(cz), np.nan)
    # The column is not used, so its own faults are no reason to refuse the table.
    with suppress(InputError):
        aside = replace(helio, rows=replace(helio.rows, drop_bad=True, bad=set()))
        apart = abs(as_cz(other, role_values({other: aside})[other]) - cz)
    # Far from the Sun's apex and antapex, the two frames do agree.
    telling = apart[(abs(change_frame(cz, glon, glat, "helio") - cz) > 100) & ~np.isnan(apart)]
    if np.sum(telling < 2) > 0.9 * len(telling):
        raise InputError(
            f"columns {cmb.name} and {helio.name} hold the same redshifts, so one has the wrong "
            f"frame; choose with --column {role}={cmb.name} or --column {other}={helio.name}"
        )
