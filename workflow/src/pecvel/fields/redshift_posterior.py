"""P(r|s) in a three-dimensional flow: where along its line of sight each object may truly be."""

from collections.abc import Callable

import numpy as np

from pecvel.core.checks import Array

MARGIN = 15.0
"""How far from its redshift coordinate an object may lie [Mpc/h]."""
_NODES = 21
_NEAREST = 0.1
"""[Mpc/h]"""
_EMPTIEST = 0.1
"""The lowest density over the mean. A linear map can go negative in voids."""


def relative_density(contrast: Array) -> Array:
    """n over its mean, from the galaxies' density `contrast` in a linear map."""
    return np.maximum(1 + contrast, _EMPTIEST)


def dispersion(density: Array) -> Array:
    """The random motion [km/s] of groups and lone galaxies, where n over its mean is `density`.

    It is calibrated on mock galaxies, so that P(r|s) under a redshift survey's flow and density
    gives their velocities with a slope of 1, on large scales and on small.
    """
    return 200 * np.maximum(density, 1) ** 0.3


class RedshiftPosterior:
    """`nodes` at distances `r` (object, node) within `margin` [Mpc/h] of each redshift's `s`."""

    def __init__(
        self, direction: Array, s: Array, margin: Array | float = MARGIN, nodes: int = _NODES
    ) -> None:
        self.direction, self.s = direction, s[:, None]
        self._finest = np.reshape(1.5 * margin / nodes, (-1, 1))
        offsets = np.multiply.outer(margin, np.linspace(-1, 1, nodes))
        self.r = np.maximum(np.maximum(self.s, _NEAREST) + offsets, _NEAREST)

    def read(self, function: Callable[[Array], Array]) -> Array:
        """A `function` of points (n, 3) [Mpc/h], at each node."""
        points = self.direction[:, None] * self.r[..., None]
        return function(points.reshape(-1, 3)).reshape(self.r.shape)

    def weights(self, counts: Array, shift: Array, width: Array) -> Array:
        """Eq 44: `counts` × exp[−(s − r − `shift`)²/2 `width`²], summing to 1 over each object.

        `counts` is r² n(r) S(r) at each node, and `shift` [Mpc/h] the flow's displacement there.
        `width` [Mpc/h] is the displacement by random motions, of each object or at each node.
        """
        # Nodes cannot sample a narrower kernel.
        width = np.maximum(width.reshape(len(self.r), -1), self._finest)
        chi2 = ((self.s - self.r - shift) / width) ** 2
        weight = counts / width * np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2)
        return weight / weight.sum(axis=1, keepdims=True)
