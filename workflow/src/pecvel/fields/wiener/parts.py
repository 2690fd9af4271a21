"""The parts of a catalogue that have different depths, and so need their own selection functions.

Compilations join surveys of different skies. One selection for all would put r̄ too
far in the shallow parts and too near in the deep ones, which passes for a flow.
"""

import numpy as np
from numpy.typing import NDArray

from pecvel.core.checks import Array, Index
from pecvel.cosmology.frames import even_directions

MOST_PARTS = 16
_SMALLEST = 300
_EXPLAINED = 0.035
"""The share of the variance of ln d that a cut must explain. Clustering seldom explains as much."""
_AXES, _THRESHOLDS = 24, 32


def _best_cut(depth: Array, features: Array) -> tuple[float, NDArray[np.bool_]]:
    """The fall in the summed squares of `depth` by the best cut on a feature, and one side."""
    best, side, offset = 0.0, np.zeros(len(depth), bool), depth - depth.mean()
    for feature in features:
        level = (feature - feature.min()) / max(np.ptp(feature), 1e-9)
        bins = (level * _THRESHOLDS).astype(int)
        below, total = (np.cumsum(np.bincount(bins, weights)) for weights in (None, offset))
        allowed = np.minimum(below, len(depth) - below) >= _SMALLEST
        gain = allowed * total**2 * len(depth) / np.maximum(below * (len(depth) - below), 1)
        if gain.max() > best:
            best, side = float(gain.max()), bins <= gain.argmax()
    return best, side


def parts_of_equal_depth(direction: Array, distance: Array) -> list[Index]:
    """The rows of each part of the sky, by a regression tree of ln d.

    Only its direction decides where a galaxy goes, so no part is selected on distance. Quoted
    errors would not do, as they often depend on the measured distance.
    """
    features = even_directions(2 * _AXES)[:_AXES] @ direction.T
    depth, pending, parts = np.log(distance), [np.arange(len(distance))], list[Index]()
    while pending:
        rows = pending.pop(0)
        gain, side = _best_cut(depth[rows], features[:, rows])
        if (
            gain > _EXPLAINED * len(rows) * depth[rows].var()
            and len(pending + parts) + 1 < MOST_PARTS
        ):
            pending += [rows[side], rows[~side]]
        else:
            parts.append(rows)
    return parts
