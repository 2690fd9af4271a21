"""Things on the sky with redshifts, and which of them are near one another."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pecvel.core.checks import Array, Index
from pecvel.core.units import HUBBLE

NEAREST = 5.0
"""[Mpc/h]. A lower redshift says nothing of the distance, so angles are taken as if from here."""


class Reach(NamedTuple):
    """An ellipsoid with half-axes `across` [Mpc/h] on the sky and `along` [km/s] in redshift."""

    across: float
    along: float


_MEMBER, _LARGEST = Reach(0.9, 650.0), 4.5
"""Holds the members of a group, if scaled by the cube root of their number up to the largest."""
_USUAL = 0.75
"""The quantile of a catalogue's errors that is taken as that of one galaxy."""


def galaxies_worth(error: Array) -> Array:
    """How many galaxies of a catalogue each of its distances is worth, by its `error`.

    A table of groups seldom counts their members, and only a small error then shows a group.
    """
    return (np.quantile(error, _USUAL) / error) ** 2


class Places(NamedTuple):
    """Galactic unit vectors, and redshifts cz [km/s]."""

    direction: Array
    cz: Array

    def only(self, rows: np.ndarray | slice) -> "Places":
        """Some of them."""
        return Places(self.direction[rows], self.cz[rows])

    @property
    def lever(self) -> Array:
        """The length [Mpc/h] of a radian on the sky at each."""
        return np.hypot(self.cz / HUBBLE, NEAREST)

    def points(self, reach: Reach) -> Array:
        """Points in four dimensions, among which `reach` is a ball of radius across/`lever`."""
        depth = np.arcsinh(self.cz / (HUBBLE * NEAREST)) * HUBBLE * reach.across / reach.along
        return np.column_stack([self.direction, depth])

    def pairs(self, others: "Places", reach: Reach, scale: Array | float = 1.0) -> Index:
        """Of shape (2, pair): each of these, and each of `others` within `scale` times `reach`."""
        tree = KDTree(others.points(reach), balanced_tree=False)
        found = tree.query_ball_point(self.points(reach), scale * reach.across / self.lever)
        own = np.repeat(np.arange(len(found)), list(map(len, found)))
        return np.array([own, np.fromiter(chain.from_iterable(found), np.intp)])

    def members(self, others: "Places", count: Array, slack: float = 1.0) -> Index:
        """As `pairs`, for the `others` that may be in each of these groups of `count` galaxies.

        Redshifts may differ by `slack` times the usual.
        """
        groups, reach = np.flatnonzero(count >= 2), Reach(_MEMBER.across, slack * _MEMBER.along)
        size = np.minimum(np.cbrt(count[groups]), _LARGEST)
        group, member = self.only(groups).pairs(others, reach, size)
        # Near the observer, so large a ball would hold all redshifts.
        within = abs(self.cz[groups[group]] - others.cz[member]) < size[group] * reach.along
        return np.array([groups[group], member])[:, within]

    def nearest(self, others: "Places", reach: Reach, least: float = 0.0) -> Index:
        """As `pairs`, but with only the nearest, and with angles as if from `least` [Mpc/h] on."""
        tree = KDTree(others.points(reach), balanced_tree=False)
        gap, other = tree.query(self.points(reach))
        own = np.flatnonzero(gap * np.maximum(self.lever, least) < reach.across)
        return np.array([own, other[own]])

    def linked(self, reach: Reach) -> Index:
        """For each, the first of those to which steps within `reach` join it."""
        pairs = self.pairs(self, reach)
        graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(self.cz),) * 2)
        label = connected_components(graph, directed=False)[1]
        return np.unique(label, return_index=True)[1][label]
