"""What each object leaves of a field that was fitted to all the others."""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.catalogs.schema import column, directions
from pecvel.core.checks import Array
from pecvel.fields.scatter.cleaning import Judged
from pecvel.fields.scatter.zero_points import USUAL_SIZE
from pecvel.reconstruct.problem import Problem

_DRAWS, _NEIGHBOURS = 5, 10


class LeaveOneOut:
    """Judges any problem on the objects of `catalog`.

    Noise fitted to these residuals is the most probable one with the field integrated out.
    """

    def __init__(self, catalog: xr.Dataset, rng: np.random.Generator) -> None:
        self._seed = rng.integers(2**63)
        points = directions(catalog) * column(catalog, "redshift_distance")[:, None]
        self._near = KDTree(points).query(points, _NEIGHBOURS)[1]

    def __call__(self, problem: Problem) -> tuple[Judged, Array]:
        """The residuals and their predictions' variance, and the zero points that were found."""
        posterior = problem.rough_posterior
        errors, response = problem.data.noise, problem.survey.response
        mean, noise = errors.own(posterior.mean.residual), errors.own_variance
        # The same draws in every round let the rounds settle.
        rng = np.random.default_rng(self._seed)
        draws = (errors.own(posterior.realization(rng).residual) - mean for _ in range(_DRAWS))
        fitted = sum(draw**2 for draw in draws) / _DRAWS
        # Without an object, the variance P at its place would be P/(1 − P/N). Over the prior's,
        # that is smooth in space, so neighbours make up for the few draws.
        unshared = np.maximum((1 - fitted / noise)[self._near].mean(axis=1), 0.1)
        prior = problem.prior
        usual = response**2 * prior.velocity_variance() + (USUAL_SIZE * problem.model.leverage) ** 2
        unknown = usual * (fitted / usual)[self._near].mean(axis=1) / unshared
        unresolved = prior.velocity_variance() - prior.resolved_variance(problem.model.at, 0.0)
        left = mean * (1 + unknown / noise), unknown + response**2 * unresolved
        judged = Judged.given_others(problem.survey, problem.model, errors, *left)
        return judged, posterior.mean.nuisances["zero_point"]
