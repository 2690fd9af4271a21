"""How much a Markov chain is worth."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from pecvel.core.checks import Array, finite
from pecvel.errors import InputError


def effective_sample_size(chain: ArrayLike) -> Array:
    """The number of independent draws whose mean is as precise, for each series along axis 0.

    Autocorrelations are summed in pairs until a pair turns negative (Geyer's initial positive
    sequence). The standard error of a mean is the chain's standard deviation over the root of this.
    """
    series = np.atleast_1d(finite("chain", chain))
    steps = len(series)
    if steps < 4 or np.any(np.ptp(series, axis=0) == 0):
        raise InputError("an effective sample size needs at least four steps of a chain that moves")
    # Padding to twice the length stops the transform from wrapping the chain around.
    padded = 2 * fft.next_fast_len(steps, real=True)
    power = np.abs(fft.rfft(series - series.mean(axis=0), padded, axis=0)) ** 2
    covariance = fft.irfft(power, axis=0)[: steps - steps % 2]
    pairs = (covariance[::2] + covariance[1::2]) / covariance[0]
    time = 2 * np.sum(pairs * np.logical_and.accumulate(pairs > 0, axis=0), axis=0) - 1
    # Noise can push the time of a short, alternating chain to zero or below.
    return steps / np.maximum(time, 1 / np.log10(steps + 10))
