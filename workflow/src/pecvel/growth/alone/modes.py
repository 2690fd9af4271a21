"""The patterns of flow that a catalogue can tell from its noise, without its whole covariance.

A randomly pivoted Cholesky factorisation takes the columns of the covariance that belong to a few
objects. It ends when the rest could not move fσ8 by more than a small part of its error.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pecvel.core.checks import Array, Index
from pecvel.core.streams import stream
from pecvel.growth.alone.correlation import RadialCorrelation

MOST_PIVOTS = 4096
_BLOCK = 128
_LOST = 1e-3
"""The share of the information on fσ8 that the pivots, and again the modes, leave out. A fit then
moves by about its square root, in errors."""
_KNOWN = 5e-4
"""An object with under this share of its variance left adds only the table's rounding errors."""


class FlowModes(NamedTuple):
    """Velocities [km/s] for fσ8 = 1 are `patterns` (object, mode) times unit normal amplitudes.

    What they lack of each object's variance is its `rest`, which is taken as independent. They
    are `complete` unless `MOST_PIVOTS` were too few.
    """

    patterns: Array
    rest: Array
    complete: bool

    def only(self, rows: np.ndarray) -> "FlowModes":
        """Those of some of the objects."""
        return FlowModes(self.patterns[rows], self.rest[rows], self.complete)


def _information(strength: Array) -> Array:
    """Twice the Fisher information on ln(power) of modes with this ratio of signal to noise."""
    return (strength / (1 + strength)) ** 2


def _factor(correlation: RadialCorrelation, weight: Array) -> np.ndarray:
    """F, of shape (pivot, object), such that FᵀF is nearly the covariance."""
    count, rng = len(weight), stream(0, "pivots")
    # Rows cost no memory until written.
    factor = np.empty((min(count, MOST_PIVOTS), count), np.float32)
    left, floor = np.full(count, correlation.variance), _KNOWN * correlation.variance
    # Draws go by rank in distance, so that the order of the table's rows does not matter.
    every, rank = np.arange(count), np.argsort(np.argsort(correlation.s))
    done, found = 0, 0.0
    while done < len(factor) and (open_ := np.flatnonzero(left > 2 * floor)).size:
        chance = weight[open_] * left[open_]
        order = np.argsort(rng.exponential(size=count)[rank[open_]] / chance)
        tried: Index = open_[order[: min(_BLOCK, len(factor) - done)]]
        rows = correlation.between(tried, every) - factor[:done, tried].T @ factor[:done]
        # Drawn by their variance, these rows sample the sum of squares of all that is left.
        if chance.sum() * np.mean(rows**2 @ weight / left[tried]) < _LOST * found:
            break
        root, pivots, new, _ = lapack.dpstrf(rows[:, tried], floor, lower=1)
        inverse = np.linalg.inv(np.tril(root[:new, :new]))
        added = factor[done : done + new] = np.float32(inverse) @ rows[pivots[:new] - 1]
        left -= np.sum(added**2, axis=0)
        done, found = done + new, found + _information(added**2 @ weight).sum()
    return factor[:done]


def flow_modes(correlation: RadialCorrelation, weight: Array) -> FlowModes:
    """The modes that matter if each object's `weight` is (fσ8 over its noise in km/s)²."""
    factor, scale = _factor(correlation, weight), np.sqrt(weight).astype(np.float32)
    factor *= scale
    strength, mixing = np.linalg.eigh(factor @ factor.T)
    share = np.cumsum(_information(np.maximum(strength, 0)))
    patterns = factor.T @ mixing[:, share >= _LOST * share[-1]]
    patterns /= scale[:, None]
    rest = correlation.variance - np.einsum("ij,ij->i", patterns, patterns)
    return FlowModes(patterns, np.maximum(rest, 0), len(factor) < MOST_PIVOTS)
