"""Decide which column plays which role: the user's word first, then a preset, then plain names."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from pecvel.core.tables import cells
from pecvel.core.tables.source import Column, Source, listing, plain, split_unit
from pecvel.errors import InputError

LABEL_ROLES = ("id", "group", "survey")
REDSHIFTS = ("cz_cmb", "z_cmb", "cz_helio", "z_helio", "cz_lg")
GROUP_REDSHIFTS = tuple(f"group_{role}" for role in REDSHIFTS)
DISTANCES = ("mu", "distance", "log_ratio")
_MEASURED = ("mag", "log_width", "log_radius", "log_dispersion", "log_brightness")
OBSERVABLES = (*_MEASURED, *(f"{role}_err" for role in _MEASURED))
#: Roles in km/s, each of which is read into the role of its logarithm.
LINEAR = ("width", "width_err", "dispersion", "dispersion_err")

#: The ways to give each quantity, in order of preference.
_FORMS: dict[str, Sequence[tuple[str, ...]]] = {
    "position": [("glon", "glat"), ("ra", "dec")],
    "redshift": [(role,) for role in REDSHIFTS],
    "group redshift": [(role,) for role in GROUP_REDSHIFTS],
    "distance": [(role, f"{role}_err") for role in DISTANCES],
    "velocity term": [("mu_err_velocity",), ("error_velocity",)],
    **{role: [(role,)] for role in (*LABEL_ROLES, *OBSERVABLES)},
}
ROLES = tuple(role for forms in _FORMS.values() for form in forms for role in form)

#: CDS spreads a sexagesimal angle over these columns.
_PARTS = {"ra": ("RAh", "RAm", "RAs"), "dec": ("DE-", "DEd", "DEm", "DEs")}
_FRAMELESS = ("cz", "z", "redshift", "v", "vel", "velocity")
_FLOW_CORRECTED = re.compile(r"(c?z|v)(hd|cos|cosmo|cosmological|hubble|flow|flowcorr|p(ec|v)corr)")

EQUINOX = re.compile(r"ICRS|FK[45]|\b[BJ]?(1[89]|20)\d\d(\.\d+)?\b", re.IGNORECASE)

Mapped = Mapping[str, str | int]
Preset = Mapping[str, Any]


class Place(NamedTuple):
    """The column that plays a role, or the several that hold an angle."""

    columns: tuple[int, ...]
    unit: str = ""
    """The user's, which overrides the file's."""
    default_unit: str = ""


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))


def known_names(columns: Mapped) -> set[str]:
    """Every name, in its plain form, that marks a line of text as a header."""
    tables = [_data()["aliases"], *(preset["columns"] for preset in _data()["presets"].values())]
    listed = [name for table in [*tables, _PARTS] for names in table.values() for name in names]
    known = {plain(str(name)) for name in (*ROLES, *_FRAMELESS, *listed, *columns.values())}
    return {name for name in known if name and not name.isdigit()}


def choose_preset(names: Sequence[str], preset: str | None) -> Preset:
    """The preset asked for, or else the only one whose signature is in the header; or none."""
    presets = {name: entry | {"name": name} for name, entry in _data()["presets"].items()}
    if preset is not None:
        chosen = next((name for name in presets if plain(name) == plain(preset)), None)
        if chosen is None:
            raise InputError(f"unknown preset {preset!r}; use one of {', '.join(presets)}")
        return presets[chosen]
    header = set(map(plain, names))
    matches = [
        name
        for name, entry in presets.items()
        if "signature" in entry
        and header.issuperset(map(plain, entry["signature"]))
        and header.isdisjoint(map(plain, entry.get("without", ())))
    ]
    if len(matches) > 1:
        raise InputError(f"the header fits {' and '.join(matches)}; choose one with --preset")
    return presets[matches[0]] if matches else {"name": "", "columns": {}}


def find(names: Sequence[str], wanted: str) -> tuple[int, ...]:
    """The places of the columns with this name. `*.ra` is any name that ends so."""
    if wanted.startswith("*."):
        return tuple(i for i, name in enumerate(names) if name.endswith(wanted[1:]))
    found = [i for i, name in enumerate(names) if plain(name) == plain(wanted) != ""]
    # VizieR starts the names of the columns that it adds with an underscore.
    return tuple([i for i in found if not names[i].startswith("_")] or found)


class Header(NamedTuple):
    """A table's names, and what the user and a preset say of them."""

    names: Sequence[str]
    own: Mapping[str, str]
    preset: Preset
    has_covariance: bool = False
    """Whether the moduli then need no column of errors."""

    @classmethod
    def of(
        cls, names: Sequence[str], columns: Mapped, preset: Preset, roles: Sequence[str]
    ) -> "Header":
        """The header for a mapping of `roles` to names or numbers, which may end in a unit."""
        own, allowed = {}, [*roles, *(role for role in LINEAR if f"log_{role}" in roles)]
        for given, name in columns.items():
            if (role := given.strip().lower()) not in allowed:
                raise InputError(
                    f"unknown column role {role!r}; the roles are {', '.join(allowed)}"
                )
            own[role] = str(name).strip()
        return cls(names, own, preset)

    def asked(self, role: str) -> str | None:
        """The user's name for a role, "" if it is to be left unread, or None."""
        linear = role.removeprefix("log_")
        return self.own.get(linear if linear in LINEAR and linear in self.own else role)

    def locate(self, role: str) -> Place | None:
        """The column that plays `role`, if there is one."""
        if (asked := self.asked(role)) is not None:
            return self._own(role, asked) if asked else None
        listed, strict = self.preset["columns"].get(role, ()), role in self.preset.get("strict", ())
        for wanted in [*listed, role, *_data()["aliases"].get(role, ())]:
            name, unit = split_unit(wanted)
            found = find(self.names, name)
            if strict:
                found = tuple(
                    i for i in found if self.names[i].casefold().startswith(name.casefold())
                )
            if found:
                return Place(self._only(role, name, found), default_unit=unit)
        parts = [find(self.names, part) for part in _PARTS.get(role, ())]
        return Place(tuple(part[0] for part in parts)) if parts and all(parts) else None

    def _own(self, role: str, asked: str) -> Place:
        name, unit = (asked, "") if asked in self.names else split_unit(asked)
        exact = tuple(i for i, other in enumerate(self.names) if other == name)
        found = exact or find(self.names, name)
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.names):
            found = (int(name) - 1,)
        if not found:
            raise InputError(f"there is no column {name!r} for {role}; {listing(self.names)}")
        return Place(self._only(role, name, found), unit, "" if role in self.own else "km/s")

    def _only(self, role: str, name: str, found: tuple[int, ...]) -> tuple[int, ...]:
        if len(found) > 1:
            places = " and ".join(str(i + 1) for i in found[:10])
            raise InputError(
                f"columns {places} are each called {name}; choose with --column {role}=NUMBER"
            )
        return found

    def form(self, quantity: str) -> dict[str, Place]:
        """The columns for one form of a quantity; none if it may be absent, and is."""
        forms, listed = _FORMS[quantity], self.preset["columns"]
        asked = [form for form in forms if any(map(self.asked, form))]
        if len(asked) > 1:
            raise InputError(f"{asked[0][0]} and {asked[1][0]} both give the {quantity}; map one")
        lacking = []
        for form in asked or sorted(forms, key=lambda form: form[0] not in listed):
            if asked or self.locate(form[0]):
                found = {role: place for role in form if (place := self.locate(role))}
                if len(found) == len(form) or (self.has_covariance and "mu" in found):
                    return found
                lacking += [role for role in form if role not in found]
        if lacking:
            raise InputError(
                f"the {quantity} lacks {lacking[0]}; name it with --column {lacking[0]}=NAME; "
                + listing(self.names)
            )
        needed = listed.keys() - self.preset.get("optional", ()) - self.own.keys()
        if quantity in ("position", "redshift") or any(form[0] in needed for form in forms):
            raise self._absent(quantity)
        return {}

    def _absent(self, quantity: str) -> InputError:
        bare = [name for name in self.names if plain(name) in _FRAMELESS]
        if quantity == "redshift" and bare:
            kind = "z" if plain(bare[0]) in ("z", "redshift") else "cz"
            return InputError(
                f"column {bare[0]} does not say its redshift frame, which is never guessed; "
                f"declare it with --column {kind}_cmb={bare[0]} or --column {kind}_helio={bare[0]} "
                f"(cz_lg for the Local Group), or rename it so; {listing(self.names)}"
            )
        forms = " or ".join(" and ".join(form) for form in _FORMS[quantity])
        return InputError(
            f"no {quantity} was found: name {forms} with --column ROLE=NAME (or ROLE=NUMBER, from "
            f"1) or --preset, and keep a CDS table beside its ReadMe; {listing(self.names)}"
        )

    def check_observed(self, place: Place) -> None:
        """Refuse a redshift whose name shows that it is corrected for flows."""
        if _FLOW_CORRECTED.fullmatch(plain(name := self.names[place.columns[0]])):
            unaided = self._replace(own={})
            others = (
                f"--column {role}={self.names[found.columns[0]]}"
                for role in REDSHIFTS
                if (found := unaided.locate(role))
            )
            raise InputError(
                f"column {name} is already corrected for flows, which erases the signal; use "
                + next(others, f"an observed redshift; {listing(self.names)}")
            )

    def _misplaced(
        self, quantity: str, found: Mapping[str, Place], assigned: Mapping[str, Place]
    ) -> bool:
        """Whether columns that were `found` unasked do not go with those already `assigned`."""
        if quantity == "group redshift":
            return "" in map(self.asked, ("group", *GROUP_REDSHIFTS))
        if quantity == "velocity term" and "mu_err" in self.preset["columns"]:
            # A preset's term is in the preset's errors, and need not be in others.
            error = self.names[assigned["mu_err"].columns[0]] if "mu_err" in assigned else ""
            return not find(self.preset["columns"]["mu_err"], error)
        # A bare `dispersion` without radii, or `width` without magnitudes, means something else.
        partner = "log_radius" if "dispersion" in quantity else "mag"
        linear = quantity.startswith("log_") and any(p.default_unit for p in found.values())
        return linear and partner not in assigned

    def assign(self) -> dict[str, Place]:
        """The columns for one form of each quantity."""
        assigned: dict[str, Place] = {}
        for quantity in _FORMS:
            found = self.form(quantity)
            if any(map(self.asked, found)) or not self._misplaced(quantity, found, assigned):
                assigned |= found
        for role in assigned.keys() & {*REDSHIFTS, *GROUP_REDSHIFTS}:
            self.check_observed(assigned[role])
        return assigned


def load(source: Source, places: Mapping[str, Place], drop_bad: bool | None) -> dict[str, Column]:
    """The column of each role, with the unit that holds for it."""
    loaded = source.columns((i for place in places.values() for i in place.columns), drop_bad)
    found = {}
    for role, (indices, given, default) in places.items():
        column = loaded[indices[0]]
        if len(indices) > 1:
            *sign, whole, minutes, seconds = (cells.as_text(loaded[i].cells) for i in indices)
            joined = (sign[0] if sign else "") + whole + " " + minutes + " " + seconds
            column = replace(column, unit="", cells=np.where(whole == "", "", joined))
        # An equinox is no unit, so it leaves room for one.
        stated = (given, column.unit, default)
        unit = next(filter(None, (EQUINOX.sub("", text).strip(" ,-") for text in stated)), "")
        frames = [f"equinox {match[0]}" for text in stated if (match := EQUINOX.search(text))]
        found[role] = replace(column, unit=unit, note=" ".join([*frames, column.note]))
    return found
