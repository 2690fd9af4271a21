"""The radial distribution P(r) of a survey, inferred from its measured distances alone."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import minimize
from scipy.sparse import csr_array

from pecvel.core.checks import Array
from pecvel.errors import InputError, unconverged
from pecvel.indicators.prior import DistancePrior

FEWEST_GALAXIES = 200
_KNOT_SPACING = 0.35
"""In ln r: twice a Tully-Fisher error. Finer structure cannot be deconvolved."""
_STEP = 0.01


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
