"""Distance Malmquist bias: closed forms, and the Feast-Landy-Szalay correction (section 4)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, evaluate, evaluate_weight, finite, positive, single
from pecvel.errors import InputError
from pecvel.indicators.lognormal import distance_and_scatter, gaussian
from pecvel.indicators.quadrature import linear_cells

_KERNEL_REACH = 12
_CELLS_PER_BANDWIDTH = 32


def logarithmic_slope(profile: Profile, r: ArrayLike) -> Array:
    """d ln f/d ln r of a positive function, by central differences, in the shape of `r`."""
    distance, step = positive("distance", r), 1e-5
    name = "a function whose logarithmic slope is needed"
    ahead, behind = (
        positive(name, evaluate(name, profile, distance * np.exp(shift))) for shift in (step, -step)
    )
    return np.log(ahead / behind) / (2 * step)


def malmquist_log_shift(sigma_ln: ArrayLike, slope: ArrayLike = 0.0) -> Array:
    """⟨ln r/d | d⟩ = (3 + slope) σ² (eqs 29-30).

    `slope` is d ln(n S)/d ln r at r = d, zero for the homogeneous bias. The result is exact for a
    power law and first order otherwise; `true_given_observed` is always exact.
    """
    return (3 + finite("slope", slope)) * positive("sigma_ln", sigma_ln) ** 2


def malmquist_mean_distance(d: ArrayLike, sigma_ln: ArrayLike, slope: ArrayLike = 0.0) -> Array:
    """⟨r|d⟩ [Mpc/h] of raw distances, to the accuracy of `malmquist_log_shift` (eqs 29, 31)."""
    distance, sigma = distance_and_scatter(d, sigma_ln)
    return distance * np.exp(malmquist_log_shift(sigma, slope) + sigma**2 / 2)


def smoothed_counts(sample: ArrayLike, bandwidth: float = 0.05) -> Callable[[ArrayLike], Array]:
    """The function f(d) = dN/dd [h/Mpc] of measured distances, by a Gaussian kernel in ln d.

    A wider `bandwidth` has less noise, but smooths away the gradients that cause the bias.
    """
    log_sample = np.log(positive("distance", sample)).ravel()
    if log_sample.size < 2:
        raise InputError("at least two distances are needed to estimate their distribution")
    reach = _KERNEL_REACH * single("bandwidth", bandwidth)
    edges, midpoints = linear_cells(
        log_sample.min() - reach, log_sample.max() + reach, bandwidth / _CELLS_PER_BANDWIDTH
    )
    half = _KERNEL_REACH * _CELLS_PER_BANDWIDTH - 1
    kernel = gaussian(np.arange(-half, half + 1) * (edges[1] - edges[0]), bandwidth)
    per_log = np.convolve(np.histogram(log_sample, edges)[0], kernel, mode="same")

    def counts(d: ArrayLike) -> Array:
        distance = positive("distance", d)
        return np.interp(np.log(distance), midpoints, per_log, left=0, right=0) / distance

    return counts


def fls_mean_distance(
    d: ArrayLike, sigma_ln: float, counts: Profile, forward_selection: Profile | None = None
) -> Array:
    """r̄ [Mpc/h] in the shape of the raw `d`, from the counts f = dN/dd alone (eq 32).

    A forward relation also needs S^frw(d) (eq 33). The galaxies behind `counts` must share one
    scatter and one line of sight; `smoothed_counts` estimates it from them.
    """
    distance, variance = positive("distance", d), single("sigma_ln", sigma_ln) ** 2

    def unselected(at: Array) -> Array:
        number = evaluate_weight("counts f(d)", counts, at)
        selection = evaluate_weight("forward selection S(d)", forward_selection, at)
        if (empty := (number == 0) | (selection == 0)).any():
            raise InputError(
                f"no support at d = {at[empty].flat[0]:.4g} Mpc/h: the counts or the selection "
                "are zero there; widen the bandwidth, or stay within the sample"
            )
        return number / selection

    ratio = unselected(distance * np.exp(variance)) / unselected(distance)
    return distance * np.exp(1.5 * variance) * ratio
