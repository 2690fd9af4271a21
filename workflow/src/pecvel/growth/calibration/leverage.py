"""What a galaxy's regressors alone say about whether they are bad."""

import numpy as np
from scipy import ndimage
from scipy.stats import median_abs_deviation

from pecvel.core.checks import Array, Index, Mask
from pecvel.errors import InputError

NO_RELATION = "the observables show no relation to measure distances by; check them"
_CORE = 5.0
"""Robust standard deviations from the first guess, within which galaxies set the fit's scales."""
_REACH, _BINS = 8.0, 320
_PER_SHELL, _MOST_SHELLS = 1000, 8
_BLUNDER = 2.5
"""The usual size of a bad regressor's error, in standard deviations at one redshift."""


def core_of(x: Array, others: Array, y: Array, survey: Index) -> Mask:
    """The galaxies near a straight relation that no absurd value has pulled away."""
    values, (names, survey) = np.c_[x, y, others], np.unique(survey, return_inverse=True)
    middles = np.transpose([ndimage.median(v, survey, np.arange(len(names))) for v in values.T])
    offset = values - middles[survey]
    spread = median_abs_deviation(offset, scale="normal")
    if not spread[:2].all():
        raise InputError(NO_RELATION)
    keep, design = np.all(abs(offset) <= 3 * spread, axis=1), np.c_[np.ones(len(x)), x, others]
    for _ in range(6):
        residual = abs(y - design @ np.linalg.lstsq(design[keep], y[keep])[0])
        scale = 1.4826 * np.median(residual)
        keep = residual <= 3 * scale
    return residual <= _CORE * scale


def unexplained(x: Array, others: Array, core: Mask) -> Array:
    """What is left of `x` by a linear fit to the `others` of the `core` galaxies."""
    design = np.c_[np.ones(len(x)), others]
    return x - design @ np.linalg.lstsq(design[core], x[core])[0]


def leverage_of(x: Array, others: Array, modulus: Array, core: Mask) -> tuple[Array, Array]:
    """How far each `x` is from the usual one at its redshift, and how rare it is there.

    The first is in standard deviations. The second is ln of the density that blunders would give x,
    over the one it has: it is large beyond a magnitude limit, where only bad values lie.
    """
    leverage = unexplained(x, np.c_[others, modulus], core)
    leverage /= leverage[core].std()
    count = int(np.clip(core.sum() // _PER_SHELL, 1, _MOST_SHELLS))
    shell = np.digitize(modulus, np.quantile(modulus[core], np.arange(1, count) / count))
    step = 2 * _REACH / _BINS
    cell = np.clip((leverage + _REACH) // step, 0, _BINS - 1).astype(int)
    counts = np.zeros((count, _BINS))
    np.add.at(counts, (shell[core], cell[core]), 1)
    sharp = (core.sum() / count) ** -0.3
    own, blurred = (ndimage.gaussian_filter1d(counts, w / step) for w in (sharp, _BLUNDER))
    # The floor is the density that a few blunders in a hundred give.
    floor = 0.01 * blurred + 1e-9
    return leverage, np.log((blurred + 1e-7) / (own + floor))[shell, cell]
