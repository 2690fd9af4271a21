"""The ways in which a target may move: alone, or as a member of a group that the map knows."""

from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.catalogs.groups import mean_spacing
from pecvel.catalogs.places import Places, Reach
from pecvel.core.checks import Array, Index
from pecvel.core.units import HUBBLE
from pecvel.cosmology.frames import unit_vectors
from pecvel.prediction.matching import SAME_GALAXY, objects_of

_CANDIDATES, _SHAPE = 6, Reach(1.0, 700.0)
"""The groups of this many nearest galaxies are tried, by a measure of this shape."""
_LEAST_CHANCE = 0.01
_SPACINGS = 2.0, 15.0
"""[Mpc/h]. The range of mean spacings that the mocks test."""
_MOCK_SIGMA_V = 170.0
"""[km/s]. The rms of σ_v over the maps of the calibration boxes."""
_PRECISION_PER_MEMBER, _LOCAL = 3.0, 1000.0
"""A supernova is worth several galaxies, and any one distance below this cz [km/s] may be."""


class Motions(NamedTuple):
    """The constants of the model of docs/predict.md, as fitted to the calibration boxes.

    A group's bulk is its members over the mean density of its catalogue, per 100 (Mpc/h)³. Its
    size and dispersion are expected to go as the cube root of that, as a halo's do of its mass.
    """

    size: float = 0.19
    """The core radius [Mpc/h] expected of a group of unit bulk."""
    dispersion: float = 123.0
    """The same of its velocity dispersion [km/s]."""
    trust: float = 4.4
    """The number of members that those expectations are worth."""
    odds: float = 124.0
    """The volume [(Mpc/h)³] of the field that has as many targets as a group of unit bulk."""
    odds_slope: float = 1.17
    richness_slope: float = 0.59
    """At a given bulk, the odds go as the members to this power."""
    centre: float = 0.23
    """The motion of a group's centre about the field, over σ_v."""
    depth: float = 0.39
    """A member's rms offset in distance, over the hypotenuse of the core radius and its offset."""
    lone: float = 0.18
    """The same of a galaxy in no known group, where all groups are known. It is 1 where none is."""
    crowding: float = 0.91
    """Both grow with the field's density n as (1 + n)/2 to this power."""
    clustering: float = 1.32
    """Targets follow that density to this power."""

    def stirring(self, density: Array) -> Array:
        """The factor on the variance of those motions, where n over its mean is `density`."""
        return ((1 + density) / 2) ** (2 * self.crowding)


def motion_variance(sigma_v: float, speed: Array, stirring: Array) -> Array:
    """About the field [(km/s)²], of things that move at `speed` times σ_v on the mocks.

    Groups and density account for as much of a map's `sigma_v` as they do there, and no more.
    """
    known = min(sigma_v, _MOCK_SIGMA_V)
    return (speed * known) ** 2 * stirring + sigma_v**2 - known**2


BY_SURVEY = Motions()
BY_DISTANCES = Motions(
    size=0.17,
    odds=24.0,
    odds_slope=1.1,
    richness_slope=0.69,
    centre=0.29,
    lone=1.0,
    crowding=0.3,
    clustering=1.0,
)
"""For a map without a redshift survey, whose σ_v is that of galaxies that are known as little."""


def _rows_of(arrays: tuple[Any, ...], rows: np.ndarray | slice) -> list[Any]:
    return [array[rows] for array in arrays]


class Branches(NamedTuple):
    """One entry for each way in which a `target` may move, with its `chance`.

    The thing that follows the field is at `place`: the target, or its `group`, which is −1 for
    none. That moves about the field at `speed` times σ_v. A group's mean redshift has an error of
    variance `shared`, and the target has a further offset of variance `own` [(km/s)²].
    """

    target: Index
    chance: Array
    group: Index
    direction: Array
    cz: Array
    speed: Array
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


class Candidates(NamedTuple):
    """Each `group` to which a `target` may belong, as its other members show it.

    Its `members` are in `rows` of the catalogue, whose mean `spacing` [Mpc/h] is that near it.
    `spread` [(Mpc/h)²] and `scatter` [(km/s)²] are their summed squares about the mean, and
    `offset` [(Mpc/h)²] is the target's own square on the sky.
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


class Neighbours:
    """The galaxies at `places`, each row with its `group` from 0 and its number of `members`.

    They are those of a redshift survey, or else have distances. `motions` suit that kind.
    """

    def __init__(
        self, places: Places, group: Index, members: Array, mag: Array | None, is_survey: bool
    ) -> None:
        self._places, self._group, self._is_survey = places, group, is_survey
        self.motions = BY_SURVEY if is_survey else BY_DISTANCES
        self._tree = KDTree(places.points(_SHAPE), balanced_tree=False)
        columns = [np.ones(len(group)), 1 / members, *places.direction.T, places.cz, places.cz**2]
        self._moments = members[:, None] * np.transpose(columns)
        self._sums = np.transpose([np.bincount(group, column) for column in self._moments.T])
        spacing = mean_spacing(places.direction, places.lever, mag)
        self._spacing = np.clip(spacing, *_SPACINGS)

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

    def blindness(self, targets: Places) -> Array:
        """From 0 where the catalogue would show any group near a target, to 1 where none."""
        gap, nearest = self._tree.query(targets.points(_SHAPE))
        spacing = np.maximum(self._spacing[nearest], gap * targets.lever)
        return np.minimum(spacing / _SPACINGS[1], 1) ** 2

    def candidates(self, targets: Places) -> Candidates:
        """The groups near each target. A galaxy that is the target itself is no member."""
        near = self._tree.query(targets.points(_SHAPE), _CANDIDATES)[1]
        gap = (self._places.points(SAME_GALAXY)[near] - targets.points(SAME_GALAXY)[:, None]) ** 2
        gap = np.sqrt(gap.sum(axis=2)) * targets.lever[:, None]
        itself = near[np.arange(len(near)), gap.argmin(axis=1)]
        is_listed = gap.min(axis=1) < SAME_GALAXY.across
        near = np.take_along_axis(near, np.argsort(self._group[near], axis=1), axis=1)
        target, column = np.nonzero(np.diff(self._group[near], axis=1, prepend=-1))
        row = near[target, column]
        group = self._group[row]
        holds = is_listed[target] & (self._group[itself[target]] == group)
        sums = self._sums[group] - holds[:, None] * self._moments[itself[target]]
        # Distances are had for too few of a group's galaxies for a single one to hint at it.
        kept = sums[:, 0] > (0.5 if self._is_survey else 1.5)
        members, rows, *toward, total, squares = sums[kept].T
        length, cz = np.linalg.norm(toward, axis=0), total / members
        centre = Places(np.transpose(toward / length), cz)
        spread = 2 * np.maximum(members - length, 0) * centre.lever**2
        scatter = np.maximum(squares - total * cz, 0)
        offset = np.sum((targets.direction[target[kept]] - centre.direction) ** 2, axis=1)
        shown = members, rows, *centre, spread, scatter, offset * centre.lever**2
        return Candidates(target[kept], group[kept], *shown, self._spacing[row[kept]])


def _sizes(near: Candidates, m: Motions) -> tuple[Array, Array, Array]:
    """Each group's bulk, and the squares of its core radius [Mpc/h] and dispersion [km/s]."""
    bulk, count = near.members * near.spacing**3 / 100, m.trust + near.rows - 1
    size = (m.trust * (m.size * np.cbrt(bulk)) ** 2 + near.spread / 2) / count
    dispersion = (m.trust * (m.dispersion * np.cbrt(bulk)) ** 2 + near.scatter) / count
    return bulk, size, dispersion


def _odds(near: Candidates, cz: Array, m: Motions) -> Array:
    """Each group's density in redshift space at its target's `cz`, over the field's mean."""
    bulk, size, dispersion = _sizes(near, m)
    size, dispersion = (square * (1 + 1 / near.members) for square in (size, dispersion))
    across = 1 / (np.pi * size * (1 + near.offset / size) ** 2)
    along = np.exp(-((cz - near.cz) ** 2) / (2 * dispersion))
    along *= HUBBLE / np.sqrt(2 * np.pi * dispersion)
    return m.odds * bulk**m.odds_slope * near.members**m.richness_slope * across * along


def branches(
    targets: Places,
    grouped: np.ndarray,
    neighbours: Neighbours,
    density: Array,
    fine: float,
) -> Branches:
    """The ways in which `targets` may move, where the field's density over its mean is `density`.

    A redshift that is `grouped` is already a group's, and stays. The field's errors leave out
    the variance `fine` [(km/s)²] of its shortest waves, which a galaxy of unknown halo may feel.
    """
    near, m = neighbours.candidates(targets), neighbours.motions
    count, each = len(targets.cz), near.target
    odds = _odds(near, targets.cz[each], m) / density[each] ** m.clustering
    odds *= odds > _LEAST_CHANCE * (1 + np.bincount(each, odds, count))[each]
    near, odds = Candidates(*_rows_of(near, odds > 0)), odds[odds > 0]
    each, (_, size, dispersion) = near.target, _sizes(near, m)
    alone, vote = np.reciprocal(1.0 + np.bincount(each, odds, count)), 1 / (near.members + 1)
    toward = near.direction + vote[:, None] * (targets.direction[each] - near.direction)
    members = Branches(
        each,
        odds * alone[each],
        near.group,
        toward / np.linalg.norm(toward, axis=1, keepdims=True),
        near.cz + np.where(grouped[each], 1, vote) * (targets.cz[each] - near.cz),
        np.full(len(each), m.centre),
        dispersion * vote,
        (size + near.offset) * (m.depth * HUBBLE) ** 2,
    )
    blind = neighbours.blindness(targets)
    motion = np.sqrt(m.lone**2 + (1 - m.lone**2) * blind), 0 * blind, fine * blind
    lone = Branches(np.arange(count), alone, np.full(count, -1), *targets, *motion)
    return Branches.joined([lone, members])
