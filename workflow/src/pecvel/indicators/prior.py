"""The distribution of true distances along a line of sight, before any is measured."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from pecvel.core.checks import Array, Profile, evaluate_weight, finite, non_negative, single
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError


@dataclass(frozen=True)
class RedshiftCut:
    """A catalogue's limits in cz [km/s], and the rms `sigma_v` [km/s] of cz about H0 r."""

    sigma_v: float
    cz_min: float = -np.inf
    cz_max: float = np.inf

    def __post_init__(self) -> None:
        single("sigma_v", self.sigma_v)
        if not self.cz_min < self.cz_max:
            raise InputError(f"cz_min ({self.cz_min:g}) must be below cz_max ({self.cz_max:g})")

    def __call__(self, r: ArrayLike) -> Array:
        """Probability that a galaxy at true distance `r` [Mpc/h] passes the cut."""
        cz = HUBBLE * finite("true distance", r)
        low, high = (self.cz_min - cz) / self.sigma_v, (self.cz_max - cz) / self.sigma_v
        # Subtract in the lower tail, where the normal integral keeps its digits.
        return np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))


@dataclass(frozen=True)
class DistancePrior:
    """P(r) ∝ r² n(r) S(r) between `r_min` and `r_max` [Mpc/h]; by default a uniform universe.

    An inverse relation takes its S^inv(r) as `selection` (eq 23). A forward relation takes none
    (eq 17). Either needs the `redshift_cut` of a catalogue that has one, because at fixed
    measured distance that cut truncates the true distances.
    """

    density: Profile | None = None
    selection: Profile | None = None
    redshift_cut: RedshiftCut | None = None
    r_min: float = 0.0
    r_max: float = np.inf

    def __post_init__(self) -> None:
        if not 0 <= self.r_min < self.r_max:
            raise InputError(f"need 0 <= r_min < r_max, not {self.r_min:g} and {self.r_max:g}")

    def __call__(self, r: ArrayLike) -> Array:
        """P(r), not normalised, in the shape of `r` [Mpc/h]."""
        distance = non_negative("true distance", r)
        # The caller's functions need not be defined outside the limits.
        inside = np.clip(distance, self.r_min, self.r_max)
        return (
            (inside == distance)
            * inside**2
            * evaluate_weight("density n(r)", self.density, inside)
            * evaluate_weight("selection S(r)", self.selection, inside)
            * evaluate_weight("redshift cut", self.redshift_cut, inside)
        )

    def tabulate(self, nodes: int) -> tuple[Array, Array]:
        """Evenly spaced r [Mpc/h] between the limits, and the normalised P(r) [h/Mpc] there."""
        if np.isinf(self.r_max):
            raise InputError("the prior needs a finite r_max to be normalised or sampled")
        # Just off the origin, where moduli and so most selection functions are undefined.
        r = np.linspace(max(self.r_min, 1e-6 * self.r_max), self.r_max, nodes)
        weight = self(r)
        if not weight.any():
            raise InputError("the prior has no support: r² n(r) S(r) is zero everywhere")
        return r, weight / np.trapezoid(weight, r)


UNIFORM = DistancePrior()
