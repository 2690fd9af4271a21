"""A selection function from the data alone, by counting (Appendix B)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, finite, increasing, matched, non_negative, positive
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG


@dataclass(frozen=True)
class CountedSelection:
    """A selection function at `distance` [Mpc/h], 1 at the first, with its standard error."""

    distance: Array
    selection: Array
    error: Array

    def __call__(self, d: ArrayLike) -> Array:
        """S in the shape of `d`: log-linear between the entries, and 1 nearer than the first."""
        distance = non_negative("distance", d)
        if np.any(distance > self.distance[-1]):
            raise InputError(
                f"the selection was counted only out to {self.distance[-1]:g} Mpc/h, "
                f"but is needed at {distance.max():g}"
            )
        seen = self.selection > 0
        log_selection = np.log(self.selection[seen])
        return np.exp(np.interp(distance, self.distance[seen], log_selection, right=-np.inf))


def selection_from_counts(
    d: ArrayLike, mag: ArrayLike, mag_limit: ArrayLike, edges: ArrayLike
) -> CountedSelection:
    """S^frw at `edges` [Mpc/h] from a magnitude-limited sample, for any n(r) (eq B2).

    T counts galaxies nearer than an edge that would still be seen at it, and F those of them
    that would be lost by the next, so F is positive, unlike the printed one. Each step multiplies
    S by 1 − F/T, which is exact for any step size. With redshift distances for `d`, this gives
    the selection function of a redshift survey.
    """
    grid = increasing("edges", edges)
    distance, headroom = matched(
        distance=positive("distance", d),
        mag=non_negative("mag_limit − mag", finite("mag_limit", mag_limit) - finite("mag", mag)),
    )
    first = np.searchsorted(grid, distance.ravel(), side="right")
    beyond = np.searchsorted(grid, (distance * np.exp(LN_PER_MAG * headroom)).ravel(), side="right")
    # A galaxy counts in T at the edges first <= k < beyond, and in F at the last of them.
    counted = first < beyond
    joining, leaving = (np.bincount(k[counted], minlength=grid.size + 1) for k in (first, beyond))
    total, lost = np.cumsum(joining - leaving)[: grid.size - 1], leaving[1 : grid.size]
    if not total.all():
        raise InputError(
            f"no galaxy nearer than {grid[np.argmin(total)]:g} Mpc/h would be visible there, so "
            "the selection cannot be counted; narrow the range of the edges"
        )
    selection = np.cumprod(np.append(1.0, 1 - lost / total))
    # Greenwood's formula for a product of binomial fractions.
    log_variance = np.cumsum(np.append(0.0, lost / (total * np.maximum(total - lost, 1))))
    return CountedSelection(grid, selection, selection * np.sqrt(log_variance))
