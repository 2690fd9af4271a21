"""A counted selection function, smoothed so that its slope can be used."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial

from pecvel.core.checks import Array
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.lognormal import LN_PER_MAG

_STEPS, _DEGREE = 40, 5
_ENOUGH = 30
"""Galaxies from which a step can be counted."""


@dataclass(frozen=True)
class SmoothSelection:
    """ln S as a polynomial in ln d, continued as a power law beyond the range that was counted."""

    log_selection: Polynomial

    def __call__(self, d: Array) -> Array:
        log_d = np.log(d)
        inside = np.clip(log_d, *self.log_selection.domain)
        slope = np.minimum(self.log_selection.deriv()(inside), 0)
        return np.exp(self.log_selection(inside) + slope * (log_d - inside))


def smooth_selection(
    d: Array, mag: Array, mag_limit: float, reach: float | None = None
) -> SmoothSelection:
    """S(d) by F/T (eq B2), up to a constant, from luminosity distances and magnitudes.

    It is counted to where the galaxies end, or to `reach` as long as enough could be seen there.
    """
    near, far = np.quantile(d, [max(0.01, _ENOUGH / len(d)), 0.99])
    if reach is not None:
        visible = np.sort(d * np.exp(LN_PER_MAG * (mag_limit - mag)))
        # The brightest few are mostly wrong redshifts or magnitudes.
        far = max(far, min(reach, visible[-max(_ENOUGH, len(d) // 500)]))
    edges = np.geomspace(near, far, _STEPS)
    counted = selection_from_counts(d, mag, mag_limit, edges).selection
    seen = counted > 0
    return SmoothSelection(Polynomial.fit(np.log(edges[seen]), np.log(counted[seen]), _DEGREE))
