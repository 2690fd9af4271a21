"""Distance moduli, the lognormal kernel, and distances that are unbiased at fixed r."""

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, evaluate_weight, finite, matched, positive

#: Change of ln(distance) per magnitude.
LN_PER_MAG = float(np.log(10) / 5)
_MODULUS_AT_1_MPC = 25.0


def modulus_from_distance(distance: ArrayLike) -> Array:
    """Distance modulus [mag] of a distance [Mpc/h], at low redshift (eq 1)."""
    return np.log(positive("distance", distance)) / LN_PER_MAG + _MODULUS_AT_1_MPC


def distance_from_modulus(modulus: ArrayLike) -> Array:
    """Distance [Mpc/h] of a distance modulus [mag], at low redshift (eq 1)."""
    return np.exp((finite("distance modulus", modulus) - _MODULUS_AT_1_MPC) * LN_PER_MAG)


def sigma_ln_from_magnitudes(sigma_mu: ArrayLike) -> Array:
    """Scatter in ln d for a scatter in distance modulus [mag] (below eq 16)."""
    return LN_PER_MAG * positive("scatter in magnitudes", sigma_mu)


def distance_and_scatter(distance: ArrayLike, sigma_ln: ArrayLike) -> tuple[Array, ...]:
    """Both as positive arrays of one shape, so that the scatter may be shared or per object."""
    return matched(distance=positive("distance", distance), sigma_ln=positive("sigma_ln", sigma_ln))


def gaussian(offset: ArrayLike, width: ArrayLike) -> Array:
    """The normal density at `offset` from its mean, in inverse units of `width`."""
    return np.exp(-0.5 * np.divide(offset, width) ** 2) / np.multiply(np.sqrt(2 * np.pi), width)


def log_gaussian_kernel(r: ArrayLike, d: ArrayLike, sigma_ln: ArrayLike) -> Array:
    """G(r/d), a normalised density in ln d or in ln r; the arguments broadcast (eq 2)."""
    distance, sigma = distance_and_scatter(d, sigma_ln)
    return gaussian(np.log(positive("true distance", r) / distance), sigma)


def corrected_distance(
    d: ArrayLike, sigma_ln: ArrayLike, forward_selection: Profile | None = None
) -> Array:
    """d_c [Mpc/h], whose mean at fixed true distance is r, in the shape of the raw `d`.

    For an inverse relation it is d exp(−σ²/2) (eqs 26-27). A forward relation also needs its
    S^frw(d), and gains the factor S(d exp(−σ²))/S(d): the correction that section 5 calls for
    without defining it. That is exact wherever S > 0 over the range of the scatter.
    """
    distance, sigma = distance_and_scatter(d, sigma_ln)
    corrected = distance * np.exp(-(sigma**2) / 2)
    if forward_selection is None:
        return corrected
    name = "forward selection S(d)"
    here = positive(name, evaluate_weight(name, forward_selection, distance))
    nearer = evaluate_weight(name, forward_selection, distance * np.exp(-(sigma**2)))
    return corrected * nearer / here


def raw_distance(d_c: ArrayLike, sigma_ln: ArrayLike) -> Array:
    """The raw d [Mpc/h] behind a distance that has had only the lognormal correction (eq 27)."""
    distance, sigma = distance_and_scatter(d_c, sigma_ln)
    return distance * np.exp(sigma**2 / 2)
