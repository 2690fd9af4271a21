"""Velocity correlations in linear theory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pecvel.cosmology.power import Spectrum, top_hat
from pecvel.units import HUBBLE


def bulk_flow_rms(power: Spectrum, growth_rate: float, radii: ArrayLike) -> NDArray[np.float64]:
    """The rms [km/s] of one component of the mean velocity in spheres of `radii` [Mpc/h]."""
    k = np.geomspace(1e-4, 10, 4096)
    variance = np.trapezoid(top_hat(np.multiply.outer(radii, k)) ** 2 * power(k), k) / (
        6 * np.pi**2
    )
    return HUBBLE * growth_rate * np.sqrt(variance)
