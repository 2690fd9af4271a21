"""A distance relation, fitted together with the flow."""

from typing import NamedTuple

import numpy as np

from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Data, Posterior
from pecvel.indicators.checks import Array
from pecvel.inference.calibration.regression import Regression
from pecvel.inference.covariance import inverse_covariance
from pecvel.inference.likelihood import jacobian, maximise
from pecvel.inference.widths import Measured

CELL = 8.0
"""[Mpc/h]. Flows on smaller scales count as independent motions."""
_OUTFLOW = 100.0
"""The prior width [km/s] of each term of a smooth outflow."""
_SPEED_PRIOR = 0.5
"""In the logarithm of the rms velocity, for samples too distant to measure it."""


class Calibration(NamedTuple):
    """A relation's `coefficients` and `noise`, each with its covariance.

    `noise` is the intrinsic scatter, and the rms line-of-sight velocity [km/s].
    """

    coefficients: Array
    covariance: Array
    noise: Array
    noise_covariance: Array

    @property
    def scatter(self) -> Measured:
        """In the variable that scatters."""
        return Measured(self.noise[0], np.sqrt(self.noise_covariance[0, 0]))

    @property
    def speed(self) -> Measured:
        """[km/s]"""
        return Measured(self.noise[1], np.sqrt(self.noise_covariance[1, 1]))


def fit_independent(regression: Regression, usual_speed: float) -> Calibration:
    """Maximum likelihood, taking velocities as independent with an rms near `usual_speed` [km/s].

    A smooth outflow is fitted too, or a magnitude limit would turn it into scatter.
    """
    x = regression.data.speed if regression.forward else regression.absolute
    design = regression.relation.design(x, regression.data.others)
    start = np.linalg.lstsq(design, regression.y)[0]
    spread = max(float(np.std(regression.y - design @ start)), 1e-6)
    unit = spread / np.maximum(np.sqrt(np.mean(design**2, axis=0)), 1e-6)
    depth = np.interp(regression.modulus, regression.limits, [-1, 1])
    outflow, count = _OUTFLOW * np.polynomial.legendre.legvander(depth, 2), len(start)

    def terms(p: Array) -> Array:
        own, (scatter, speed, *flow) = p[:count], p[count:]
        moments = regression.moments(start + unit * own, spread * scatter)
        moments = moments._replace(mean=moments.mean + moments.per_speed * (outflow @ flow))
        prior = ((speed / _SPEED_PRIOR) ** 2 + np.dot(flow, flow)) / 2 / len(x)
        return regression.log_likelihood(moments, usual_speed * np.exp(speed)) - prior

    best, covariance = maximise(terms, np.r_[0 * start, 0.9, 0, 0, 0, 0], "the relation")
    own, noise = slice(count), slice(count, count + 2)
    scatter, speed = spread * best[count], usual_speed * np.exp(best[count + 1])
    noise_unit = [np.copysign(spread, scatter), speed]
    return Calibration(
        start + unit * best[own],
        covariance[own, own] * np.outer(unit, unit),
        np.array([abs(scatter), speed]),
        covariance[noise, noise] * np.outer(noise_unit, noise_unit),
    )


def with_flow(
    regression: Regression, first: Calibration, prior: Prior, direction: Array, s: Array
) -> Calibration:
    """Generalised least squares from `first`, with the flow marginalised.

    The flow is the `prior`'s, at the redshift positions `s` [Mpc/h] along `direction`.
    """
    moments = regression.moments(first.coefficients, first.scatter.value)
    residual, variance = regression.linearised(moments, first.speed.value)
    shared = np.minimum(prior.resolved_variance(s, 0.0), 0.9 * first.speed.value**2)
    flow = Sightlines(prior, direction, s, velocity=moments.per_speed)
    posterior = Posterior(prior, Data(flow, residual, variance - moments.per_speed**2 * shared))
    weights = inverse_covariance(posterior, moments.design)
    covariance = np.linalg.inv(weights.T @ moments.design)

    def step(coefficients: Array, noise: Array) -> Array:
        residual = regression.linearised(regression.moments(coefficients, noise[0]), noise[1])[0]
        return coefficients + covariance @ (residual @ weights)

    best = step(step(first.coefficients, first.noise), first.noise)
    # A magnitude limit ties the coefficients to the noise, and so to its errors.
    tie = jacobian(lambda noise: step(best, noise), first.noise)
    total = (covariance + covariance.T) / 2 + tie @ first.noise_covariance @ tie.T
    return first._replace(coefficients=best, covariance=total)
