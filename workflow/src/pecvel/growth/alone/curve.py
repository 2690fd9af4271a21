"""The likelihood of fσ8, with σ_v and the sizes of the calibration's errors integrated out."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.special import erf, logsumexp

from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.fields.scatter.model import ErrorModel
from pecvel.fields.scatter.zero_points import USUAL_SIZE
from pecvel.growth.alone.likelihood import VelocityLikelihood

FSIGMA8 = np.linspace(0, 2, 2001)
"""The values at which a curve is given. Its prior is flat between the ends."""
_SOFT = 0.08
"""ln L is smooth in the logarithm of fσ8 above this value, and in fσ8 itself below."""
_NODES = _SOFT * np.sinh(np.linspace(0, np.arcsinh(FSIGMA8[-1] / _SOFT), 20))
_STEPS = 25
_FLAWLESS = 0.5
"""The prior chance that a calibration has none of one kind of error. Few data can rule a small one
out, so a prior that was sure of it would take power from every sound catalogue."""
_ONE_SIGMA = erf(0.5**0.5)


class Curve(NamedTuple):
    """ln P(data | fσ8) at each of `FSIGMA8`."""

    log: Array

    @property
    def relative(self) -> Array:
        """The likelihood over its greatest value."""
        return np.exp(self.log - self.log.max())

    @property
    def interval(self) -> tuple[float, float]:
        """The ends of the likeliest values that hold 68% of the probability."""
        order = np.argsort(-self.log)
        total = np.cumsum(self.relative[order])
        inside = FSIGMA8[order[: np.searchsorted(total, _ONE_SIGMA * total[-1]) + 1]]
        half = FSIGMA8[1] / 2
        return float(max(inside.min() - half, 0)), float(inside.max() + half)

    @property
    def fsigma8(self) -> Measured:
        """The peak, and half the width of the `interval`."""
        return Measured(float(FSIGMA8[self.log.argmax()]), float(np.ptp(self.interval)) / 2)

    def quantile(self, share: float) -> float:
        """The fσ8 below which this `share` of the probability lies."""
        below = cumulative_trapezoid(self.relative, initial=0)
        return float(np.interp(share * below[-1], below, FSIGMA8))

    def sigmas_against(self, fsigma8: float) -> float:
        """By how many standard errors the peak is preferred to this value: √(2 Δ ln L)."""
        return float(np.sqrt(2 * (self.log.max() - np.interp(fsigma8, FSIGMA8, self.log))))

    def blurred(self, width: float) -> "Curve":
        """The curve if the model's amplitude has a normal error of this `width` in its log."""
        x = np.linspace(-4, 4, 33)
        each = np.interp(np.outer(FSIGMA8, np.exp(width * x)), FSIGMA8, self.log) - x**2 / 2
        return Curve(logsumexp(each, axis=1) - logsumexp(-(x**2) / 2))


class Unknown(NamedTuple):
    """A parameter: the `nodes` at which ln L is computed, and the `values` that are summed over.

    Each of those has a `log_prior`.
    """

    nodes: Array
    values: Array
    log_prior: Array

    @classmethod
    def given(cls, value: float) -> Self:
        """One that is known."""
        return cls(np.full(1, value), np.full(1, value), np.zeros(1))

    @classmethod
    def size(cls, given: float | None) -> Self:
        """The rms of a calibration error in ln d: none, or with the prior that maps give it."""
        if given is not None:
            return cls.given(given)
        nodes, values = (0.004 * np.sinh(np.linspace(0, 4.4, n)) for n in (7, _STEPS))
        edges = np.r_[0, (values[1:] + values[:-1]) / 2, np.inf]
        chance = (_FLAWLESS - 1) * np.diff(np.exp(-edges / USUAL_SIZE))
        return cls(nodes, values, np.log(chance + _FLAWLESS * (values == 0)))

    @classmethod
    def speed(cls, fitted: Measured) -> Self:
        """σ_v [km/s] within four errors of what the noise model `fitted`, under its prior."""
        reach, usual = min(4 * fitted.error / fitted.value, 1.5), ErrorModel.usual().sigma_v
        nodes, values = (fitted.value * np.exp(np.linspace(-reach, reach, n)) for n in (5, _STEPS))
        log = -((np.log(values / usual.value) * usual.value / usual.error) ** 2) / 2
        return cls(nodes, values, log - logsumexp(log))

    def spread(self, log: Array, axis: int) -> Array:
        """`log` at the nodes along an `axis`, as that at the values plus their `log_prior`."""
        if len(self.nodes) > 1:
            # Both are evenly spaced in a variable in which ln L is smooth.
            nodes, values = (np.linspace(0, 1, len(x)) for x in (self.nodes, self.values))
            log = CubicSpline(nodes, log, axis)(values)
        return np.moveaxis(np.moveaxis(log, axis, -1) + self.log_prior, -1, axis)


def _finely(log: Array) -> Array:
    """From the nodes in fσ8, along the first axis, to all of `FSIGMA8`."""
    return CubicSpline(np.arcsinh(_NODES / _SOFT), log)(np.arcsinh(FSIGMA8 / _SOFT))


class Surface:
    """The posterior of fσ8, σ_v and the `sizes` of the calibration's errors.

    `likelihood` is that for a σ_v, and `widths` gives those of its terms for the sizes' nodes.
    """

    def __init__(
        self,
        likelihood: Callable[[float], VelocityLikelihood],
        widths: Callable[..., list[Array]],
        speed: Unknown,
        *sizes: Unknown,
    ) -> None:
        choices, fits = widths(*(size.nodes for size in sizes)), map(likelihood, speed.nodes)
        log = np.stack([[fit.log(x, *choices) for x in _NODES] for fit in fits], axis=1)
        self._unknown = speed, *sizes
        for axis, each in enumerate(self._unknown, 1):
            log = each.spread(log, axis)
        self._log = log

    def _summed(self, kept: int = 0) -> Array:
        others = set(range(1, self._log.ndim)) - {kept}
        return _finely(logsumexp(self._log, axis=tuple(others)))

    @property
    def curve(self) -> Curve:
        """With all else integrated out."""
        return Curve(self._summed())

    @cached_property
    def others(self) -> list[Measured]:
        """The mean and error of σ_v and of each size. A given one has the error NaN."""
        found = []
        for axis, each in enumerate(self._unknown, 1):
            log = self._summed(axis)
            chance = np.exp(log - log.max()).sum(axis=0)
            mean = np.average(each.values, weights=chance)
            spread = np.sqrt(np.average((each.values - mean) ** 2, weights=chance))
            found.append(Measured(float(mean), float(spread) if len(chance) > 1 else np.nan))
        return found
