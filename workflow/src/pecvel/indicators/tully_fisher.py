"""The forward and inverse Tully-Fisher relations, and how they disagree (sections 2 and 3).

`log_width` is the paper's η. Magnitudes and widths broadcast against each other.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, finite, non_zero, positive, single
from pecvel.indicators.lognormal import LN_PER_MAG, distance_from_modulus
from pecvel.indicators.luminosity import GaussianWidths, Schechter
from pecvel.indicators.quadrature import Conditional, Integrand, linear_cells


@dataclass(frozen=True)
class _Line:
    slope: float
    intercept: float
    scatter: float

    def __post_init__(self) -> None:
        non_zero("the Tully-Fisher slope", self.slope)
        finite("the Tully-Fisher intercept", self.intercept)
        single("the Tully-Fisher scatter", self.scatter)


class ForwardTullyFisher(_Line):
    """M = slope·η + intercept, with Gaussian `scatter` [mag] in M: a, b and σ_M of eqs 3-4."""

    @property
    def sigma_ln(self) -> float:
        """Scatter in ln d (below eq 16)."""
        return LN_PER_MAG * self.scatter

    def absolute_mag(self, log_width: ArrayLike) -> Array:
        """Mean absolute magnitude at each η (eq 4)."""
        return self.slope * finite("log_width", log_width) + self.intercept

    def modulus(self, mag: ArrayLike, log_width: ArrayLike) -> Array:
        """Estimated distance modulus [mag] (eq 10)."""
        return finite("mag", mag) - self.absolute_mag(log_width)

    def distance(self, mag: ArrayLike, log_width: ArrayLike) -> Array:
        """Raw distance d [Mpc/h] (eq 10)."""
        return distance_from_modulus(self.modulus(mag, log_width))


class InverseTullyFisher(_Line):
    """η = slope·M + intercept, with Gaussian `scatter` in η: γ, η0 and σ_η of eqs 5-6."""

    @property
    def sigma_ln(self) -> float:
        """Scatter in ln d, (ln 10/5) σ_η/|γ|; the paper prints the factor inverted (eq 20)."""
        return LN_PER_MAG * self.scatter / abs(self.slope)

    def log_width(self, absolute_mag: ArrayLike) -> Array:
        """Mean η at each absolute magnitude (eq 6)."""
        return self.slope * finite("absolute magnitude", absolute_mag) + self.intercept

    def modulus(self, mag: ArrayLike, log_width: ArrayLike) -> Array:
        """Estimated distance modulus [mag] (eq 18)."""
        return finite("mag", mag) + (self.intercept - finite("log_width", log_width)) / self.slope

    def distance(self, mag: ArrayLike, log_width: ArrayLike) -> Array:
        """Raw distance d [Mpc/h] (eq 18)."""
        return distance_from_modulus(self.modulus(mag, log_width))


def modulus_difference(
    forward: ForwardTullyFisher, inverse: InverseTullyFisher, log_width: ArrayLike
) -> Array:
    """Forward minus inverse modulus [mag] at each η, a line of slope 1/γ − a (eq 24)."""
    return forward.modulus(0.0, log_width) - inverse.modulus(0.0, log_width)


def consistent_inverse(forward: ForwardTullyFisher, widths: GaussianWidths) -> InverseTullyFisher:
    """The inverse relation that holds together with `forward`, which needs Gaussian widths (eq 8).

    The product of the two slopes is the squared correlation of M and η, so γ ≠ 1/a.
    """
    magnitude_variance = (forward.slope * widths.scatter) ** 2 + forward.scatter**2
    slope = forward.slope * widths.scatter**2 / magnitude_variance
    intercept = widths.mean - slope * float(forward.absolute_mag(widths.mean))
    scatter = widths.scatter * forward.scatter / magnitude_variance**0.5
    return InverseTullyFisher(slope, intercept, scatter)


def magnitude_given_width(
    log_width: ArrayLike, inverse: InverseTullyFisher, luminosity: Schechter
) -> Conditional:
    """P(M|η) [mag] when the inverse relation is exactly Gaussian (eq 8).

    Under a Schechter function its mean is curved in η and its variance changes, so no forward
    relation of the form of eq 7 holds as well (section 2.1).
    """
    step = inverse.scatter / abs(inverse.slope) / 32
    integrand = Integrand(
        linear_cells(luminosity.bright_limit, luminosity.faint_limit, step),
        weight=luminosity.pdf,
        coordinate=inverse.log_width,
        describe=lambda eta: f"the magnitudes at log_width = {eta:.3g}",
    )
    eta = finite("log_width", log_width)
    return Conditional(integrand, eta, np.full(eta.shape, inverse.scatter))


def width_given_magnitude(
    absolute_mag: ArrayLike,
    forward: ForwardTullyFisher,
    width_pdf: Profile,
    width_range: tuple[float, float],
) -> Conditional:
    """P(η|M) when the forward relation is exactly Gaussian, for any φ(η) in a range (eq 9)."""
    positive("the length of width_range", width_range[1] - width_range[0])
    integrand = Integrand(
        linear_cells(*width_range, forward.scatter / abs(forward.slope) / 32),
        weight=width_pdf,
        coordinate=forward.absolute_mag,
        describe=lambda magnitude: f"the linewidths at M = {magnitude:.3g}",
    )
    magnitude = finite("absolute magnitude", absolute_mag)
    return Conditional(integrand, magnitude, np.full(magnitude.shape, forward.scatter))
