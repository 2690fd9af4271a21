"""Redshifts and comoving distances in flat ΛCDM."""

from functools import cache

import numpy as np
from astropy.cosmology import FlatLambdaCDM
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import CubicSpline

from pecvel.core.units import HUBBLE, LIGHT
from pecvel.errors import InputError

Array = NDArray[np.float64]

HIGHEST_REDSHIFT = 3.0


@cache
def _tables(omega_m: float) -> tuple[CubicSpline, CubicSpline]:
    # It starts below zero because nearby galaxies can approach us.
    z = np.linspace(-0.1, HIGHEST_REDSHIFT, 311)
    r = FlatLambdaCDM(HUBBLE, omega_m).comoving_distance(z).value
    return CubicSpline(LIGHT * z, r), CubicSpline(r, LIGHT * z)


def _within(table: CubicSpline, values: ArrayLike) -> Array:
    result = table(values, extrapolate=False)
    if np.isnan(result).any():
        raise InputError(f"redshifts must lie between −0.1 and {HIGHEST_REDSHIFT:g}")
    return result


def comoving_distance(cz: ArrayLike, omega_m: float) -> Array:
    """The comoving distance [Mpc/h] of a redshift `cz` [km/s]; negative if that is."""
    return _within(_tables(omega_m)[0], cz)


def cosmological_cz(r: ArrayLike, omega_m: float) -> Array:
    """The inverse of `comoving_distance` [km/s]."""
    return _within(_tables(omega_m)[1], r)


def velocity_response(cz: ArrayLike, omega_m: float) -> Array:
    """κ [Mpc/h per km/s] in s − d = κ v, for a galaxy at redshift `cz` [km/s].

    κ = (1 + z)/H(z) − s/c. The first term moves the redshift, and the second is the Doppler
    dimming of d, the luminosity distance over 1 + z. At low redshift κ is 1/H0.
    """
    slope = _tables(omega_m)[0](cz, 1)
    return (1 + np.divide(cz, LIGHT)) * slope - comoving_distance(cz, omega_m) / LIGHT
