"""Several catalogues of distances as one, in which no object and no measurement counts twice."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
import xarray as xr
from scipy.linalg import block_diag
from scipy.special import ndtri

from pecvel.catalogs.correlations import weights_within, with_joined_correlations
from pecvel.catalogs.dropped import drop, dropped_rows
from pecvel.catalogs.merging import averaged, components, identify, merge
from pecvel.catalogs.places import Places, Reach, galaxies_worth
from pecvel.catalogs.preparation import distance_kind
from pecvel.catalogs.schema import DIMENSION, column, directions, variable
from pecvel.core.checks import Index, Mask
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.tables.source import naming
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, corrected_distance

_SAME_OBJECT = Reach(0.04, 1000.0)
"""Holds a supernova and its host, though one of them has the redshift of their group."""
_SAME_HALO = Reach(0.4, 400.0)
"""Holds a group and its inner members, which have one velocity."""
_LOCAL_SCALE = 20.0
"""[Mpc/h] within which a halo's angle stops growing, or it would join unrelated neighbours."""
_NEARBY = 1000.0
"""[km/s]"""
_INDEPENDENT = 0.5
"""The least variance of two surveys' differences, over that of independent errors."""
_AS_GOOD = 0.6
"""The share of the greatest weight at which an earlier catalogue's measurement is kept."""
_ROUNDING = 1.1e-3
"""[mag]"""


class _Part:
    """One `table`, merged by itself into its `objects`, each with the `survey` that names both."""

    def __init__(self, table: xr.Dataset, name: str) -> None:
        self.relation, self.assumed = table.attrs.get("relation"), "nominal_h" in table.attrs
        if "mu" not in table:
            raise InputError("it has no distances; a redshift survey goes after --redshift-survey")
        if self.relation == "forward" and "sigma_ln" in table and distance_kind(table) != "forward":
            # With its correction for selection, it is as good as an inverse relation.
            plain = corrected_distance(column(table, "distance"), column(table, "sigma_ln"))
            more = np.log(column(table, "corrected_distance") / plain) / LN_PER_MAG
            table, self.relation = table.assign(mu=table["mu"] + more), "inverse"
        count = table.sizes[DIMENSION]
        table = table.assign(row=table.get("row", variable("row", 1 + np.arange(count))))
        objects, unit = merge(table), identify(table)[1]
        own = np.asarray(objects.get("survey", ""), str)
        survey = np.strings.add(name, np.strings.add(":", own)) if own.ndim else name
        self.objects = objects.assign(
            survey=variable("survey", np.full(len(objects["mu"]), survey))
        )
        self.centres = Places(directions(objects), column(objects, "cz_cmb"))
        # An object is found by its centre, or by any of its rows.
        rows = Places(directions(table), column(table, "cz_cmb"))
        self.places = Places(*map(np.concatenate, zip(self.centres, rows, strict=True)))
        self.object = np.r_[np.arange(len(objects["mu"])), unit]
        self.name = name

    def matched(self, other: "_Part", reach: Reach, nearest: float) -> Index:
        """Of shape (2, pair): each object of either part with the nearest of the other's."""
        there = self.places.nearest(other.places, reach, nearest)
        back = other.places.nearest(self.places, reach, nearest)[::-1]
        own, others = np.hstack([there, back])
        return np.unique([self.object[own], other.object[others]], axis=1)

    def holding(self, other: "_Part") -> Index:
        """Of shape (2, pair): each group that lists no members, and those that may be in it."""
        worth = galaxies_worth(column(self.objects, "mu_err"))
        # One nearby galaxy may be as precise as a cluster.
        telling = (self.objects["members"].values == 1) & (self.centres.cz > _NEARBY)
        return self.centres.members(other.centres, worth * telling)


def _names(tables: Sequence[xr.Dataset]) -> list[str]:
    """Each file's stem. A table in memory, or one whose stem is another's too, gets its number."""
    stems = [Path(table.attrs.get("source", "<")).stem for table in tables]
    stems = ["table" if stem.startswith("<") else stem for stem in stems]
    numbered = stems.count("table") or len(set(stems)) < len(stems)
    return [f"{stem}-{number}" if numbered else stem for number, stem in enumerate(stems, 1)]


def _joined(parts: Sequence[_Part]) -> xr.Dataset:
    """The objects of all `parts`, one after another."""
    each = [part.objects for part in parts]
    names = ("glon", "glat", "cz_cmb", "mu", "mu_err", "survey", "members", "row")
    found = {name: np.concatenate([one[name].values for one in each]) for name in names}
    own = [np.asarray(one.get("id", one["row"])).astype(str) for one in each]
    found["id"] = np.concatenate(list(map(np.strings.add, [f"{p.name}:" for p in parts], own)))
    whole = xr.Dataset({name: variable(name, values) for name, values in found.items()})
    modes = [one.get("mu_calibration", np.empty((len(one["mu"]), 0))) for one in each]
    if (shifts := block_diag(*modes)).size:
        meaning = "shift of mu for one standard deviation of each mode of a relation's errors"
        whole["mu_calibration"] = described((DIMENSION, "calibration_mode"), shifts, "mag", meaning)
    dropped = sum((Counter(dropped_rows(one)) for one in each), Counter[str]())
    counts = {
        n: sum(one.attrs.get(n, 0) for one in each) for n in ("merged_rows", "errors_replaced")
    }
    return with_joined_correlations(whole, each).assign_attrs(counts, dropped=json.dumps(dropped))


def _repeated(whole: xr.Dataset, same: Index, pairs: Index) -> Mask:
    """Which `pairs` of objects may hold one measurement, as those that are the `same` object show.

    Where two surveys agree better than independent errors allow, all their pairs are taken to.
    """
    mu, error = column(whole, "mu"), column(whole, "mu_err")
    names, survey = np.unique(whole["survey"].values, return_inverse=True)
    found = np.maximum(*(abs(x[pairs[0]] - x[pairs[1]]) for x in (mu, error))) < _ROUNDING
    kind, wanted = ([len(names), 1] @ np.sort(survey[each], axis=0) for each in (same, pairs))
    for label in np.unique(kind):
        first, second = same[:, kind == label]
        gap = mu[first] - mu[second]
        spread = np.median(abs(gap - np.median(gap)) / np.hypot(error[first], error[second]))
        found |= (wanted == label) & ((spread / ndtri(0.75)) ** 2 < _INDEPENDENT)
    return found


def _superseded(whole: xr.Dataset, part: Index, repeats: Index) -> Mask:
    """Of the objects that `repeats` join, those of all but the first `part` with a good weight."""
    linked, weight = components(len(part), repeats), column(whole, "mu_err") ** -2
    total = np.zeros((linked.max() + 1, part.max() + 1))
    np.add.at(total, (linked, part), weight)
    return part != np.argmax(total >= _AS_GOOD * total.max(axis=1, keepdims=True), axis=1)[linked]


def _linked(whole: xr.Dataset, parts: Sequence[_Part]) -> tuple[Index, Mask]:
    """For each object of the `parts`: the number of those that are one, and whether it repeats."""
    sizes = [len(part.centres.cz) for part in parts]
    start, same, near, held = np.cumsum([0, *sizes]), [], [], []
    for (i, one), (j, other) in permutations(enumerate(parts), 2):
        held.append(one.holding(other) + start[[i, j], None])
        if i < j:
            same.append(one.matched(other, _SAME_OBJECT, 0.0) + start[[i, j], None])
            near.append(one.matched(other, _SAME_HALO, _LOCAL_SCALE) + start[[i, j], None])
    pairs, twins, members = np.hstack([*same, *near]), np.hstack(same), np.hstack(held)
    part = np.repeat(np.arange(len(parts)), sizes)
    lost = _superseded(whole, part, pairs[:, _repeated(whole, twins, pairs)])
    # An outer member has no match, yet its measurement is in its group's.
    group, member = members[:, _repeated(whole, twins, members)]
    error = column(whole, "mu_err")
    lost[member[~lost[group] & ~np.isin(member, pairs) & (error[group] < error[member])]] = True
    return components(len(part), pairs), lost


def _attributes(parts: Sequence[_Part], merged: xr.Dataset) -> dict[str, object]:
    declared = {part.relation for part in parts}
    if len({relation or "inverse" for relation in declared}) > 1:
        kinds = ", ".join(f"{part.name} is {part.relation or 'inverse'}" for part in parts)
        raise InputError(
            f"one map needs distances of one relation, but {kinds}; state each table's in a line "
            "'# relation: NAME', or make the distances with pecvel calibrate"
        )
    found: dict[str, object] = {"source": ", ".join(part.name for part in parts)}
    if relation := next(filter(None, declared), None):
        found["relation"] = relation
    assumed = {str(s) for p in parts if p.assumed for s in np.unique(p.objects["survey"].values)}
    if assumed >= set(merged["survey"].values):
        return found | {"nominal_h": next(p.objects.attrs["nominal_h"] for p in parts if p.assumed)}
    return found | {"assumed_scales": json.dumps(sorted(assumed))}


@stamped("combine")
def combine(settings: Model, *tables: xr.Dataset) -> xr.Dataset:
    """One catalogue, in which each of the `tables` is a survey, or keeps its own surveys apart.

    An object that several have is one row, at the place and redshift of the entry with the most
    members. Its modulus is their mean, less any entries that may repeat a measurement.
    """
    parts = []
    for table, name in zip(tables, _names(tables), strict=True):
        with naming(table.attrs.get("source", name)):
            parts.append(_Part(table.load(), name))
    whole = _joined(parts)
    unit, lost = _linked(whole, parts)
    order = np.lexsort([column(whole, "mu_err"), -whole["members"].values, unit])
    leaders = order[np.unique(unit[order], return_index=True)[1]]
    left, unit = np.unique(unit[~lost], return_inverse=True)
    places = whole[["glon", "glat", "cz_cmb", "members"]].isel({DIMENSION: leaders[left]})
    whole = drop(whole, {"measured in another catalogue": lost})
    merged = averaged(whole, unit, weights_within(whole, unit), np.ones(len(unit))).assign(places)
    rows = whole.attrs["merged_rows"] + len(unit) - merged.sizes[DIMENSION]
    return merged.assign_attrs(_attributes(parts, merged), merged_rows=rows)
