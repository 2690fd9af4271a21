"""The covariance of line-of-sight velocities in linear theory (Gorski 1988), a part at a time."""

import numpy as np
from scipy.interpolate import CubicSpline

from pecvel.core.checks import Array, Index
from pecvel.core.jit import kernel
from pecvel.core.units import HUBBLE
from pecvel.cosmology.power import Spectrum, top_hat

_STEP = 0.05
"""Of the table of separations, in damping lengths. It is then interpolated to 10⁻⁴."""
_NODES = 200
_SHORTEST = 4.0
"""Wavenumber times the damping length, beyond which 10⁻⁷ of the power is left."""


@kernel
def _pairs(s: Array, direction: Array, some: Index, others: Index, table: Array, step: float):  # type: ignore[no-untyped-def]
    out = np.empty((len(some), len(others)), np.float32)
    for row, i in enumerate(some):
        x, y, z = direction[i]
        for place, j in enumerate(others):
            cosine = x * direction[j, 0] + y * direction[j, 1] + z * direction[j, 2]
            # Their separation, projected on each line of sight.
            first, second = s[j] * cosine - s[i], s[j] - s[i] * cosine
            at = np.sqrt(max(s[j] * second - s[i] * first, 0.0)) / step
            node = int(at)
            across = table[node, 0] + (at - node) * (table[node + 1, 0] - table[node, 0])
            excess = table[node, 1] + (at - node) * (table[node + 1, 1] - table[node, 1])
            out[row, place] = across * cosine + excess * first * second
    return out


class RadialCorrelation:
    """That of objects at `s` ≥ 0 [Mpc/h] along each `direction`, for fσ8 = 1 [(km/s)²].

    The flow has the shape of the matter `power`, and is smoothed by a Gaussian whose standard
    deviation is `damping` [Mpc/h].
    """

    def __init__(self, power: Spectrum, damping: float, s: Array, direction: Array) -> None:
        self.s, self._direction = np.array(s, float), np.ascontiguousarray(direction, float)
        self._step = _STEP * damping
        reach = 2 * self.s.max() + damping
        spacing = min(5e-4, 2 / reach)
        k = np.arange(spacing / 2, _SHORTEST / damping, spacing)
        weight = power(k) * np.exp(-((k * damping) ** 2)) * spacing
        weight *= (HUBBLE / power.sigma(8)) ** 2 / (2 * np.pi**2)
        r = damping * np.sinh(np.linspace(0.01, np.arcsinh(reach / damping), _NODES))
        across = top_hat(x := np.outer(r, k)) / 3
        # Ψ⊥, and (Ψ∥ − Ψ⊥)/r².
        nodes = np.c_[across @ weight, (np.sin(x) / x - 3 * across) @ weight / r**2]
        self._table = CubicSpline(r, nodes)(np.arange(0, reach, self._step))
        self.variance = float(self._table[0, 0])

    def between(self, some: Index, others: Index) -> Array:
        """The covariance of `some` objects with `others`, of shape (some, others), in float32."""
        return _pairs(self.s, self._direction, some, others, self._table, self._step)
