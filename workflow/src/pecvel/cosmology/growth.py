"""Expansion and growth of structure in flat ΛCDM, without radiation."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from pecvel.core.units import HUBBLE

_EARLIEST = 1e-4


@dataclass(frozen=True)
class Epoch:
    """Growth at one time. A particle is displaced by D ψ1 + E ψ2, with E ≈ −3D²/7."""

    a: float
    """Scale factor."""
    first: float
    """D, which is 1 today."""
    second: float
    """E."""
    second_slope: float
    """dE/dD."""
    rate: float
    """f = dln D/dln a."""
    velocity_unit: float
    """The peculiar velocity [km/s] of dx/dD = 1 Mpc/h, which is a H f D."""


class Growth:
    """First- and second-order growth for a matter density `omega_m`, up to a = 1."""

    def __init__(self, omega_m: float) -> None:
        self._omega_m = omega_m
        a = _EARLIEST
        matter_era = [a, a, -3 / 7 * a**2, -6 / 7 * a**2]
        self._solution = solve_ivp(
            self._derivatives,
            (np.log(a), 0.0),
            matter_era,
            method="DOP853",
            dense_output=True,
            rtol=1e-10,
            atol=1e-20,
        ).sol
        self._today = self._solution(0.0)[0]

    def hubble(self, a: float) -> float:
        """H(a) [km/s per Mpc/h]."""
        return HUBBLE * (self._omega_m / a**3 + 1 - self._omega_m) ** 0.5

    def _derivatives(self, ln_a: float, state: list[float]) -> list[float]:
        a = np.exp(ln_a)
        source = 1.5 * self._omega_m / a**3 * (HUBBLE / self.hubble(a)) ** 2
        drag = 2 - source
        d, d_rate, e, e_rate = state
        return [d_rate, source * d - drag * d_rate, e_rate, source * (e - d**2) - drag * e_rate]

    def at(self, a: float) -> Epoch:
        """The epoch of scale factor `a`."""
        if not _EARLIEST <= a <= 1:
            raise ValueError(f"the scale factor must lie in [{_EARLIEST}, 1], not {a}")
        scale = self._today ** np.array([1, 1, 2, 2])
        d, d_rate, e, e_rate = map(float, self._solution(np.log(a)) / scale)
        return Epoch(a, d, e, e_rate / d_rate, d_rate / d, a * self.hubble(a) * d_rate)

    def when(self, first: float) -> Epoch:
        """The epoch at which the linear growth factor is `first`."""
        return self.at(brentq(lambda a: self.at(a).first - first, _EARLIEST, 1, xtol=1e-14))
