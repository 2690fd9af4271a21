"""K-band magnitudes: from a galaxy's rank to its absolute one, and from that to what is seen."""

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import cosmological_cz
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance
from pecvel.indicators.luminosity import Schechter

BRIGHTENING = 2.9
"""By how much the K correction (2.1) and evolution (0.8) brighten a galaxy [mag per unit z]."""


def apparent_mag(absolute_mag: ArrayLike, luminosity_distance: ArrayLike, cz: ArrayLike) -> Array:
    """The K magnitude of M − 5 log h at a luminosity distance [Mpc/h] and redshift [km/s]."""
    modulus = modulus_from_distance(luminosity_distance)
    return np.add(absolute_mag, modulus) - BRIGHTENING * np.divide(cz, LIGHT)


def dimming(r: Array, omega_m: float) -> Array:
    """m − M [mag] of a galaxy at rest at the comoving distance `r` [Mpc/h]."""
    cz = cosmological_cz(r, omega_m)
    return apparent_mag(0, r * (1 + cz / LIGHT), cz)


class Abundances:
    """A Schechter function as a table of magnitudes, down to `faintest`, and their abundances.

    An abundance is the number density of the galaxies that are brighter [(h/Mpc)³].
    """

    def __init__(self, phi_star: float, m_star: float, alpha: float, faintest: float) -> None:
        shape = Schechter(alpha, m_star, faintest)
        total = phi_star * 2 * LN_PER_MAG / np.e / shape.pdf(m_star)
        self._magnitude = np.linspace(shape.bright_limit, faintest, 1024)
        self._ln_abundance = np.log(total * shape.fraction_brighter(self._magnitude))

    def of(self, magnitude: ArrayLike) -> Array:
        """The abundance of each absolute magnitude."""
        return np.exp(np.interp(np.asarray(magnitude), self._magnitude, self._ln_abundance))

    def magnitude(self, abundance: Array) -> Array:
        """The inverse of `of`."""
        return np.interp(np.log(abundance), self._ln_abundance, self._magnitude)
