"""The ways in which a target may move: alone, or as a member of a group that the map knows."""

from typing import Any, NamedTuple, Self

import numpy as np

from pecvel.catalogs.places import Places
from pecvel.core.checks import Array, Index
from pecvel.core.units import HUBBLE
from pecvel.prediction.flow import Flow
from pecvel.prediction.motions import Motions
from pecvel.prediction.neighbours import Candidates, Neighbours

_LEAST_CHANCE = 0.01


def _rows_of(arrays: tuple[Any, ...], rows: np.ndarray | slice) -> list[Any]:
    return [array[rows] for array in arrays]


class Branches(NamedTuple):
    """One entry for each way in which a `target` may move, with its `chance`.

    The thing that follows the field is at `place`: the target, or its `group`, which is −1 for
    none. That has a `speed` [km/s] about the field, as far as the map's `blindness` there lets it
    tell. A group's mean redshift has an error of variance `shared`, and the target has a further
    offset of variance `own` [(km/s)²].
    """

    target: Index
    chance: Array
    group: Index
    direction: Array
    cz: Array
    speed: Array
    blindness: Array
    shared: Array
    own: Array

    @property
    def place(self) -> Places:
        """Of each."""
        return Places(self.direction, self.cz)

    def only(self, rows: np.ndarray | slice) -> "Branches":
        """Some of the entries."""
        return Branches(*_rows_of(self, rows))

    @classmethod
    def joined(cls, parts: list["Branches"]) -> Self:
        """Those of all the `parts`, by target, and the likeliest of each first."""
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(*whole.only(np.lexsort([-whole.chance, whole.target])))


def _sizes(near: Candidates, m: Motions) -> tuple[Array, Array, Array]:
    """Each group's bulk, and the squares of its core radius [Mpc/h] and dispersion [km/s]."""
    bulk = near.members * near.spacing**3 / 100 * near.flux**m.light_power
    count, radius = m.trust + near.rows - 1, np.cbrt(bulk)
    size = (m.trust * (m.size * radius) ** 2 + near.spread / 2) / count
    return bulk, size, (m.trust * (m.dispersion * radius) ** 2 + near.scatter) / count


def _odds(near: Candidates, cz: Array, m: Motions) -> Array:
    """Each group's density in redshift space at its target's `cz`, over the field's mean."""
    bulk, size, dispersion = _sizes(near, m)
    size, dispersion = (square * (1 + 1 / near.members) for square in (size, dispersion))
    across = m.outskirts / (np.pi * size * (1 + near.offset / size) ** (1 + m.outskirts))
    along = np.exp(-((cz - near.cz) ** 2) / (2 * dispersion))
    along *= HUBBLE / np.sqrt(2 * np.pi * dispersion)
    return m.odds * bulk**m.odds_power * near.members**m.richness_power * across * along


def _of_poorer(near: Candidates, odds: Array) -> Array:
    """The summed `odds` of the same target's groups that have fewer members."""
    order = np.lexsort([near.members, near.target])
    before, poorer = np.cumsum(odds[order]) - odds[order], np.empty(len(odds))
    poorer[order] = before - before[np.searchsorted(near.target, near.target)]
    return poorer


def _as_members(
    near: Candidates, chance: Array, targets: Places, grouped: np.ndarray, m: Motions
) -> Branches:
    """The branches in which targets are members. The arrays have an entry for each group `near`."""
    _, size, dispersion = _sizes(near, m)
    toward = near.direction + near.vote[:, None] * (targets.direction - near.direction)
    # Part of a member's offset in redshift is its depth within the group.
    depth = (size + near.offset) * (m.depth * HUBBLE) ** 2
    deep = depth / (depth + dispersion)
    kept = np.where(grouped, 1, near.vote + (1 - near.vote) * deep)
    return Branches(
        near.target,
        chance,
        near.group,
        toward / np.linalg.norm(toward, axis=1, keepdims=True),
        near.cz + kept * (targets.cz - near.cz),
        np.full(len(chance), m.centre),
        np.zeros(len(chance)),
        (1 - deep) ** 2 * dispersion / (near.members + 1),
        (1 - deep) * depth,
    )


def _over_field(near: Candidates, cz: Array, density: Array, m: Motions) -> Array:
    """The odds of each group `near`, over those of being alone, for targets at `cz`."""
    odds = _odds(near, cz[near.target], m) / density[near.target] ** m.hiding_power
    return odds * (1 + _of_poorer(near, odds)) ** m.nesting_power


def branches(
    targets: Places, group_cz: Array, neighbours: Neighbours, flow: Flow, density: Array
) -> Branches:
    """The ways in which `targets` may move, where the field's density over its mean is `density`.

    A table may state each one's `group_cz`, or NaN. If that is all it gives, the redshift stays.
    Beside a target's own redshift, it is followed as far as the map does not know that group.
    """
    nearby, m, count = neighbours.nearby(targets), flow.motions, len(targets.cz)
    near, grouped = neighbours.candidates(targets, nearby, m.vote_power), group_cz == targets.cz
    told, news = np.flatnonzero(np.isfinite(group_cz) & ~grouped), np.zeros(count)
    if len(told):
        there = _over_field(near, np.where(np.isnan(group_cz), targets.cz, group_cz), density, m)
        # One galaxy near the stated redshift does not show that group.
        there *= near.members > 1
        news[told] = 1 / (1 + np.bincount(near.target, there, count)[told])
    odds = _over_field(near, targets.cz, density, m)
    likely = odds > _LEAST_CHANCE * (1 + np.bincount(near.target, odds, count))[near.target]
    near, odds = Candidates(*_rows_of(near, likely)), odds[likely]
    alone, each = 1 / (1.0 + np.bincount(near.target, odds, count)), near.target
    members = _as_members(near, odds * alone[each], targets.only(each), grouped[each], m)
    motion = np.full(count, m.lone), nearby.blindness, np.zeros(count), np.zeros(count)
    lone = Branches(np.arange(count), alone * (1 - news), np.full(count, -1), *targets, *motion)
    stated = lone._replace(chance=alone * news, cz=group_cz).only(told)
    return Branches.joined([lone, stated, members])
