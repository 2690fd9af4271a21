"""A tabulated power spectrum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import xarray as xr


def top_hat(x: ArrayLike) -> NDArray[np.float64]:
    """The transform of a uniform sphere, at `x` = k × radius."""
    x = np.maximum(x, 1e-3, dtype=np.float64)
    return 3 * (np.sin(x) - x * np.cos(x)) / x**3


@dataclass(frozen=True)
class Spectrum:
    """P [(Mpc/h)³] at increasing wavenumbers k [h/Mpc]."""

    k: NDArray[np.float64]
    power: NDArray[np.float64]

    @classmethod
    def of(cls, linear_power: "xr.Dataset", name: str = "power") -> Self:
        """The variable `name` of the linear-power stage's result."""
        return cls(linear_power["k"].values, linear_power[name].values)

    def __call__(self, k: ArrayLike) -> NDArray[np.float64]:
        """P(k), linear in the logarithms; a power law beyond either end, and 0 at k = 0."""
        k = np.asarray(k, dtype=np.float64)
        ln_k, ln_power = np.log(self.k), np.log(self.power)
        wanted = np.log(np.where(k > 0, k, self.k[0]))
        low, high = (np.diff(ln_power) / np.diff(ln_k))[[0, -1]]
        beyond = low * np.minimum(wanted - ln_k[0], 0) + high * np.maximum(wanted - ln_k[-1], 0)
        return np.where(k > 0, np.exp(np.interp(wanted, ln_k, ln_power) + beyond), 0.0)

    def _integrate(self, weight: NDArray[np.float64], k: NDArray[np.float64]) -> float:
        return float(np.trapezoid(weight * k**3 * self(k), np.log(k)) / (2 * np.pi**2))

    def sigma(self, radius: float) -> float:
        """The rms density contrast in spheres of `radius` [Mpc/h]."""
        x = np.geomspace(1e-3, 200, 4096)
        return self._integrate(top_hat(x) ** 2, x / radius) ** 0.5

    def displacement_variance(self) -> float:
        """The variance of one component of the linear displacement [(Mpc/h)²]."""
        k = np.geomspace(self.k[0], self.k[-1], 4096)
        return self._integrate(1 / (3 * k**2), k)
