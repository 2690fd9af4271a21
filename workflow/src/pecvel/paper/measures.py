"""Monte Carlo measurements with their errors, and when a difference counts."""

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.errors import InputError
from pecvel.fields.binning import bin_means, regress

SIGNIFICANCE = 4.0
"""Standard errors that make a difference real. A run makes dozens of noisy comparisons, so 3
would raise a false alarm in about one run in ten."""


def mean_of(values: Array) -> Measured:
    """The mean of independent values."""
    if values.size < 2:
        raise InputError("too few galaxies are left to measure a mean; draw more of them")
    return Measured(float(values.mean()), float(values.std(ddof=1) / np.sqrt(values.size)))


def scatter_of(values: Array) -> Measured:
    """The standard deviation of independent values."""
    variance = mean_of((values - values.mean()) ** 2)
    return Measured(variance.value**0.5, variance.error / (2 * variance.value**0.5))


def slope_of(y: Array, x: Array) -> Measured:
    """The slope of the regression of `y` on `x`."""
    fit = regress(y, x)
    return Measured(fit.slope, fit.error)


def jackknife(estimates: Array) -> Array:
    """A value and its error along a last axis, from `estimates` that each leave out one part."""
    error = estimates.std(axis=0) * np.sqrt(len(estimates) - 1)
    return np.stack([estimates.mean(axis=0), error], axis=-1)


def histogram_density(values: Array, edges: Array) -> tuple[Array, Array]:
    """The probability density of independent values in bins, and its Poisson error."""
    counts, per_count = np.histogram(values, edges)[0], 1 / (values.size * np.diff(edges))
    return counts * per_count, np.sqrt(counts) * per_count


def profile(values: Array, coordinate: Array, edges: Array) -> tuple[Array, Array]:
    """The mean of `values` in bins of `coordinate`, and its standard error."""
    return bin_means(values, coordinate, edges)[:2]


def central_edges(distances: Array, bins: int, tail: float = 0.02) -> Array:
    """Equal bins that leave out the fraction `tail` of the distances at each end."""
    near, far = np.quantile(distances, [tail, 1 - tail])
    return np.linspace(near, far, bins + 1)
