"""Velocity correlations in linear theory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pecvel.core.units import HUBBLE
from pecvel.cosmology.power import Spectrum, top_hat

Array = NDArray[np.float64]

_K = np.geomspace(1e-4, 10, 4096)


def _rms(power: Spectrum, growth_rate: float, window: Array) -> Array:
    variance = np.trapezoid(window**2 * power(_K), _K) / (6 * np.pi**2)
    return HUBBLE * growth_rate * np.sqrt(variance)


def bulk_flow_rms(power: Spectrum, growth_rate: float, radii: ArrayLike) -> Array:
    """The rms [km/s] of one component of the mean velocity in spheres of `radii` [Mpc/h]."""
    return _rms(power, growth_rate, top_hat(np.multiply.outer(radii, _K)))


def monopole_rms(power: Spectrum, growth_rate: float, radii: ArrayLike) -> Array:
    """The rms [km/s] of the mean radial velocity on spheres of `radii` [Mpc/h]."""
    x = np.multiply.outer(radii, _K)
    return _rms(power, growth_rate, top_hat(x) * x / np.sqrt(3))


def smoothed_velocity_rms(power: Spectrum, growth_rate: float, smoothing: float) -> float:
    """The rms [km/s] of one component under a Gaussian of standard deviation `smoothing`."""
    return float(_rms(power, growth_rate, np.exp(-0.5 * (_K * smoothing) ** 2)))
