"""The scatter of measured velocities about a prediction: distance errors and σ_v."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from pecvel.fields.placements import Assumptions
from pecvel.indicators.checks import Array
from pecvel.inference.widths import Measured

_USUAL = Assumptions().sigma_v


class Noise(NamedTuple):
    """`sigma_v` [km/s], the factor on the stated distance errors, and external `flow` [km/s]."""

    sigma_v: Measured
    error_scale: float
    flow: Array


def fit_noise(values: Array, terms: Array, distance_variance: Array, response: Array) -> Noise:
    """The most likely noise of `values` [Mpc/h] about the best sum of the columns of `terms`.

    The first three terms are the external flow. `response` is κ [Mpc/h per km/s]. A weak prior
    holds both parts of the variance near the usual where the data cannot tell them apart.
    """
    parts = np.array([distance_variance, (response * _USUAL) ** 2])
    sigma = np.sqrt(parts.sum(axis=0))
    best = np.linalg.lstsq(terms / sigma[:, None], values / sigma)[0]
    residual = values - terms @ best

    def cost(logarithm: Array) -> tuple[float, Array]:
        shares = np.exp(logarithm)[:, None] * parts
        variance = shares.sum(axis=0)
        chi2 = residual**2 / variance
        value = np.sum(chi2 + np.log(variance)) + logarithm @ logarithm
        return value / 2, shares @ ((1 - chi2) / variance) / 2 + logarithm

    scale = np.exp(minimize(cost, np.zeros(2), jac=True, bounds=[(-8, 8)] * 2).x)
    shares = scale[:, None] * parts / (scale @ parts)
    log_error = np.sqrt(np.linalg.inv(shares @ shares.T / 2 + np.eye(2))[1, 1])
    sigma_v = _USUAL * np.sqrt(scale[1])
    return Noise(Measured(sigma_v, sigma_v * log_error / 2), float(np.sqrt(scale[0])), best[:3])
