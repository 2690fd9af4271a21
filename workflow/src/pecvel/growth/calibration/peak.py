"""The most probable parameters, from a likelihood that gives no derivatives."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.optimum import climb

_STEP = 1e-6


class Peak(NamedTuple):
    """The `best` parameters, their `covariance`, and the `influence` (parameter, term) on them."""

    best: Array
    covariance: Array
    influence: Array


def most_probable(
    terms: Callable[[Array], Array], start: Array, centre: Array, width: Array, what: str
) -> Peak:
    """The peak of the sum of log-likelihood `terms` under normal priors.

    Parameters should be of order one. One whose prior has no `width` stays at its `centre`.
    """
    free = width > 0

    def whole(values: Array) -> Array:
        parameters = centre.copy()
        parameters[free] = values
        return parameters

    @lru_cache(1)
    def scored(*values: float) -> tuple[float, Array]:
        here = terms(whole(np.array(values)))
        steps = values + _STEP * np.eye(len(values))
        return float(here.sum()), np.array([(terms(whole(step)) - here) / _STEP for step in steps])

    def posterior(values: Array) -> tuple[float, Array]:
        (total, scores), pull = scored(*values), (values - centre[free]) / width[free]
        return total - float(pull @ pull) / 2, scores.sum(axis=1) - pull / width[free]

    def information(values: Array) -> Array:
        scores = scored(*values)[1]
        return scores @ scores.T + np.diag(width[free] ** -2)

    covariance = np.zeros((len(start), len(start)))
    best, covariance[np.ix_(free, free)] = climb(posterior, information, start[free], what)
    return Peak(whole(best), covariance, covariance[:, free] @ scored(*best)[1])
