"""A catalogue's smooth dependence on distance, fitted to the catalogue itself.

Which fit serves depends on what was measured. Noisy distances must be deconvolved
(`fit_selection`), magnitudes give a selection that is free of the density (`smooth_selection`),
and redshifts can simply be counted (`smooth_counts`).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial
from scipy.interpolate import BSpline
from scipy.optimize import minimize
from scipy.sparse import csr_array

from pecvel.core.checks import Array
from pecvel.errors import InputError, unconverged
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.indicators.prior import DistancePrior

FEWEST_GALAXIES = 200
_KNOT_SPACING = 0.35
"""In ln r: twice a Tully-Fisher error. Finer structure cannot be deconvolved."""
_STEP = 0.01
_COUNTED_STEPS, _DEGREE = 40, 5
_ENOUGH = 30
"""Galaxies from which a step can be counted."""


def knots_between(low: float, high: float) -> Array:
    """The knots of cubic B-splines in ln r that span `low` to `high`."""
    return low + _KNOT_SPACING * np.arange(-3, np.ceil((high - low) / _KNOT_SPACING) + 4)


def log_splines(knots: Array, r: Array) -> csr_array:
    """Each B-spline at each `r` [Mpc/h], of shape (r, spline); constant beyond the knots."""
    return BSpline.design_matrix(_log_within(knots, r), knots, 3, extrapolate=True)


def _log_within(knots: Array, r: Array) -> Array:
    return np.log(np.clip(r, *np.exp(knots[[3, -4]])))


def fit_selection(distance: Array, sigma_ln: Array, known: DistancePrior) -> DistancePrior:
    """`known` times the most likely smooth S(r), given an inverse relation's raw distances.

    `known` holds the rest of P(r), such as a redshift cut. The result includes the density
    averaged over the survey's sky, from which a selection cannot be told apart.
    """
    if len(distance) < FEWEST_GALAXIES:
        raise InputError(
            f"this estimator needs the selection function, and {len(distance)} galaxies are too "
            f"few to infer it (it takes {FEWEST_GALAXIES}); use the hybrid estimator"
        )
    log_d = np.log(distance)
    low, high = (log_d - 4 * sigma_ln).min(), (log_d + 4 * sigma_ln).max()
    knots = knots_between(low, high)
    log_r = np.arange(low, high, _STEP)
    basis = log_splines(knots, np.exp(log_r)).toarray()
    volume = np.exp(log_r) * known(np.exp(log_r))

    # Galaxies that differ by far less than their errors are counted together.
    sigma = np.exp(np.round(np.log(np.maximum(sigma_ln, _STEP)), 1))
    classes, count = np.unique(
        np.round(log_d * 4 / sigma) * sigma / 4 + 1j * sigma, False, False, True
    )
    kernel = np.exp(-0.5 * ((classes.real[:, None] - log_r) / classes.imag[:, None]) ** 2)
    bending = np.diff(np.eye(basis.shape[1]), 2, axis=0)

    def cost(coefficients: Array) -> tuple[float, Array]:
        exponent = basis @ coefficients
        mass = volume * np.exp(exponent - exponent.max())
        mass /= mass.sum()
        likelihood = kernel @ mass + 1e-300
        surplus = mass * (count.sum() - (count / likelihood) @ kernel)
        bend = bending @ coefficients
        return bend @ bend / 2 - count @ np.log(likelihood), surplus @ basis + bend @ bending

    found = minimize(cost, np.zeros(basis.shape[1]), jac=True, method="BFGS")
    # BFGS can report a loss of precision at the very peak, so judge by what is left to gain.
    if not found.jac @ found.hess_inv @ found.jac < 0.1:
        raise unconverged("the selection function")
    best = found.x
    fit = BSpline(knots, best - best.max(), 3)
    return replace(
        known, selection=lambda r: np.exp(fit(_log_within(knots, r))), r_max=np.exp(high)
    )


def continued(
    polynomial: Polynomial, x: Array, ends: Array, slopes: tuple[float, float] = (-np.inf, np.inf)
) -> Array:
    """A `polynomial` at `x`; beyond its two `ends` a straight line, with a slope within `slopes`.

    Outside the range of its data, a fitted polynomial itself would swing wildly.
    """
    inside = np.clip(x, *ends)
    return polynomial(inside) + np.clip(polynomial.deriv()(inside), *slopes) * (x - inside)


def smooth_selection(
    d: Array, mag: Array, mag_limit: float, reach: float | None = None
) -> Callable[[Array], Array]:
    """S(d) by F/T (eq B2), up to a constant, from luminosity distances and magnitudes.

    It is counted to where the galaxies end, or to `reach` as long as enough could be seen there.
    Beyond that range it is a power law that does not rise.
    """
    near, far = np.quantile(d, [max(0.01, _ENOUGH / len(d)), 0.99])
    if reach is not None:
        visible = np.sort(d * np.exp(LN_PER_MAG * (mag_limit - mag)))
        # The brightest few are mostly wrong redshifts or magnitudes.
        far = max(far, min(reach, visible[-max(_ENOUGH, len(d) // 500)]))
    edges = np.geomspace(near, far, _COUNTED_STEPS)
    counted = selection_from_counts(d, mag, mag_limit, edges).selection
    seen = counted > 0
    curve = Polynomial.fit(np.log(edges[seen]), np.log(counted[seen]), _DEGREE)
    return lambda at: np.exp(continued(curve, np.log(at), curve.domain, (-np.inf, 0)))


def smooth_counts(s: Array) -> Callable[[Array], Array]:
    """P(r) up to a constant, as a cubic in ln r through the counts of redshifts `s` [Mpc/h]."""
    number, edges = np.histogram(np.log(np.maximum(s, 1)), 20)
    middle = (edges[1:] + edges[:-1]) / 2
    curve = Polynomial.fit(middle, np.log(number + 0.5) - middle, 3, w=np.sqrt(number + 0.5))
    return lambda r: np.exp(continued(curve, np.log(r), edges[[0, -1]], (-6, 2)))
