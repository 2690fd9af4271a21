"""The prior's covariance of readings at pairs of points, from its correlation functions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pecvel.core.checks import Array
from pecvel.core.jit import kernel
from pecvel.core.units import HUBBLE
from pecvel.fields.wiener.prior import Prior

WIDTHS = np.r_[0, np.geomspace(1, 80, 15)]
"""The standard deviations [Mpc/h] of the Gaussians that may smooth a reading."""
_K = np.geomspace(1e-4, 50, 900)
_FARTHEST, _STEPS = 2500.0, 1200
"""The separations [Mpc/h] of the tables, which are even in their square root."""


def level_of(width: Array) -> NDArray[np.int64]:
    """The index of the nearest of `WIDTHS` to each `width` [Mpc/h]."""
    return np.searchsorted((WIDTHS[1:] + WIDTHS[:-1]) / 2, width)


class Readings(NamedTuple):
    """Row i is Σ vector·v + density·δ over the points `start[i]` to `start[i + 1]`.

    Its field is smoothed by `WIDTHS[level[i]]`.
    """

    point: Array
    vector: Array
    density: Array
    start: NDArray[np.int64]
    level: NDArray[np.int64]

    @classmethod
    def radial(cls, direction: Array, r: Array, width: float = 0.0) -> "Readings":
        """The radial velocity at each distance `r` [Mpc/h] along a unit vector."""
        toward, rows = np.ascontiguousarray(direction), np.arange(len(r) + 1)
        return cls(toward * r[:, None], toward, np.zeros(len(r)), rows, level_of(width + 0 * r))


@kernel
def _fill(tables: Array, a: Readings, b: Readings, lower: bool, out: Array) -> None:
    for i in range(len(a.level)):
        for j in range(i + 1 if lower else len(b.level)):
            table, total = tables[a.level[i], b.level[j]], 0.0
            for p in range(a.start[i], a.start[i + 1]):
                for q in range(b.start[j], b.start[j + 1]):
                    square = both = first = second = 0.0
                    for axis in range(3):
                        gap = b.point[q, axis] - a.point[p, axis]
                        square += gap * gap
                        both += a.vector[p, axis] * b.vector[q, axis]
                        first += a.vector[p, axis] * gap
                        second += b.vector[q, axis] * gap
                    place = np.sqrt(np.sqrt(square) / _FARTHEST) * _STEPS
                    if place < _STEPS:
                        infall = first * b.density[q] - a.density[p] * second
                        terms = both, first * second, infall, a.density[p] * b.density[q]
                        n = int(place)
                        for t in range(4):
                            rise = table[n + 1, t] - table[n, t]
                            total += terms[t] * (table[n, t] + (place - n) * rise)
            out[i, j] = total


def _shells(growth_rate: float) -> Array:
    """The four correlation functions of each shell of `_K`, of shape (k, separation, 4).

    They multiply u·u′, (u·r)(u′·r), the velocity along r times δ, and δδ′.
    """
    k, speed = _K[:, None], HUBBLE * growth_rate
    x = np.maximum(k * _FARTHEST * np.linspace(0, 1, _STEPS + 1) ** 2, 0.01)
    j0 = np.sin(x) / x
    j1 = (j0 - np.cos(x)) / x**2
    parts = speed**2 * j1, (speed * k) ** 2 * (j0 - 3 * j1) / x**2, speed * k**2 * j1, k**2 * j0
    # A shell stands for a range of k, whose waves cancel far away. This keeps the sum positive.
    fading = np.exp(-0.5 * (0.5 * np.log(_K[1] / _K[0]) * x) ** 2)
    return np.stack([part * fading for part in parts], axis=-1)


class PriorCovariance:
    """Between `Readings` of the `prior`'s field in infinite space."""

    def __init__(self, prior: Prior) -> None:
        weight = prior.power(_K) * _K * np.log(_K[1] / _K[0]) / (2 * np.pi**2)
        windows = np.exp(-0.5 * np.outer(WIDTHS, _K) ** 2)
        pairs, shells = windows[:, None] * windows * weight, _shells(prior.growth_rate)
        resolved = pairs * prior.levels[0].passed(_K)
        # Denormal numbers would slow the products a hundredfold.
        for part in (pairs, resolved, shells):
            part[np.abs(part) < 1e-30] = 0
        self._resolved, self._whole = (np.tensordot(part, shells, 1) for part in (resolved, pairs))

    def variance(self, level: NDArray[np.int64]) -> Array:
        """Of one component of the velocity [(km/s)²], at each `level` of smoothing."""
        return self._whole[level, level, 0, 0]

    def resolved(self, a: Readings, b: Readings | None = None) -> Array:
        """From the waves of the finest mesh, of shape (a, b); without `b`, its lower triangle."""
        out = np.zeros((len(a.level), len((b or a).level)))
        _fill(self._resolved, a, b or a, b is None, out)
        return out

    def whole(self, a: Readings) -> Array:
        """Among some readings, from all waves."""
        out = np.zeros((len(a.level),) * 2)
        _fill(self._whole, a, a, False, out)
        return out
