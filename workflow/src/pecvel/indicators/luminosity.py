"""The populations that a survey draws from: luminosities and linewidths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exp1, gamma, gammaincc, ndtr

from pecvel.core.checks import Array, finite, positive
from pecvel.errors import InputError
from pecvel.indicators.lognormal import gaussian

_LN_LUMINOSITY_PER_MAG = 0.4 * np.log(10)
# Five magnitudes above M* the function has fallen by exp(−100).
_BRIGHT_REACH = 5.0


@dataclass(frozen=True)
class Schechter:
    """A Schechter luminosity function, cut at the absolute magnitude `faint_limit`.

    The defaults are the K-band late types of Kochanek et al. (2001), for h = 1.
    """

    alpha: float = -0.87
    m_star: float = -22.98
    faint_limit: float = -16.0

    def __post_init__(self) -> None:
        finite("the Schechter parameters", [self.alpha, self.m_star, self.faint_limit])
        if self.faint_limit <= self.bright_limit:
            raise InputError("faint_limit is so much brighter than m_star that no galaxy is left")

    @property
    def bright_limit(self) -> float:
        """An absolute magnitude that no galaxy exceeds in practice."""
        return self.m_star - _BRIGHT_REACH

    def pdf(self, absolute_mag: ArrayLike) -> Array:
        """Φ(M) [1/mag], normalised to one galaxy, in the shape of its argument."""
        magnitude = finite("absolute magnitude", absolute_mag)
        x = self._luminosity(magnitude)
        density = _LN_LUMINOSITY_PER_MAG * x ** (self.alpha + 1) * np.exp(-x)
        return (magnitude <= self.faint_limit) * density / self._number_brighter(self.faint_limit)

    def fraction_brighter(self, absolute_mag: ArrayLike) -> Array:
        """The fraction of galaxies brighter than each absolute magnitude."""
        magnitude = finite("absolute magnitude", absolute_mag)
        return self._number_brighter(magnitude) / self._number_brighter(self.faint_limit)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` random absolute magnitudes."""
        return look_up(np.log1p(-rng.random(count)), *self._log_cumulative)

    @cached_property
    def _log_cumulative(self) -> tuple[Array, Array]:
        table = np.linspace(self.bright_limit, self.faint_limit, 4096)
        return np.log(self.fraction_brighter(table)), table

    def _luminosity(self, magnitude: ArrayLike) -> Array:
        """L/L*, held at the faint limit beyond it."""
        clipped = np.minimum(magnitude, self.faint_limit)
        return np.exp(_LN_LUMINOSITY_PER_MAG * (self.m_star - clipped))

    def _number_brighter(self, magnitude: ArrayLike) -> Array:
        return np.maximum(_upper_gamma(self.alpha + 1, self._luminosity(magnitude)), 0)


@dataclass(frozen=True)
class GaussianWidths:
    """A normal distribution φ(η) of the linewidth parameter."""

    mean: float = 0.0
    scatter: float = 0.15

    def __post_init__(self) -> None:
        finite("the mean linewidth", self.mean)
        positive("the scatter of linewidths", self.scatter)

    def pdf(self, log_width: ArrayLike) -> Array:
        """φ(η), in the shape of its argument."""
        return gaussian(finite("log_width", log_width) - self.mean, self.scatter)

    def fraction_above(self, log_width: ArrayLike) -> Array:
        """The fraction of galaxies with a larger η."""
        return ndtr((self.mean - finite("log_width", log_width)) / self.scatter)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` random values of η."""
        return rng.normal(self.mean, self.scatter, count)


def _upper_gamma(order: float, x: Array) -> Array:
    """Γ(order, x). SciPy's needs a positive order, which excludes faint-end slopes α ≤ −1."""
    if order > 0:
        return gamma(order) * gammaincc(order, x)
    if order == 0:
        return exp1(x)
    return (_upper_gamma(order + 1, x) - x**order * np.exp(-x)) / order


def look_up(draws: Array, cumulative: Array, values: Array) -> Array:
    """The `values` at which a rising `cumulative` table reaches each of the `draws`."""
    # In order, each draw is found beside the last: several times faster than a search for each.
    order, found = np.argsort(draws), np.empty(len(draws))
    found[order] = np.interp(draws[order], cumulative, values)
    return found
