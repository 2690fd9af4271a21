"""What each placement gives for infinitely many galaxies, by quadrature (eqs 36-40, Figures 1-3).

For an inverse relation with one scatter, on a line of sight with any prior and any flow V(r), and
no velocity dispersion. The labels are those of `fields.profiles`.
"""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid

from pecvel.core.checks import Array, Profile, increasing, single
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.fields.binning import FittedLine
from pecvel.fields.profiles import (
    COORDINATES,
    ESTIMATORS,
    REGRESSIONS,
    velocity_bins,
    velocity_labels,
)
from pecvel.indicators.conditional import observed_counts, observed_given_true, true_given_observed
from pecvel.indicators.lognormal import corrected_distance
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.redshift import redshift_distance

_NODES = 4001
# Measured distances are followed this many σ beyond the quantiles _TAIL and 1 − _TAIL of r.
_REACH = 5.0
_TAIL = 1e-7
# Bins averaged at a time: each holds a weight for every node.
_BLOCK = 32


def expected_curves(
    prior: DistancePrior, sigma_ln: float, velocity: Profile | None = None
) -> xr.Dataset:
    """The exact curves, each traced along `node`. The prior needs a finite r_max.

    - `position` (coordinate, node) [Mpc/h]: the abscissa;
    - `probability` (coordinate, node): the fraction of galaxies up to that node;
    - `density` (coordinate, node) [h/Mpc]: its derivative, the p(r) and p(d) of Figure 1;
    - `velocity` (coordinate, estimator, node) [km/s]: the mean velocity there (Figure 3).

    Where s(r) is triple-valued the s curves fold back; `expected_bins` adds up the streams.
    """
    sigma = single("sigma_ln", sigma_ln)
    r, p_r = prior.tabulate(_NODES)
    up_to_r = _cumulative(p_r, r)
    near, far = np.interp([_TAIL, 1 - _TAIL], up_to_r, r)
    d = np.geomspace(near * np.exp(-_REACH * sigma), far * np.exp(_REACH * sigma), _NODES)
    up_to_d = _cumulative(observed_counts(d, sigma, prior), d)

    at_r, at_d, at_rhat = _mean_coordinates(r, d, sigma, prior, velocity)
    means = {"r": at_r, "s": at_r, "d": at_d, "rbar": at_d, "rhat": at_rhat}
    position = np.array([means[name][name] for name in COORDINATES])
    probability = np.array([up_to_d if means[name] is at_d else up_to_r for name in COORDINATES])
    density = np.gradient(probability, axis=1) / np.abs(np.gradient(position, axis=1))
    speed = [[means[x]["s"] - means[x][y] for y in ESTIMATORS.values()] for x in COORDINATES]
    dims = ("coordinate", "node")
    return xr.Dataset(
        {
            "position": described(dims, position, "Mpc/h", "value of the coordinate"),
            "probability": described(dims, probability, "1", "fraction of galaxies so far"),
            "density": described(dims, density, "h/Mpc", "distribution of the coordinate"),
            "velocity": described(
                ("coordinate", "estimator", "node"),
                HUBBLE * np.array(speed),
                "km/s",
                "mean velocity at the coordinate",
            ),
        },
        velocity_labels(),
    )


def expected_bins(curves: xr.Dataset, edges: ArrayLike) -> xr.Dataset:
    """Galaxy-weighted means of `expected_curves` in bins [Mpc/h], as in `binned_velocities`.

    Holds `velocity` (coordinate, estimator, bin) [km/s] and the `fraction` (coordinate, bin) of
    all galaxies. The velocity is NaN where that fraction is zero.
    """
    grid = increasing("edges", edges)
    position = curves.position.values[:, None, :]
    low = np.minimum(position[..., 1:], position[..., :-1])
    length = np.maximum(np.abs(np.diff(position)), 1e-12)
    share = np.diff(curves.probability.values)[:, None, :]
    velocity = _midpoints(curves.velocity.values)
    fractions, totals = [], []
    for start in range(0, grid.size - 1, _BLOCK):
        below = np.clip((grid[start : start + _BLOCK + 1, None] - low) / length, 0, 1)
        weight = np.diff(below, axis=1) * share
        fractions.append(weight.sum(axis=-1))
        totals.append(np.einsum("cbn,cen->ceb", weight, velocity))
    fraction, total = np.concatenate(fractions, axis=-1), np.concatenate(totals, axis=-1)
    bins = velocity_bins(total / np.where(fraction > 0, fraction, np.nan)[:, None], grid)
    bins["fraction"] = described(("coordinate", "bin"), fraction, "1", "fraction of galaxies")
    return bins


def expected_regressions(curves: xr.Dataset) -> dict[str, FittedLine]:
    """The four lines of Figure 2 [Mpc/h] from `expected_curves`; they have no error."""
    estimator = {coordinate: name for name, coordinate in ESTIMATORS.items()}
    lines = {}
    for name, (y, x) in REGRESSIONS.items():
        curve = curves.sel(coordinate=x)
        # Each velocity is s minus a coordinate, so the difference of two is ⟨y|x⟩ − x.
        excess = curve.velocity.sel(estimator=[estimator[y], estimator[x]]).values
        abscissa = _midpoints(curve.position.values)
        ordinate = abscissa + _midpoints(excess[1] - excess[0]) / HUBBLE
        weight = np.sqrt(np.diff(curve.probability.values))
        slope, intercept = np.polyfit(abscissa, ordinate, 1, w=weight)
        lines[name] = FittedLine(float(slope), float(intercept), 0.0)
    return lines


def _mean_coordinates(
    r: Array, d: Array, sigma: float, prior: DistancePrior, velocity: Profile | None
) -> tuple[dict[str, Array], ...]:
    """The mean of every coordinate at each r, at each raw d, and at each r̂ = r."""
    posterior, scatter = true_given_observed(d, sigma, prior), observed_given_true(r, sigma)
    rbar = posterior.mean()
    s_at_d = posterior.expectation(lambda x: redshift_distance(x, velocity))
    at_d = {"r": rbar, "s": s_at_d, "d": corrected_distance(d, sigma), "rbar": rbar, "rhat": rbar}

    def scattered(values: Array) -> Array:
        return scatter.expectation(lambda x: np.interp(x, d, values))

    # (r̂, d) and (r, d) have one joint law, so the same average over d serves r and r̂.
    shared = {"d": scatter.expectation(lambda x: corrected_distance(x, sigma))}
    shared["rbar"] = scattered(rbar)
    at_r = shared | {"r": r, "s": redshift_distance(r, velocity), "rhat": shared["rbar"]}
    at_rhat = shared | {"r": shared["rbar"], "s": scattered(s_at_d), "rhat": r}
    return at_r, at_d, at_rhat


def _midpoints(values: Array) -> Array:
    return (values[..., 1:] + values[..., :-1]) / 2


def _cumulative(density: Array, x: Array) -> Array:
    total = cumulative_trapezoid(density, x, initial=0)
    return total / total[-1]
