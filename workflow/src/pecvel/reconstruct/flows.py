"""Bulk flows that are weighted sums of the data: maximum likelihood and minimum variance.

Weights have shape (row, 3), and the flow is `values @ weights`. `uniform` is the response of each
row to a uniform flow along each axis, and both estimators return such a flow exactly.
"""

import numpy as np

from pecvel.core.checks import Array
from pecvel.cosmology.frames import even_directions
from pecvel.fields.wiener.noise import Noise, Nuisance, Whitening
from pecvel.fields.wiener.operators import Mixed, Operator, Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior

_DIRECTIONS, _SHELLS = 600, 48


def maximum_likelihood(uniform: Array, errors: Noise | Array, **nuisances: Nuisance) -> Array:
    """The weights of the least-squares flow, with `nuisances` fitted too.

    `errors` may be the variances of independent rows. The weights are NaN if the rows do not span
    all three axes.
    """
    noise = Whitening(errors if isinstance(errors, Noise) else Noise(errors), nuisances)
    weighted = noise.adjoint(noise.apply(uniform))
    if np.linalg.cond(fisher := uniform.T @ weighted) > 1e10:
        return np.full_like(uniform, np.nan)
    return weighted @ np.linalg.inv(fisher)


def ideal_survey(prior: Prior, radius: float) -> Operator:
    """The flow [km/s] that a perfect full-sky survey within `radius` [Mpc/h] would measure.

    Its dN/dr is constant, which makes that flow the mean velocity in the sphere.
    """
    direction = even_directions(_DIRECTIONS)
    r = (np.arange(_SHELLS) + 0.5) * radius / _SHELLS
    rays = Sightlines(
        prior,
        direction,
        np.tile(r, _DIRECTIONS),
        velocity=np.full(_SHELLS * _DIRECTIONS, 1 / _SHELLS),
        start=_SHELLS * np.arange(_DIRECTIONS + 1),
    )
    return Mixed(np.linalg.pinv(direction).astype(float), rays)


def covariance_with(prior: Prior, rows: Operator, source: Operator, weights: Array) -> Array:
    """The prior covariance of `rows` with each sum of `source` that a column of `weights` gives."""
    columns = []
    for weight in np.ascontiguousarray(weights.T):
        meshes = prior.zeros()
        source.spread(weight, meshes)
        columns.append(rows.read(prior.assemble(prior.correlate(meshes))))
    return np.stack(columns, axis=1)


def wiener(posterior: Posterior, ideal: Operator) -> tuple[Array, Array]:
    """The weights of the Wiener estimate of an `ideal` flow, and that estimate's covariance."""
    cross = covariance_with(posterior.prior, posterior.data.operator, ideal, np.eye(3))
    weights = posterior.solve(cross)
    return weights, (cross.T @ weights + weights.T @ cross) / 2


def minimum_variance(posterior: Posterior, uniform: Array, filters: list[Array]) -> list[Array]:
    """From each `wiener` weights, those that keep a uniform flow and differ least from the ideal.

    They are G⁻¹(Q + uniform·λ): G is the data's covariance, Q their covariance with the ideal
    flow, and λ the Lagrange multipliers that keep a uniform flow.
    """
    constant = posterior.solve(uniform)
    keeping = constant @ np.linalg.inv(uniform.T @ constant)
    return [weights + keeping @ (np.eye(3) - uniform.T @ weights) for weights in filters]
