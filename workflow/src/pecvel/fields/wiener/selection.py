"""The radial distribution P(r) of a survey, inferred from its measured distances alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import BSpline
from scipy.optimize import minimize

from pecvel.errors import InputError
from pecvel.indicators.checks import Array
from pecvel.indicators.prior import DistancePrior

FEWEST_GALAXIES = 200
_KNOT_SPACING = 0.35
"""In ln r: twice a Tully-Fisher error. Finer structure cannot be deconvolved."""
_STEP = 0.01


@dataclass(frozen=True)
class FittedSelection:
    """S(r) = exp(Σ coefficients × cubic B-splines in ln r), held constant beyond the knots."""

    knots: Array
    coefficients: Array

    def term(self, index: int, r: Array) -> Array:
        """One B-spline at `r` [Mpc/h]: the response of ln S to its coefficient."""
        return self._spline(np.eye(len(self.coefficients))[index], r)

    def __call__(self, r: Array) -> Array:
        return np.exp(self._spline(self.coefficients, r))

    def _spline(self, coefficients: Array, r: Array) -> Array:
        log_r = np.log(np.clip(r, *np.exp(self.knots[[3, -4]])))
        return BSpline(self.knots, coefficients, 3)(log_r)


def fit_selection(distance: Array, sigma_ln: Array, known: DistancePrior) -> FittedSelection:
    """The most likely smooth S(r) of an inverse relation, given raw distances [Mpc/h].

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
    knots = low + _KNOT_SPACING * np.arange(-3, np.ceil((high - low) / _KNOT_SPACING) + 4)
    log_r = np.arange(low, high, _STEP)
    basis = BSpline.design_matrix(log_r, knots, 3).toarray()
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

    best = minimize(cost, np.zeros(basis.shape[1]), jac=True, method="BFGS").x
    return FittedSelection(knots, best - best.max())


def with_selection(known: DistancePrior, selection: FittedSelection) -> DistancePrior:
    """`known` times a fitted selection, out to the last knot."""
    return replace(known, selection=selection, r_max=float(np.exp(selection.knots[-4])))
