"""Groups of galaxies in redshift space: friends of friends, with links that follow the density."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pecvel.catalogs.schema import column, directions, variable
from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.cosmology.distances import comoving_distance
from pecvel.indicators.lognormal import LN_PER_MAG

_NEAREST = 5.0
"""[Mpc/h]. A lower redshift says nothing of the distance, so angles are taken as if from here."""
_NEIGHBOURS = 32
"""The galaxies on the sky that show the depth there, which they reach to about 0.07 mag."""
_STEP, _BLUR = 0.05, 0.25
"""In ln s: the bins of the mean density, and a smoothing that erases single structures."""
_SHELL = 0.15
"""In ln s: the shells in which friends are sought, each with a tree of its own."""
_ROUNDS = 3
_LARGEST_SCALE = 5.0
"""Of the linking lengths. It gives about the size of the richest clusters."""
_DEEPEST = 4500.0
"""[km/s]. A galaxy so far from its group's mean was reached by a chain, and is no member."""


class Links(NamedTuple):
    """Friends are within `across` [Mpc/h] on the sky and `along` [km/s] in redshift.

    That holds for single galaxies, where they are 5 Mpc/h apart on average. Both lengths grow as
    the mean spacing to the power `growth`, and as a group's members to the power `richness`.
    The defaults are fitted to the halos of mock surveys; see docs/groups.md.
    """

    across: float = 0.35
    along: float = 515.0
    growth: float = 0.87
    richness: float = 0.4

    def scale(self, spacing: Array, members: ArrayLike = 1) -> Array:
        """The factor on both lengths at a mean `spacing` [Mpc/h]."""
        single = np.clip(spacing / 5, 0.5, 2) ** self.growth
        return np.minimum(single * np.power(members, self.richness), _LARGEST_SCALE)


def _sky(direction: Array, mag: Array | None) -> tuple[Array, Array]:
    """Each galaxy's share of the sky [sr], and the factor in distance that its limit is worth."""
    count = min(_NEIGHBOURS, len(direction) - 1)
    chord, near = KDTree(direction).query(direction, count + 1)
    area = np.pi * chord[:, -1] ** 2 / count
    if mag is None:
        return area, np.ones(len(area))
    # The third faintest, since a few strays lie past any limit.
    limit = np.sort(mag[near], axis=1)[:, -min(3, count)]
    return area, np.exp(LN_PER_MAG * np.clip(np.median(limit) - limit, -5, 5))


def mean_spacing(direction: Array, s: Array, mag: Array | None = None) -> Array:
    """n̄^(−1/3) [Mpc/h] at each galaxy, for the survey's mean density n̄ at its `s` and depth.

    A brighter magnitude limit acts as a greater distance, so one profile serves all the sky.
    """
    area, dimming = _sky(direction, mag)
    step, shift = (np.rint(np.log(x) / _STEP).astype(int) for x in (s, dimming))
    index = step - step.min() + shift - shift.min()
    shells = _STEP * np.exp(3 * _STEP * np.arange(step.min(), step.max() + 1))
    volume = np.convolve(shells, np.bincount(shift - shift.min(), area))
    number = np.bincount(index, minlength=len(volume)).astype(float)
    # Weighting by the volume itself would take the density from the far side of the kernel.
    weight = np.exp(-3 * _STEP * np.arange(len(volume)))
    volume, number = (
        gaussian_filter1d(x * weight, _BLUR / _STEP, mode="constant") for x in (volume, number)
    )
    return np.cbrt(volume[index] / number[index])


def _friends(direction: Array, s: Array, angle: Array, depth: Array) -> Iterator[NDArray[np.intp]]:
    """Pairs of rows whose second is within the first's `angle` [radians] and `depth` in `s`."""
    order = np.argsort(s)
    ordered, shell = s[order], np.floor(np.log(np.maximum(s / _NEAREST, 1)) / _SHELL)
    for own in (np.flatnonzero(shell == each) for each in np.unique(shell)):
        reach = depth[own].max()
        rows = order[slice(*np.searchsorted(ordered, [s[own].min() - reach, s[own].max() + reach]))]
        stretch = np.min(depth[own] / angle[own])
        around = KDTree(np.column_stack([stretch * direction[rows], s[rows]]))
        # The few rich groups look far, and the many single galaxies need not.
        tier = np.floor(np.log2(depth[own]))
        for alike in (own[tier == each] for each in np.unique(tier)):
            tree = KDTree(np.column_stack([stretch * direction[alike], s[alike]]))
            near = tree.sparse_distance_matrix(around, depth[alike].max(), np.inf, "ndarray")
            i, j = pairs = np.stack([alike[near["i"]], rows[near["j"]]])
            chord = np.linalg.norm(direction[i] - direction[j], axis=1)
            yield pairs[:, (chord < angle[i]) & (abs(s[i] - s[j]) < depth[i])]


def _means(label: NDArray[np.integer], values: Array) -> Array:
    return np.bincount(label, values) / np.bincount(label)


def _joined(
    label: NDArray[np.integer], direction: Array, s: Array, spacing: Array, links: Links
) -> NDArray[np.integer]:
    """The labels after one round of friends of friends among the centres of the groups so far."""
    centre = np.column_stack([_means(label, axis) for axis in direction.T])
    s, scale = _means(label, s), links.scale(_means(label, spacing), np.bincount(label))
    angle, depth = scale * links.across / np.maximum(s, _NEAREST), scale * links.along / HUBBLE
    centre /= np.linalg.norm(centre, axis=1, keepdims=True)
    pairs = np.concatenate(list(_friends(centre, s, angle, depth)), axis=1)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(s), len(s)))
    return connected_components(graph, directed=False)[1][label]


def find_groups(
    survey: xr.Dataset, omega_m: float, links: Links | None = None
) -> NDArray[np.int64]:
    """Each galaxy's group, numbered from 1, or 0 if it is alone.

    The survey needs positions and `cz_cmb`. With `mag`, its depth may vary over the sky.
    """
    direction, s = directions(survey), comoving_distance(column(survey, "cz_cmb"), omega_m)
    if len(s) < 2:
        return np.zeros(len(s), np.int64)
    mag = column(survey, "mag") if "mag" in survey else None
    spacing = mean_spacing(direction, np.maximum(s, _NEAREST), mag)
    label: NDArray[np.integer] = np.arange(len(s))
    # Links that suit pairs break a cluster into pieces, which the later rounds put together.
    for _ in range(_ROUNDS):
        label = _joined(label, direction, s, spacing, links or Links())
    member = HUBBLE * abs(s - _means(label, s)[label]) < _DEEPEST
    several = np.bincount(label, member) > 1
    return (np.cumsum(several) * several)[label] * member


def with_groups(survey: xr.Dataset, omega_m: float) -> xr.Dataset:
    """The survey with `group`: its own if it states groups, and else those of `find_groups`."""
    if "group" in survey or "group_cz_cmb" in survey:
        return survey
    return survey.assign(group=variable("group", find_groups(survey, omega_m)))


def group_sizes(cz: Array, group: NDArray[np.integer]) -> tuple[NDArray[np.intp], Array]:
    """The richness and the dispersion of `cz` [km/s] of each group above 0, in order of id.

    The dispersion is the standard deviation, which is 0 for a group of one.
    """
    cz, index = cz[group > 0], np.unique(group[group > 0], return_inverse=True)[1]
    richness = np.bincount(index)
    offset = cz - (np.bincount(index, cz) / richness)[index]
    return richness, np.sqrt(np.bincount(index, offset**2) / np.maximum(richness - 1, 1))
