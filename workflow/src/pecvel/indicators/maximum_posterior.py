"""The most probable true distance, with or without a velocity model (section 5.4).

The paper's σ_d in eqs 49-52 is σ_ln. A forward relation's prior has no selection.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, finite, matched, positive
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.indicators.conditional import LN_STEP, logarithmic_cells
from pecvel.indicators.lognormal import distance_and_scatter
from pecvel.indicators.malmquist import logarithmic_slope
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.quadrature import SUPPORT
from pecvel.indicators.redshift import redshift_derivatives, redshift_distance

_BLOCK = 64


def most_probable_distance(
    d: ArrayLike, sigma_ln: ArrayLike, prior: DistancePrior = UNIFORM
) -> Array:
    """r_max [Mpc/h] in the shape of the raw `d`, when V is free and so takes up s − r (eq 50)."""
    distance, sigma = distance_and_scatter(d, sigma_ln)
    r = logarithmic_cells(distance, sigma, prior).midpoints
    return _global_maximum(r, distance, sigma, prior, lambda _: 0.0)


def most_probable_distance_in_flow(
    d: ArrayLike,
    s: ArrayLike,
    sigma_ln: ArrayLike,
    sigma_v: ArrayLike,
    prior: DistancePrior = UNIFORM,
    velocity: Profile | None = None,
) -> Array:
    """r_max [Mpc/h] given the redshift `s` [Mpc/h] and a model V(r) [km/s] too (eqs 51-52).

    Eq 52 can have several roots; this is the global maximum, in the arguments' common shape.
    """
    distance, sigma, redshift, width = matched(
        d=positive("distance", d),
        sigma_ln=positive("sigma_ln", sigma_ln),
        s=finite("s", s),
        sigma_v=positive("sigma_v", sigma_v) / HUBBLE,
    )
    step = (width / np.maximum(redshift, distance)).min(initial=4 * LN_STEP) / 4
    r = logarithmic_cells(distance, sigma, prior, step).midpoints
    mapped = redshift_distance(r, velocity)
    redshift, width = redshift.reshape(-1, 1), width.reshape(-1, 1)
    return _global_maximum(
        r, distance, sigma, prior, lambda rows: ((redshift[rows] - mapped) / width[rows]) ** 2
    )


def log_posterior_slope(
    r: ArrayLike,
    d: ArrayLike,
    s: ArrayLike,
    sigma_ln: ArrayLike,
    sigma_v: ArrayLike,
    prior: DistancePrior = UNIFORM,
    velocity: Profile | None = None,
) -> Array:
    """d ln P(r, d, s)/d ln r, the left side of eq 52; for a constant V it is r times eq 49."""
    true = positive("true distance", r)
    distance, sigma = distance_and_scatter(d, sigma_ln)
    residual = finite("s", s) - redshift_distance(true, velocity)
    stretch, _ = redshift_derivatives(true, velocity)
    pull = true * residual * stretch * (HUBBLE / positive("sigma_v", sigma_v)) ** 2
    return logarithmic_slope(prior, true) - np.log(true / distance) / sigma**2 + pull


def _global_maximum(
    r: Array,
    distance: Array,
    sigma: Array,
    prior: DistancePrior,
    redshift_chi2: Callable[[slice], Array | float],
) -> Array:
    """The highest point of each object's posterior over the logarithmic grid `r`."""
    log_r, log_d, scatter = np.log(r), np.log(distance).reshape(-1, 1), sigma.reshape(-1, 1)
    with np.errstate(divide="ignore"):
        log_prior = np.log(prior(r))
    best, misfit = np.empty((2, distance.size))
    for start in range(0, distance.size, _BLOCK):
        rows = slice(start, start + _BLOCK)
        chi2 = ((log_r - log_d[rows]) / scatter[rows]) ** 2 + redshift_chi2(rows)
        peak = _peak(log_prior - chi2 / 2)
        best[rows] = np.interp(peak, np.arange(r.size), log_r)
        misfit[rows] = chi2[np.arange(peak.size), np.rint(peak).astype(np.intp)]
    far = misfit > SUPPORT**2
    if far.any() or np.isinf(log_prior).all():
        raise InputError(
            f"no support for the posterior at d = {distance.flat[np.argmax(far)]:.3g} Mpc/h: "
            f"it has no maximum within {SUPPORT:g} standard deviations"
        )
    return np.exp(best).reshape(distance.shape)


def _peak(values: Array) -> Array:
    """Fractional index of each row's maximum: a parabola's vertex, unless it is at an edge."""
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
    index = values.argmax(axis=1)
    left, top, right = np.take_along_axis(padded, index[:, None] + np.arange(3), axis=1).T
    with np.errstate(invalid="ignore", divide="ignore"):
        shift = (right - left) / (2 * (2 * top - left - right))
    return index + np.where(np.isfinite(shift), shift, 0)
