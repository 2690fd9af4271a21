"""Where a posterior sample r̂ lands, for galaxies at one true distance (Appendix D).

These integrate eq D1 with the normalised P(r̂|d), for an inverse relation. Eq D4 drops that
normalisation, which depends on d; this doubles the shift, to the 6σ² of eq D7 from 3σ².
"""

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, positive
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.lognormal import distance_and_scatter, gaussian
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.quadrature import Conditional

# ln(d/r)/σ and its probability under eq D2.
_DEVIATES = np.linspace(-6, 6, 97)
_WEIGHTS = gaussian(_DEVIATES, 1.0) * (_DEVIATES[1] - _DEVIATES[0])


def resampled_pdf(
    r_hat: ArrayLike, r: ArrayLike, sigma_ln: ArrayLike, prior: DistancePrior = UNIFORM
) -> Array:
    """P(r̂|r) [h/Mpc], with `r_hat` and `r` [Mpc/h] broadcast together (eq D1)."""
    sampled = positive("sampled distance", r_hat)[..., None]
    return _posteriors(r, sigma_ln, prior).pdf(sampled) @ _WEIGHTS


def resampled_expectation(
    function: Profile, r: ArrayLike, sigma_ln: ArrayLike, prior: DistancePrior = UNIFORM
) -> Array:
    """⟨function(r̂)|r⟩ in the shape of `r` (eqs D1, D7).

    r and r̂ are exchangeable, so this is also ⟨function(r)|r̂⟩.
    """
    return _posteriors(r, sigma_ln, prior).expectation(function) @ _WEIGHTS


def resampled_as_printed(
    r: ArrayLike, sigma_ln: ArrayLike, prior: DistancePrior = UNIFORM
) -> Conditional:
    """The distribution of r̂ [Mpc/h] that eq D6 claims, for comparison with the right one."""
    return true_given_observed(r, np.sqrt(2) * positive("sigma_ln", sigma_ln), prior)


def _posteriors(r: ArrayLike, sigma_ln: ArrayLike, prior: DistancePrior) -> Conditional:
    """P(r̂|d) at the distances that each galaxy may be measured at, along a new last axis."""
    distance, sigma = (array[..., None] for array in distance_and_scatter(r, sigma_ln))
    return true_given_observed(distance * np.exp(sigma * _DEVIATES), sigma, prior)
