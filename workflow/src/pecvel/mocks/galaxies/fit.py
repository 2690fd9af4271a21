"""The galaxies' parameters that match a real survey, by Gauss-Newton steps.

Every trial uses the same observers and random numbers, so its statistics change smoothly.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.mocks.galaxies.comparison import STATISTICS, Statistics, observe, yardstick_for
from pecvel.mocks.galaxies.hosts import field_density
from pecvel.mocks.galaxies.population import Population
from pecvel.mocks.galaxies.settings import PRIORS, CheckSettings, GalaxySettings

_NUDGE = 0.3
"""The step of a derivative, in widths of the prior."""
_ROUNDS, _STEPS = 2, 2
"""The derivatives are taken in each round, and serve that many steps."""
_TOLERANCE = 0.04
"""A relative error that every bin is allowed, or the best measured ones would decide alone."""
_CORRELATED = 0.5
"""The share of the observers' correlations that is kept: they are too few to measure them all."""


def _precision(mocks: Array) -> Array:
    """The inverse covariance of one observer's statistics, from `mocks` (observer, bin)."""
    covariance = np.cov(mocks.T)
    own = (1 - _CORRELATED) * np.diag(covariance) + (_TOLERANCE * mocks.mean(axis=0)) ** 2
    return np.linalg.inv(_CORRELATED * covariance + np.diag(own))


def gauss_newton(
    model: Callable[[Array], Array], data: Array, low: Array, high: Array
) -> tuple[Array, Array, float, int]:
    """The best parameters from `low` to `high`, their covariance, χ² and the bins in it.

    Parameters have unit normal priors. `model` gives the bins of `data` for each observer, with
    NaN where one is empty; only bins that everyone fills are used.
    """
    best = np.zeros(len(low))
    mocks, used = model(best), np.isfinite(data)
    for _ in track(range(_ROUNDS), "fitting galaxies"):
        nudges = np.where(best + _NUDGE > high, -_NUDGE, _NUDGE)
        moved = np.array([model(best + step).mean(axis=0) for step in np.diag(nudges)])
        slopes = (moved - mocks.mean(axis=0)).T / nudges
        for _ in range(_STEPS):
            used &= np.isfinite(slopes).all(axis=1) & (mocks.std(axis=0) > 0)
            weighted = slopes[used].T @ _precision(mocks[:, used])
            covariance = np.linalg.inv(weighted @ slopes[used] + np.eye(len(best)))
            pull = weighted @ (data - mocks.mean(axis=0))[used] - best
            best = np.clip(best + covariance @ pull, low, high)
            mocks = model(best)
    used &= mocks.std(axis=0) > 0
    miss = (data - mocks.mean(axis=0))[used]
    return best, covariance, float(miss @ _precision(mocks[:, used]) @ miss), int(used.sum())


def _bounds(name: str) -> tuple[float, float]:
    schema = GalaxySettings.model_json_schema()["properties"][name]
    return schema["minimum"], schema["maximum"]


def _flat(statistics: Statistics) -> Array:
    return np.concatenate([statistics[name] for name in STATISTICS])


@stamped("galaxy_fit")
def fit_galaxies(
    settings: CheckSettings,
    survey: xr.Dataset,
    *boxes: xr.Dataset,
    seeds: Sequence[int],
    fixed: dict[str, Any],
) -> xr.Dataset:
    """`value(parameter)` and its `error` for the `PRIORS`; the others stay as they are `fixed`."""
    rule, base = yardstick_for(boxes, settings), GalaxySettings.parse(fixed)
    data, densities = _flat(rule.measure(survey)), [field_density(halos) for halos in boxes]
    centre, width = np.array(list(PRIORS.values())).T
    low, high = (np.array([_bounds(name) for name in PRIORS]).T - centre) / width

    def model(scaled: Array) -> Array:
        trial = base.model_copy(update=dict(zip(PRIORS, centre + width * scaled, strict=True)))
        mocks = []
        for halos, seed, density in zip(boxes, seeds, densities, strict=True):
            mocks += observe(
                Population(halos, trial, seed, density), seed, settings.observers, rule
            )
        return np.array([_flat(mock) for mock in mocks])

    best, covariance, chi2, bins = gauss_newton(model, data, low, high)
    error, units = width * np.sqrt(np.diag(covariance)), "as in the settings"
    variables = {
        "value": described("parameter", centre + width * best, units, "fitted value"),
        "error": described("parameter", error, units, "its standard error"),
        "chi2": described((), chi2, "1", "chi-squared of the real survey about the mocks"),
        "bins": described((), bins, "1", "bins in that"),
    }
    return xr.Dataset(variables, {"parameter": labels("parameter", PRIORS, "key under galaxies")})
