"""The stored variables of a velocity-gravity comparison."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.errors import InputError
from pecvel.fields.scatter.variables import (
    catalog_variables,
    flow_chances,
    hubble_variables,
    sky_offset,
)
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import METHODS
from pecvel.mesh.dataset import AXES

_UNFITTED = Measured(np.nan, np.nan)
_FSIGMA8 = "growth rate times the linear sigma8"


def growth_of(amplitude: Measured, grid: xr.Dataset) -> tuple[Measured, Measured]:
    """fσ8 and β for a fitted factor on the velocity of `grid`.

    A grid from redshifts was made with an assumed β, which this undoes. Its counts fix b + f/3,
    and the radial flow has the density b + 3f/5, so the factor is f/(b + 3f/5) over its assumed
    value.
    """
    beta, sigma8 = float(grid["beta"]), float(grid["galaxy_sigma8"])
    distorted = beta * grid.attrs.get("from_redshifts", 0)
    feedback = (3 / 5 - 1 / 3) * distorted / (1 + distorted / 3)
    divisor = 1 + feedback * (1 - amplitude.value)
    ratio, error = amplitude.value / divisor, amplitude.error * (1 + feedback) / divisor**2
    bias = 1 + distorted * (1 - ratio) / 3
    if divisor <= 0 or bias <= 0:
        raise InputError("the velocities are far larger than gravity allows; check both catalogues")
    scale = float(grid["galaxy_sigma8_error"]) / sigma8 / (1 + distorted / 3)
    return (
        Measured(ratio * beta * sigma8, np.hypot(error, ratio * scale) * beta * sigma8),
        Measured(ratio * beta / bias, error * beta * (1 + distorted / 3) / bias**2),
    )


def _strategies(methods: Iterable[str]) -> dict[str, xr.Variable]:
    # xarray keeps the name "method" for a keyword of `sel`.
    return {"strategy": labels("strategy", methods, "placement and prediction")}


def _smoothings(radii: Sequence[float]) -> dict[str, xr.Variable]:
    return {"smoothing": described("smoothing", list(radii), "Mpc/h", "Gaussian smoothing")}


def fsigma8(comparisons: Comparisons, method: str, smoothing: float) -> Measured:
    """f times the linear σ8, by one method and at one `smoothing` [Mpc/h]."""
    fit = comparisons[method].fit(method, smoothing)
    return growth_of(fit.amplitude, comparisons.gravity.grid)[0]


def _or_unfitted(measure: Callable[..., Measured], *arguments: object) -> Measured:
    """A side result that the data do not allow must not cost the user the main one."""
    try:
        return measure(*arguments)
    except InputError:
        return _UNFITTED


def _external_flow(flow: Array, covariance: Array, shifts: Array) -> dict[str, xr.Variable]:
    """Its covariance holds the pull of matter beyond the survey, so 0 is what ΛCDM expects."""
    pairs, systematic = np.c_[flow, np.sqrt(np.diag(covariance))], shifts @ shifts.T
    return {
        **with_error("external_flow", ["component"], pairs, "km/s", "flow that the grid lacks"),
        "external_flow_systematic_error": described(
            "component", np.sqrt(np.diag(systematic)), "km/s", "its error from calibration"
        ),
        **flow_chances("external_flow", (), flow, covariance, systematic),
    }


def _goodness(comparisons: Comparisons, sky: Measured) -> dict[str, xr.Variable]:
    """What is said of the catalogue, by the method that suits it."""
    cleaned, one = comparisons.cleaned, comparisons[comparisons.method]
    chi2 = np.sum(one.first_fit[2] ** 2 / one.data.variance) / one.survey.weight[one.inside].sum()
    return catalog_variables(cleaned, comparisons.drift, chi2) | sky_offset(sky)


def main_result(comparisons: Comparisons, method: str, smoothing: float) -> xr.Dataset:
    """fσ8, β, the external flow, H0 and the noise; and each galaxy's two velocities."""
    one, catalog, grid = comparisons[method], comparisons.catalog, comparisons.gravity.grid
    fit, (sky, errors) = one.fit(method, smoothing), one.systematic()
    growth, beta = growth_of(fit.amplitude, grid)
    shift = Measured(fit.amplitude.value, float(np.linalg.norm(fit.weight @ errors)))
    systematic = growth_of(shift, grid.assign(galaxy_sigma8_error=0))[0].error
    terms, covariance, weights = one.free_terms(fit)
    own = one.zero_points
    variables = {
        **with_error("fsigma8", (), growth, "1", _FSIGMA8),
        "fsigma8_systematic_error": described((), systematic, "1", "its error from calibration"),
        **with_error("beta", (), beta, "1", "growth rate over the galaxies' bias"),
        **_external_flow(terms[:3], covariance[:3, :3], weights[:, :3].T @ errors),
        **hubble_variables(terms[own], covariance[own, own], comparisons.cleaned),
        **_goodness(comparisons, sky),
        "galaxy_sigma8": grid["galaxy_sigma8"].variable,
        "galaxy_sigma8_error": grid["galaxy_sigma8_error"].variable,
    }
    predicted = fit.amplitude.value * fit.gain
    observed = one.data.values - fit.free @ terms - one.first_fit[1] - fit.prediction + predicted
    per_galaxy = {
        "observed_velocity": (observed, "measured velocity, less the fitted free terms"),
        "observed_velocity_error": (np.sqrt(one.data.variance), "its independent error"),
        "predicted_velocity": (predicted, "velocity for the fitted beta"),
    }
    for name, (values, meaning) in per_galaxy.items():
        variables[name] = described("galaxy", values / one.survey.response, "km/s", meaning)
    variables |= {name: catalog[name].variable for name in ("id", "glon", "glat", "cz_cmb")}
    return xr.Dataset(variables, {"component": labels("component", AXES, "Galactic axis")})


def by_method(comparisons: Comparisons, methods: Sequence[str], smoothing: float) -> xr.Dataset:
    """`fsigma8_by_method(strategy)` and its error; NaN where a method does not apply."""
    found = [_or_unfitted(fsigma8, comparisons, method, smoothing) for method in methods]
    return xr.Dataset(
        with_error("fsigma8_by_method", ["strategy"], found, "1", "fsigma8 by each method"),
        _strategies(methods),
    )


def scan(
    above: Callable[[float], Comparisons],
    method: str,
    cuts: Sequence[float],
    smoothings: Sequence[float],
) -> xr.Dataset:
    """`fsigma8_scan(cz_min, smoothing)` and its error, from the comparisons `above` each cut."""
    kept = lru_cache(1)(above)

    def measure(cut: float, smoothing: float) -> Measured:
        return fsigma8(kept(cut), method, smoothing)

    found = [[_or_unfitted(measure, cut, radius) for radius in smoothings] for cut in cuts]
    return xr.Dataset(
        with_error("fsigma8_scan", ["cz_min", "smoothing"], found, "1", "fsigma8 by cut and scale"),
        {"cz_min": described("cz_min", list(cuts), "km/s", "lowest redshift")}
        | _smoothings(smoothings),
    )


def by_observer(observers: Iterable[Comparisons], smoothings: Sequence[float]) -> xr.Dataset:
    """`fsigma8(observer, strategy, smoothing)` and its error, by each method of its own."""
    methods = [name for name, method in METHODS.items() if not method.rescales]
    found = [[[fsigma8(one, m, r) for r in smoothings] for m in methods] for one in observers]
    return xr.Dataset(
        with_error("fsigma8", ["observer", "strategy", "smoothing"], found, "1", _FSIGMA8),
        _strategies(methods) | _smoothings(smoothings),
    )
