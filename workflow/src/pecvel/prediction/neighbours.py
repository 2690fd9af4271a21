"""The groups that a map knows near each target."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.catalogs.groups import mean_spacing
from pecvel.catalogs.places import Places, Reach
from pecvel.core.checks import Array, Index
from pecvel.cosmology.frames import unit_vectors
from pecvel.prediction.matching import SAME_GALAXY, objects_of

_CANDIDATES, _SHAPE = 5, Reach(1.0, 700.0)
"""The groups of this many nearest galaxies are tried, by a measure of this shape."""
_RICH = 5, 25
"""So is the nearest group with at least each of these numbers of members, which reach farther."""
_SPACINGS = 2.0, 15.0
"""[Mpc/h]. The range of mean spacings that the mocks test."""
_PRECISION_PER_MEMBER, _LOCAL = 3.0, 1000.0
"""A supernova is worth several galaxies, and any one distance below this cz [km/s] may be."""
_BLIND = 25.0
"""[Mpc/h]. Galaxies so far apart show neither groups nor crowds."""
_FEW = 0.01
"""Nor does a catalogue of distances in which a smaller share of the objects are groups."""
_FLUXES = 0.4, 100.0
"""Over the survey's median: the flux of a galaxy that is too faint for it, and the most allowed."""


class Nearby(NamedTuple):
    """A `row` of each group that is near a `target`.

    For each target, the row that is the target `itself` or else −1, and its `blindness`: from 0
    where the catalogue would show any group near it, to 1 where none.
    """

    target: Index
    row: Index
    itself: Index
    blindness: Array


class Candidates(NamedTuple):
    """Each `group` to which a `target` may belong, as its other members show it.

    Its `members` are in `rows` of the catalogue, whose mean `spacing` [Mpc/h] is that near it.
    `spread` [(Mpc/h)²] and `scatter` [(km/s)²] are their summed squares about the mean, and
    `offset` [(Mpc/h)²] is the target's own square on the sky. With the target, they have the mean
    `flux`, and the target has the share `vote` in their mean redshift.
    """

    target: Index
    group: Index
    members: Array
    rows: Array
    direction: Array
    cz: Array
    spread: Array
    scatter: Array
    offset: Array
    spacing: Array
    flux: Array
    vote: Array


def _centres(sums: Array) -> Places:
    """From the sums (group, 5) of a weight, and of that times the direction and cz."""
    toward = sums[:, 1:4]
    return Places(toward / np.linalg.norm(toward, axis=1)[:, None], sums[:, 4] / sums[:, 0])


class Neighbours:
    """The galaxies at `places`, each row with its `group` from 0 and its number of `members`.

    They are those of a redshift survey, or else have distances.
    """

    def __init__(
        self, places: Places, group: Index, members: Array, mag: Array | None, is_survey: bool
    ) -> None:
        self._places, self._group, self._members = places, group, members
        # Distances are had for too few of a group's galaxies for a single one to hint at it.
        self._fewest = 0.5 if is_survey else 1.5
        self._tree = KDTree(places.points(_SHAPE), balanced_tree=False)
        self._spacing = mean_spacing(places.direction, places.lever, mag)
        self._has_groups = is_survey or np.mean(members > self._fewest) > _FEW
        self._first = np.unique(group, return_index=True)[1]
        self._terms = np.column_stack([np.ones(len(group)), places.direction, places.cz])
        self._flux = np.ones(len(group) + 1)
        """Of each row, and last that of a target that has none."""
        if mag is not None:
            self._flux = np.clip(np.append(10 ** (0.4 * (np.median(mag) - mag)), 0), *_FLUXES)

    @classmethod
    def of(cls, result: xr.Dataset) -> Self:
        """The galaxies of a map's redshift survey, or else its objects with distances."""
        if "survey_cz" not in result:
            places, members, worth = objects_of(result)
            if members.max() == 1:
                members = np.maximum((places.cz > _LOCAL) * worth / _PRECISION_PER_MEMBER, 1)
            return cls(places, np.arange(len(members)), members, None, False)
        toward = unit_vectors(result["survey_glon"].values, result["survey_glat"].values)
        label, rows = result["survey_group"].values, np.arange(len(toward))
        group = np.unique(np.where(label > 0, label, -rows), return_inverse=True)[1]
        mag = result["survey_mag"].values if "survey_mag" in result else None
        mag = mag if mag is not None and np.isfinite(mag).all() else None
        return cls(Places(toward, result["survey_cz"].values), group, np.ones(len(rows)), mag, True)

    def _sums(self, values: Array) -> Array:
        """Of the columns of `values`, over the members of each group."""
        return np.transpose([np.bincount(self._group, self._members * v) for v in values.T])

    def _nearest_rich(self, points: Array) -> Iterator[Index]:
        """For each of `_RICH`, a row of the group whose centre is nearest to each point."""
        sums = self._sums(self._terms)
        for rich in (np.flatnonzero(sums[:, 0] >= least) for least in _RICH):
            if len(rich):
                tree = KDTree(_centres(sums[rich]).points(_SHAPE))
                yield self._first[rich[tree.query(points)[1]]]

    def nearby(self, targets: Places) -> Nearby:
        """What is near the `targets`."""
        points = targets.points(_SHAPE)
        gap, near = self._tree.query(points, _CANDIDATES)
        spacing = np.maximum(self._spacing[near[:, 0]], gap[:, 0] * targets.lever)
        apart = self._places.points(SAME_GALAXY)[near] - targets.points(SAME_GALAXY)[:, None]
        apart = np.linalg.norm(apart, axis=2) * targets.lever[:, None]
        closest = near[np.arange(len(near)), apart.argmin(axis=1)]
        itself = np.where(apart.min(axis=1) < SAME_GALAXY.across, closest, -1)
        near = np.column_stack([near, *self._nearest_rich(points)])
        near = np.take_along_axis(near, np.argsort(self._group[near], axis=1), axis=1)
        target, column = np.nonzero(np.diff(self._group[near], axis=1, prepend=-1))
        blindness = np.clip(spacing / _BLIND, not self._has_groups, 1) ** 4
        return Nearby(target, near[target, column], itself, blindness)

    def candidates(self, targets: Places, nearby: Nearby, power: float) -> Candidates:
        """The groups `nearby`, whose members are weighted by their flux to a `power`.

        A galaxy that is the target itself is no member of them.
        """
        weight, cz = self._flux**power, self._places.cz
        others = weight[:-1, None] * self._terms, 1 / self._members, cz**2, self._flux[:-1]
        values = np.column_stack([self._terms, *others])
        group, itself = self._group[nearby.row], nearby.itself[nearby.target]
        held = np.flatnonzero((itself >= 0) & (self._group[itself] == group))
        sums = self._sums(values)[group]
        sums[held] -= self._members[itself[held], None] * values[itself[held]]
        kept = sums[:, 0] > self._fewest
        target, itself, sums = nearby.target[kept], itself[kept], sums[kept]
        (members, *toward, total), (rows, squares, flux) = sums[:, :5].T, sums[:, 10:].T
        centre = _centres(sums[:, 5:10])
        return Candidates(
            target,
            group[kept],
            members,
            rows,
            *centre,
            2 * np.maximum(members - np.linalg.norm(toward, axis=0), 0) * centre.lever**2,
            np.maximum(squares - total**2 / members, 0),
            np.sum((targets.direction[target] - centre.direction) ** 2, axis=1) * centre.lever**2,
            np.clip(self._spacing[nearby.row[kept]], *_SPACINGS),
            (flux + self._flux[itself]) / (members + 1),
            weight[itself] / (weight[itself] + sums[:, 5]),
        )
