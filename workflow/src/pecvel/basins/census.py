"""One list of attractors from those of many realisations, which never agree exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pecvel.basins.streamlines import Watershed
from pecvel.core.checks import Array, Index

LEAVES, RARE = 0, -1
"""The fates of a streamline, besides the number of a listed attractor."""
MOST_LISTED = 120
_RAREST = 0.1
"""The share of the realisations that an attractor must be in to be listed."""


class Census(NamedTuple):
    """Attractors in order of their mean volume, which are numbered from 1. Lengths are in cells.

    `position` (realisation, attractor, 3) and `volume` (realisation, attractor) are NaN where one
    is absent. `fate` (realisation, x, y, z) is that of the streamline from each node.
    """

    position: Array
    volume: Array
    fate: NDArray[np.int8]


def _gathered(ends: Array, weight: Index, owner: Index, match: float, least: float) -> Index:
    """The number of each end's group, or `RARE` if under `least` owners have an end in it.

    The sphere of radius `match` that holds the most `weight` is taken first, and so on.
    """
    tree, group = KDTree(ends), np.full(len(ends), RARE)
    near = tree.sparse_distance_matrix(tree, match, output_type="coo_matrix")
    near.data[:] = 1
    near, free, totals = near.tocsr(), weight.astype(float), list[float]()
    while free.any():
        members = near[np.argmax((near @ free) * (free > 0))].indices
        centre = np.average(ends[members], 0, free[members])
        members = np.flatnonzero((np.linalg.norm(ends - centre, axis=1) <= match) & (free > 0))
        if len(np.unique(owner[members])) >= least:
            group[members] = len(totals)
            totals.append(free[members].sum())
        free[members] = 0
    number = 1 + np.argsort(np.argsort(-np.array(totals)))
    return np.append(np.where(number > MOST_LISTED, RARE, number), RARE)[group]


def census(sheds: Sequence[Watershed], match: float) -> Census:
    """Of the `sheds` of some realisations. Ends within `match` cells of a centre are one.

    Where a realisation has several of them there, their basins are joined.
    """
    ends = np.concatenate([shed.ends for shed in sheds])
    sizes = np.concatenate([shed.sizes() for shed in sheds])
    owner = np.repeat(np.arange(len(sheds)), [len(shed.ends) for shed in sheds])
    number = _gathered(ends, sizes, owner, match, _RAREST * len(sheds))
    listed = number != RARE
    sums = np.zeros((len(sheds), number.max(initial=0), 4))
    moments = np.c_[sizes[:, None] * ends, sizes]
    np.add.at(sums, (owner[listed], number[listed] - 1), moments[listed])
    volume = np.where(sums[..., 3] > 0, sums[..., 3], np.nan)
    fates = [
        np.append(number[owner == index], LEAVES).astype(np.int8)[shed.end_of]
        for index, shed in enumerate(sheds)
    ]
    return Census(sums[..., :3] / volume[..., None], volume, np.stack(fates))
