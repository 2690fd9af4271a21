"""Decide which column plays which role: the user's word first, then a preset, then plain names."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from pecvel.catalogs.reading.source import plain
from pecvel.errors import InputError

LABEL_ROLES = ("id", "group", "survey")
REDSHIFTS = ("cz_cmb", "z_cmb", "cz_helio", "z_helio", "cz_lg")
GROUP_REDSHIFTS = tuple(f"group_{role}" for role in REDSHIFTS)
DISTANCES = ("mu", "distance", "log_ratio")
_MEASURED = ("mag", "log_width", "log_radius", "log_dispersion", "log_brightness")
OBSERVABLES = (*_MEASURED, *(f"{role}_err" for role in _MEASURED))

#: The ways to give each quantity, in order of preference.
_FORMS: dict[str, Sequence[tuple[str, ...]]] = {
    "position": [("glon", "glat"), ("ra", "dec")],
    "redshift": [(role,) for role in REDSHIFTS],
    "group redshift": [(role,) for role in GROUP_REDSHIFTS],
    "distance": [(role, f"{role}_err") for role in DISTANCES],
    **{role: [(role,)] for role in (*LABEL_ROLES, *OBSERVABLES)},
}
ROLES = tuple(role for forms in _FORMS.values() for form in forms for role in form)

#: CDS spreads a sexagesimal angle over these columns.
_PARTS = {"ra": ("RAh", "RAm", "RAs"), "dec": ("DE-", "DEd", "DEm", "DEs")}
_FRAMELESS = ("cz", "z", "redshift", "v", "vel", "velocity")

Mapped = Mapping[str, str | int]
#: The positions of the columns that play each role.
Assignment = dict[str, tuple[int, ...]]


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))


def preset_names() -> list[str]:
    """The presets that `read_catalog` accepts."""
    return list(_data()["presets"])


def known_names(columns: Mapped) -> set[str]:
    """Every name, in its plain form, that marks a line of text as a header."""
    tables = [_data()["aliases"], *(preset["columns"] for preset in _data()["presets"].values())]
    listed = [name for table in [*tables, _PARTS] for names in table.values() for name in names]
    own = [str(name) for name in columns.values() if not str(name).isdigit()]
    return {plain(name) for name in (*ROLES, *_FRAMELESS, *listed, *own)} - {""}


def choose_preset(names: Sequence[str], preset: str | None) -> str | None:
    """The preset asked for, or else the only one whose signature is in the header."""
    if preset is not None:
        chosen = next((name for name in preset_names() if plain(name) == plain(preset)), None)
        if chosen is None:
            raise InputError(f"unknown preset {preset!r}; use one of {', '.join(preset_names())}")
        return chosen
    header = set(map(plain, names))
    matches = [
        name
        for name, entry in _data()["presets"].items()
        if "signature" in entry
        and header.issuperset(map(plain, entry["signature"]))
        and header.isdisjoint(map(plain, entry.get("without", ())))
    ]
    if len(matches) > 1:
        raise InputError(f"the header fits {' and '.join(matches)}; choose one with --preset")
    return matches[0] if matches else None


def _find(names: Sequence[str], wanted: str, exact: bool = False) -> tuple[int, ...]:
    if exact and wanted in names:
        return tuple(i for i, name in enumerate(names) if name == wanted)
    return tuple(i for i, name in enumerate(names) if plain(name) == plain(wanted))


def _listing(names: Sequence[str]) -> str:
    return f"the columns are {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}"


def _locate(names: Sequence[str], role: str, choices: Sequence[str], own: bool) -> tuple[int, ...]:
    for wanted in choices:
        found = _find(names, wanted, own)
        if len(found) > 1:
            places = " and ".join(str(i + 1) for i in found)
            raise InputError(
                f"columns {places} are each called {wanted}; choose with --column {role}=NUMBER"
            )
        if found:
            return found
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return (int(wanted) - 1,)
    if own:
        raise InputError(f"there is no column {choices[0]!r} for {role}; {_listing(names)}")
    parts = [_find(names, part) for part in _PARTS.get(role, ())]
    return tuple(part[0] for part in parts) if all(parts) else ()


def _absent(quantity: str, names: Sequence[str]) -> InputError:
    bare = [name for name in names if plain(name) in _FRAMELESS]
    if quantity == "redshift" and bare:
        kind = "z" if plain(bare[0]) in ("z", "redshift") else "cz"
        return InputError(
            f"column {bare[0]} does not say its redshift frame, which is never guessed; declare "
            f"it with --column {kind}_cmb={bare[0]} or --column {kind}_helio={bare[0]} "
            "(cz_lg for the Local Group), or rename it so"
        )
    forms = " or ".join(" and ".join(form) for form in _FORMS[quantity])
    return InputError(
        f"no {quantity} was found: name {forms} with --column ROLE=NAME (or ROLE=NUMBER, from 1) "
        f"or --preset, and keep a CDS table beside its ReadMe; {_listing(names)}"
    )


def assign_roles(names: Sequence[str], preset: str | None, columns: Mapped) -> Assignment:
    """The columns for one form of each quantity. A role that is mapped to "" is left unread."""
    own = {role.strip().lower(): str(name).strip() for role, name in columns.items()}
    if unknown := sorted(own.keys() - set(ROLES)):
        raise InputError(f"unknown column role {unknown[0]!r}; the roles are {', '.join(ROLES)}")
    listed = _data()["presets"][preset]["columns"] if preset else {}

    def locate(role: str) -> tuple[int, ...]:
        if role in own:
            return _locate(names, role, [own[role]], True) if own[role] else ()
        choices = [*listed.get(role, ()), role, *_data()["aliases"].get(role, ())]
        return _locate(names, role, choices, False)

    assigned: Assignment = {}
    for quantity, forms in _FORMS.items():
        asked = [form for form in forms if any(own.get(role) for role in form)]
        if len(asked) > 1:
            raise InputError(f"{asked[0][0]} and {asked[1][0]} both give the {quantity}; map one")
        ranked = asked or sorted(forms, key=lambda form: form[0] not in listed)
        present = [form for form in ranked if asked or locate(form[0])]
        form = next((form for form in present if all(map(locate, form))), ())
        if not form and present:
            lacking = next(role for role in present[0] if not locate(role))
            raise InputError(
                f"the {quantity} lacks {lacking}; name it with --column {lacking}=NAME; "
                + _listing(names)
            )
        required = quantity in ("position", "redshift")
        if quantity == "group redshift" and "" in map(own.get, ("group", *GROUP_REDSHIFTS)):
            continue
        if not form and (required or any(f[0] in listed.keys() - own.keys() for f in forms)):
            raise _absent(quantity, names)
        assigned |= {role: locate(role) for role in form}
    return assigned
