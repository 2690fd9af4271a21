"""P(r|d), P(d|r) and the distribution of measured distances, for any lognormal indicator.

`d` is always the raw distance, without the lognormal correction.
"""

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, Surface, evaluate_weight, positive
from pecvel.errors import InputError
from pecvel.indicators.lognormal import distance_and_scatter
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.quadrature import REACH, Conditional, Integrand, MidpointCells, linear_cells

#: The widest cell in ln r: structure in n(r) is resolved down to about 0.2% of its distance.
LN_STEP = 0.002
_MAX_SCATTER = 2.0


def logarithmic_cells(
    distance: Array, sigma_ln: Array, prior: DistancePrior, step: float = LN_STEP
) -> MidpointCells:
    """Cells [Mpc/h], even in ln r, that cover and resolve every kernel where the prior allows."""
    if not distance.size:
        raise InputError("no distances were given")
    if sigma_ln.max() > _MAX_SCATTER:
        raise InputError(f"sigma_ln is {sigma_ln.max():g}, but is a fraction, such as 0.2 for 20%")
    reach = np.exp(REACH * sigma_ln)
    low = max((distance / reach).min(), prior.r_min)
    high = min((distance * reach).max(), prior.r_max)
    cells = linear_cells(np.log(low), np.log(high), min(step, sigma_ln.min() / 8))
    return MidpointCells(np.exp(cells.edges), np.exp(cells.midpoints))


def true_given_observed(
    d: ArrayLike,
    sigma_ln: ArrayLike,
    prior: DistancePrior = UNIFORM,
    joint_selection: Surface | None = None,
) -> Conditional:
    """P(r|d) [Mpc/h] for each raw distance (eqs 17, 23, 60, A4-A6).

    Its mean is r̄ and its sample r̂. `joint_selection(r, d)` is for a selection that depends on
    both distances (eq 21, or the plane of eq A5); one of r alone belongs in the prior.
    """
    distance, sigma = distance_and_scatter(d, sigma_ln)
    integrand = Integrand(
        logarithmic_cells(distance, sigma, prior),
        weight=prior,
        coordinate=_log_distance,
        describe=lambda ln_d: f"the posterior at d = {np.exp(ln_d):.3g} Mpc/h",
        coupling=(lambda r, ln_d: joint_selection(r, np.exp(ln_d))) if joint_selection else None,
    )
    return Conditional(integrand, np.log(distance), sigma)


def observed_given_true(
    r: ArrayLike,
    sigma_ln: ArrayLike,
    forward_selection: Profile | None = None,
    joint_selection: Surface | None = None,
) -> Conditional:
    """P(d|r) [Mpc/h] for each true distance: eq 22, or eq 16 given S^frw(d).

    Its moments are eqs 25-27. `joint_selection(r, d)` is as in `true_given_observed`.
    """
    distance, sigma = distance_and_scatter(r, sigma_ln)
    integrand = Integrand(
        logarithmic_cells(distance, sigma, UNIFORM),
        weight=lambda d: evaluate_weight("forward selection S(d)", forward_selection, d) / d,
        coordinate=_log_distance,
        describe=lambda ln_r: f"the measured distances at r = {np.exp(ln_r):.3g} Mpc/h",
        coupling=(lambda d, ln_r: joint_selection(np.exp(ln_r), d)) if joint_selection else None,
    )
    return Conditional(integrand, np.log(distance), sigma)


def observed_counts(
    d: ArrayLike,
    sigma_ln: ArrayLike,
    prior: DistancePrior = UNIFORM,
    forward_selection: Profile | None = None,
) -> Array:
    """f(d) = dN/dd in the units of the prior, in the shape of `d`: eq 14 or 20 integrated over r.

    Both carry the Jacobian 1/d, which the paper prints only in eq 14.
    """
    distance = positive("distance", d)
    selection = evaluate_weight("forward selection S(d)", forward_selection, distance)
    return np.exp(true_given_observed(d, sigma_ln, prior).log_evidence()) * selection / distance


def _log_distance(distance: Array) -> Array:
    return np.log(positive("distance", distance))
