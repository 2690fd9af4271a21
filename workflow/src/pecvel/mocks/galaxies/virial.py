"""The size, velocity dispersion and profile of a halo, from its mass alone."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import lambertw

from pecvel.core.checks import Array
from pecvel.core.units import CRITICAL_DENSITY

_GRAVITY = 4.30092e-9
"""G [Mpc (km/s)² per M☉]."""
_OVERDENSITY = 200


def mean_density(omega_m: float) -> float:
    """The density of matter [M☉/h per (Mpc/h)³]."""
    return omega_m * CRITICAL_DENSITY


def virial_radius(mass: ArrayLike, omega_m: float) -> Array:
    """The radius [Mpc/h] in which a `mass` [M☉/h] has 200 times the mean density."""
    return np.cbrt(np.divide(mass, 4 * np.pi / 3 * _OVERDENSITY * mean_density(omega_m)))


def virial_dispersion(mass: ArrayLike, omega_m: float) -> Array:
    """√(GM/2R) [km/s]: the dispersion along one axis of an isothermal sphere."""
    return np.sqrt(_GRAVITY * np.divide(mass, 2 * virial_radius(mass, omega_m)))


def nfw_radius(share: Array, concentration: float) -> Array:
    """The radius that holds a `share` of an NFW profile, in units of the profile's edge."""
    enclosed = share * (np.log1p(concentration) - concentration / (1 + concentration))
    # The floor keeps rounding off the branch point of W, at −1/e.
    branch = lambertw(-np.exp(-1 - np.maximum(enclosed, 1e-12))).real
    return (-1 / branch - 1) / concentration
