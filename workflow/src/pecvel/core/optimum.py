"""Maximum likelihood for a few parameters and many independent objects."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import minimize

from pecvel.core.checks import Array, Mask
from pecvel.errors import unconverged

_STEP = 1e-5
_FORWARD_STEP = 1e-6
_RESTARTS = 12


def jacobian(function: Callable[[Array], Array], at: Array, step: float = _STEP) -> Array:
    """The derivatives, of shape (output, parameter), by central differences."""
    steps = step * np.eye(len(at))
    return np.transpose([function(at + h) - function(at - h) for h in steps]) / (2 * step)


def maximise(terms: Callable[[Array], Array], start: Array, what: str) -> tuple[Array, Array]:
    """The parameters at which the sum of log-likelihood `terms` peaks, and their covariance.

    The covariance is the sandwich estimate, which holds for weighted terms and for an imperfect
    model. Parameters should be of order one. `what` names the fit if it fails.
    """
    with np.errstate(all="ignore"):
        best = minimize(lambda p: -terms(p).mean(), start, method="BFGS", tol=1e-6).x
        scores = jacobian(terms, best)
        curvature = -jacobian(lambda p: jacobian(terms, p).sum(axis=0), best, 10 * _STEP)
    if np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 0:
        inverse, slope = np.linalg.inv(curvature), scores.sum(axis=0)
        if slope @ inverse @ slope < 0.1:
            return best, inverse @ scores.T @ scores @ inverse
    raise unconverged(what)


class Likelihood(Protocol):
    """A log likelihood of independent objects, as a function of some parameters."""

    def slope(self, parameters: Array) -> tuple[float, Array]:
        """Its value and its gradient."""

    def information(self, parameters: Array) -> Array:
        """The sum over objects of the outer product of their gradients."""


class Differenced:
    """A `Likelihood` from its `terms`, by differences in the parameters that are `free`."""

    def __init__(self, terms: Callable[[Array], Array], free: Mask) -> None:
        self._terms, self._free = terms, free
        self._scored = lru_cache(1)(self._differences)

    def _differences(self, *parameters: float) -> tuple[float, Array]:
        at = np.array(parameters)
        here, steps = self._terms(at), _FORWARD_STEP * np.eye(len(at))[self._free]
        scores = np.zeros((len(at), len(here)))
        scores[self._free] = [(self._terms(at + step) - here) / _FORWARD_STEP for step in steps]
        return float(here.sum()), scores

    def scores(self, parameters: Array) -> Array:
        """Each term's gradient, of shape (parameter, term)."""
        return self._scored(*parameters)[1]

    def slope(self, parameters: Array) -> tuple[float, Array]:
        """See `Likelihood`."""
        return self._scored(*parameters)[0], self.scores(parameters).sum(axis=1)

    def information(self, parameters: Array) -> Array:
        """See `Likelihood`."""
        return self.scores(parameters) @ self.scores(parameters).T


class Peak(NamedTuple):
    """The most probable parameters, and their covariance."""

    best: Array
    covariance: Array


def most_probable(
    likelihood: Likelihood, start: Array, centre: Array, width: Array, what: str
) -> Peak:
    """The peak of a `likelihood` under normal priors. `what` names the fit if it fails.

    Parameters should be of order one. One whose prior has no `width` stays at its `centre`.
    """
    free = width > 0
    square = np.ix_(free, free)

    def cost(step: Array, origin: Array, root: Array) -> tuple[float, Array]:
        at = origin.copy()
        at[free] += root @ step
        (total, slope), pull = likelihood.slope(at), (at - centre)[free] / width[free]
        return float(pull @ pull) / 2 - total, (pull / width[free] - slope[free]) @ root

    best, covariance = np.where(free, start, centre), np.zeros((len(start), len(start)))
    still, stop = np.zeros(free.sum()), {"gtol": 0.01, "ftol": 0, "maxiter": 30}
    for _ in range(_RESTARTS):
        precision = likelihood.information(best)[square] + np.diag(width[free] ** -2)
        covariance[square] = inverse = np.linalg.inv(precision)
        # The search is scaled by the errors, so a slope of 0.1 is a tenth of one from the peak.
        root = np.linalg.cholesky((inverse + inverse.T) / 2).astype(float)
        if np.linalg.norm(cost(still, best, root)[1]) < 0.1:
            return Peak(best, covariance)
        with np.errstate(all="ignore"):
            found = minimize(cost, still, (best, root), "L-BFGS-B", jac=True, options=stop)
        best[free] += root @ found.x
    raise unconverged(what)
