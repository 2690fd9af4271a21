"""The Fundamental Plane as a distance indicator, forward and inverse (Appendix A).

ρ is log10 of the effective radius [kpc/h], t (`log_radius`) that of the angular radius [mrad],
i (`log_brightness`) that of the surface brightness and s (`log_dispersion`) that of the velocity
dispersion. So ρ = t + log10 r: every μ of Appendix A is log10 of a distance, not five times it.
Each form gives a raw distance and a σ_ln for `true_given_observed`, like Tully-Fisher.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from pecvel.core.checks import Array, finite, non_zero, positive, single
from pecvel.errors import InputError
from pecvel.indicators.lognormal import modulus_from_distance


@dataclass(frozen=True)
class FundamentalPlane:
    """ρ̂ = a·i + b·s + c, with `scatter` [dex] in log10 d: the forward form (eqs A1, A3)."""

    a: float
    b: float
    c: float
    scatter: float

    def __post_init__(self) -> None:
        finite("the plane's coefficients", [self.a, self.b, self.c])
        single("the plane's scatter", self.scatter)

    @property
    def sigma_ln(self) -> float:
        """Scatter in ln d (eqs A4-A6)."""
        return float(np.log(10) * self.scatter)

    def distance(
        self, log_radius: ArrayLike, log_brightness: ArrayLike, log_dispersion: ArrayLike
    ) -> Array:
        """Raw distance d [Mpc/h], in the arguments' common shape (below eq A3)."""
        i, s = finite("log_brightness", log_brightness), finite("log_dispersion", log_dispersion)
        return 10 ** (self.a * i + self.b * s + self.c - finite("log_radius", log_radius))


def brightness_plane(a: float, b: float, c: float, scatter: float) -> FundamentalPlane:
    """The inverse form î = a·ρ + b·s + c with `scatter` in i, solved for ρ (eq A5).

    These a and b are not those of eq A1. The width in log10 d is Δ/|a|, not the printed Δ. The
    magnitude depends on the scattered i, so a magnitude limit selects on both r and d.
    """
    non_zero("the coefficient of ρ", a)
    return FundamentalPlane(1 / a, -b / a, -c / a, scatter / abs(a))


def dispersion_plane(a: float, b: float, c: float, scatter: float) -> FundamentalPlane:
    """The inverse form ŝ = (ρ − a·i − c)/b with `scatter` in s, solved for ρ (eq A6).

    It is the twin of inverse Tully-Fisher: a magnitude limit selects on r alone.
    """
    non_zero("the coefficient of s", b)
    return FundamentalPlane(a, b, c, abs(b) * scatter)


def apparent_mag(log_radius: ArrayLike, log_brightness: ArrayLike, zero_point: float) -> Array:
    """m = zero_point − 5t − 2.5i, in the arguments' common shape (eq A2)."""
    t, i = finite("log_radius", log_radius), finite("log_brightness", log_brightness)
    return zero_point - 5 * t - 2.5 * i


#: The forms of the plane, in the order of the variable (ρ, i, s) that each predicts.
FORMS = ("forward", "brightness", "dispersion")


@dataclass(frozen=True, eq=False)
class PlanePopulation:
    """Galaxies normally distributed in (ρ, i, s), for which all three forms hold exactly.

    `mean` has shape (3,) and `covariance` (3, 3); `zero_point` is that of `apparent_mag`.
    """

    mean: Array
    covariance: Array
    zero_point: float

    def __post_init__(self) -> None:
        mean, covariance = finite("mean", self.mean), finite("covariance", self.covariance)
        if mean.shape != (3,) or covariance.shape != (3, 3):
            raise InputError("the mean and covariance of (ρ, i, s) need shapes (3,) and (3, 3)")
        if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance)[0] <= 0:
            raise InputError("the covariance of (ρ, i, s) must be symmetric and positive definite")

    def plane(self, form: str) -> FundamentalPlane:
        """The regression of ρ ("forward"), i ("brightness") or s ("dispersion") on the others."""
        if form not in FORMS:
            raise InputError(f"unknown form {form!r}; choose from {', '.join(FORMS)}")
        # A row of the precision matrix is the normal of that variable's regression plane.
        predicted = FORMS.index(form)
        row = np.linalg.inv(self.covariance)[predicted]
        normal = row / non_zero("the dependence of this form on ρ", row[0])
        scatter = np.sqrt(row[predicted]) / abs(row[0])
        return FundamentalPlane(-normal[1], -normal[2], float(normal @ self.mean), scatter)

    def selection(self, form: str, mag_limit: float) -> Callable[[ArrayLike, ArrayLike], Array]:
        """The function S(r, d) of one form under a magnitude limit (below eqs A5 and A6).

        It depends on d alone for "forward", on r alone for "dispersion", and else on both.
        """
        plane = self.plane(form)
        # log10(d/r) and the absolute magnitude are both linear in (ρ, i, s).
        error, magnitude = np.array([-1, plane.a, plane.b]), np.array([-5, -2.5, 0])
        slope = magnitude @ self.covariance @ error / plane.scatter**2
        scatter = np.sqrt(magnitude @ self.covariance @ magnitude - (slope * plane.scatter) ** 2)
        mean = self.zero_point + magnitude @ self.mean - modulus_from_distance(1.0)

        def selection(r: ArrayLike, d: ArrayLike) -> Array:
            ratio = positive("distance", d) / positive("true distance", r)
            expected = mean + modulus_from_distance(r) + slope * np.log10(ratio)
            return ndtr((mag_limit - expected) / scatter)

        return selection

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Random (ρ, i, s), of shape (3, count)."""
        return rng.multivariate_normal(self.mean, self.covariance, count, method="cholesky").T
