"""The random velocity σ_v that makes a catalogue most probable, with the field integrated out."""

from dataclasses import replace

import numpy as np

from pecvel.catalogs.schema import DIMENSION, column
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.indicators.checks import Array
from pecvel.inference.covariance import inverse_covariance
from pecvel.inference.reconstruction.problem import Problem

USUAL, _PRIOR_WIDTH = 250.0, 0.7
"""A lognormal prior [km/s], which decides only where the data cannot."""
_NEAR, _FEWEST = 60.0, 1000
"""An object's weight falls as s⁻⁴, so those within this s [Mpc/h] do, if they are this many."""
_TOLERANCE = 1.0
_MOST_STEPS = 12
_SETTLED = 0.03


def nearby(problem: Problem) -> Problem:
    """The objects that carry the information on σ_v, on meshes just wide enough for them."""
    s = column(problem.catalog, "redshift_distance")
    edge = max(_NEAR, np.sort(s)[:_FEWEST][-1])
    catalog, whole = problem.catalog.isel({DIMENSION: s <= edge}), problem.prior
    depth = max(1.01 * edge, 2 * column(catalog, "corrected_distance").max())
    radius = min(1.01 * edge, whole.levels[0].far)
    prior = Prior(whole.power, whole.growth_rate, radius, whole.levels[0].grid.spacing, depth)
    return replace(problem, catalog=catalog, prior=prior)


def _slope_and_curvature(problem: Problem, signs: Array) -> tuple[float, float]:
    """Of the log posterior in ln σ_v. Traces are estimated from one vector of random `signs`."""
    posterior = Posterior(problem.prior, problem.data, _TOLERANCE)
    scatter = problem.sigma_v * problem.survey.response
    seen = scatter * posterior.mean.residual / problem.data.variance
    probe = scatter * inverse_covariance(posterior, (scatter * signs)[:, None])[:, 0]
    pull = np.log(problem.sigma_v / USUAL) / _PRIOR_WIDTH**2
    return seen @ seen - signs @ probe - pull, float(2 * probe @ probe) + _PRIOR_WIDTH**-2


def fit_dispersion(problem: Problem, rng: np.random.Generator) -> tuple[float, float]:
    """σ_v and its error [km/s], by Fisher scoring from the problem's own.

    The estimator must have one row for each object.
    """
    signs = rng.choice([-1.0, 1.0], problem.count)
    low, high = 0.0, np.inf
    for _ in range(_MOST_STEPS):
        now = problem.sigma_v
        slope, curvature = _slope_and_curvature(problem, signs)
        low, high = (now, high) if slope > 0 else (low, now)
        # The likelihood is nearer a parabola in σ_v² than in its logarithm.
        sigma_v = now * np.sqrt(max(1 + 2 * slope / curvature, 0.25))
        # Objects change sides of the hybrid's crossover, so the slope has small jumps.
        if not low <= sigma_v <= high:
            sigma_v = (low + high) / 2
        if abs(sigma_v / now - 1) < _SETTLED:
            break
        problem = replace(problem, sigma_v=sigma_v)
    return float(sigma_v), float(sigma_v / np.sqrt(curvature))
