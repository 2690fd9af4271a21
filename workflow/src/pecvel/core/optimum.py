"""Maximum likelihood for a few parameters and many independent objects."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from pecvel.core.checks import Array
from pecvel.errors import unconverged

_STEP = 1e-5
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


def climb(
    posterior: Callable[[Array], tuple[float, Array]],
    information: Callable[[Array], Array],
    start: Array,
    what: str,
) -> tuple[Array, Array]:
    """As `maximise`, for a log `posterior` that comes with its gradient.

    `information` estimates its curvature, and must be positive definite. It scales the search, and
    its inverse at the peak is the covariance.
    """

    def cost(step: Array, origin: Array, root: Array) -> tuple[float, Array]:
        value, slope = posterior(origin + root @ step)
        return -value, -slope @ root

    best, stop = start, {"gtol": 0.01, "ftol": 0, "maxiter": 30}
    for _ in range(_RESTARTS):
        covariance, slope = np.linalg.inv(information(best)), posterior(best)[1]
        if slope @ covariance @ slope < 0.01:
            return best, covariance.astype(float)
        root = np.linalg.cholesky((covariance + covariance.T) / 2)
        with np.errstate(all="ignore"):
            found = minimize(cost, 0 * best, (best, root), "L-BFGS-B", jac=True, options=stop)
        best = best + root @ found.x
    raise unconverged(what)
