"""Weights for generalised least squares, with the flow in the data's covariance."""

import numpy as np

from pecvel.core.checks import Array
from pecvel.fields.wiener.solver import Posterior

PROBE_NORM = 300.0
"""The norm, over the noise, at which each vector is solved."""


def inverse_covariance(posterior: Posterior, vectors: Array) -> Array:
    """C⁻¹ times each column of `vectors`, for the covariance C of the posterior's data."""
    variance, solved = posterior.data.variance, np.zeros_like(vectors)
    for index, vector in enumerate(vectors.T):
        # The solver's tolerance is absolute, so each vector is given the size of real data.
        if size := np.sqrt(vector**2 @ (1 / variance)) / PROBE_NORM:
            solved[:, index] = size * posterior.filter(vector / size).residual / variance
    return solved
