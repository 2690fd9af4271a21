"""Linear theory: the spectrum, the growth rate and Ωm, and the velocities that they imply."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.cosmology.power import Spectrum, top_hat

if TYPE_CHECKING:
    import xarray as xr

_K = np.geomspace(1e-4, 10, 4096)


@dataclass(frozen=True)
class LinearTheory:
    """The matter `power` today, the `growth_rate` f, and the matter density `omega_m`."""

    power: Spectrum
    growth_rate: float
    omega_m: float

    @classmethod
    def of(cls, linear_power: "xr.Dataset") -> Self:
        """That of the linear-power stage's result."""
        rate, omega_m = linear_power["growth_rate"], linear_power.attrs["omega_m"]
        return cls(Spectrum.of(linear_power), float(rate), float(omega_m))

    @property
    def fsigma8(self) -> float:
        """f times the linear σ8."""
        return self.growth_rate * self.power.sigma(8)

    def _rms(self, window: Array) -> Array:
        variance = np.trapezoid(window**2 * self.power(_K), _K) / (6 * np.pi**2)
        return HUBBLE * self.growth_rate * np.sqrt(variance)

    def bulk_flow_rms(self, radii: ArrayLike) -> Array:
        """The rms [km/s] of one component of the mean velocity in spheres of `radii` [Mpc/h]."""
        return self._rms(top_hat(np.multiply.outer(radii, _K)))

    def monopole_rms(self, radii: ArrayLike) -> Array:
        """The rms [km/s] of the mean radial velocity on spheres of `radii` [Mpc/h]."""
        x = np.multiply.outer(radii, _K)
        return self._rms(top_hat(x) * x / np.sqrt(3))

    def smoothed_velocity_rms(self, smoothing: float) -> float:
        """The rms [km/s] of one component under a Gaussian of standard deviation `smoothing`."""
        return float(self._rms(np.exp(-0.5 * (_K * smoothing) ** 2)))
