"""K-band magnitudes: from a galaxy's rank to its absolute one, and from that to what is seen."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import cosmological_cz
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance
from pecvel.indicators.luminosity import Schechter
from pecvel.mocks.galaxies.settings import GalaxySettings

BRIGHTENING = 2.9
"""By how much the K correction (2.1) and evolution (0.8) brighten a galaxy [mag per unit z]."""
_TAIL, _BEND = 1.75, 0.2
"""How far above M* the bright tail begins, and over what range it does so [mag]."""


def apparent_mag(absolute_mag: ArrayLike, luminosity_distance: ArrayLike, cz: ArrayLike) -> Array:
    """The K magnitude of M − 5 log h at a luminosity distance [Mpc/h] and redshift [km/s]."""
    modulus = modulus_from_distance(luminosity_distance)
    return np.add(absolute_mag, modulus) - BRIGHTENING * np.divide(cz, LIGHT)


def dimming(r: Array, omega_m: float) -> Array:
    """m − M [mag] of a galaxy at rest at the comoving distance `r` [Mpc/h]."""
    cz = cosmological_cz(r, omega_m)
    return apparent_mag(0, r * (1 + cz / LIGHT), cz)


class Abundances:
    """The luminosity function, as a table of magnitudes and their abundances.

    An abundance is the number density of the galaxies that are brighter [(h/Mpc)³].
    """

    def __init__(self, settings: GalaxySettings) -> None:
        m_star = settings.m_star
        shape = Schechter(settings.alpha, m_star, settings.faint_limit)
        total = settings.phi_star * 2 * LN_PER_MAG / np.e / shape.pdf(m_star)
        plain = np.linspace(shape.bright_limit, shape.faint_limit, 1024)
        self._ln_abundance = np.log(total * shape.fraction_brighter(plain))
        beyond = _BEND * np.logaddexp(0, (m_star - _TAIL - plain) / _BEND)
        self._magnitude = plain - settings.bright_tail * beyond

    def of(self, magnitude: ArrayLike) -> Array:
        """The abundance of each absolute magnitude, which stops growing at the faint limit."""
        return np.exp(np.interp(np.asarray(magnitude), self._magnitude, self._ln_abundance))

    def magnitude(self, abundance: Array) -> Array:
        """The inverse of `of`."""
        return np.interp(np.log(abundance), self._ln_abundance, self._magnitude)


class RankScatter:
    """Random factors on abundances, whose logarithm has a triangular distribution of this `rms`.

    Their inverse has a mean of 1, so they shuffle the galaxies and keep the luminosity function.
    None is below `least`, so a survey need not look at galaxies that it could never see.
    """

    def __init__(self, rms: float) -> None:
        self._width = np.sqrt(6) * rms
        self.least = exprel(-self._width) ** 2

    def factor(self, first: Array, second: Array) -> Array:
        """One for each pair of uniform deviates."""
        return self.least * np.exp(self._width * (first + second))
