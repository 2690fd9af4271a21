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
