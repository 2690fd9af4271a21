"""The stored variables of a velocity-gravity comparison."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.scatter.variables import (
    catalog_variables,
    flow_chances,
    hubble_variables,
    sky_offset,
)
from pecvel.growth.budget import SOURCES, GrowthEstimate, measured_growth
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import METHODS, USUAL_METHOD
from pecvel.mesh.dataset import AXES

_UNFITTED = Measured(np.nan, np.nan)
_FSIGMA8 = "growth rate times the linear sigma8"


def distinct_methods(methods: Iterable[str], unbiased: bool) -> list[str]:
    """The `methods`; for `unbiased` distances, less those that differ only by rescaling others."""
    repeats = [each._replace(rescales=True) for each in METHODS.values() if not each.rescales]
    return [name for name in methods if not (unbiased and METHODS[name] in repeats)]


def _strategies(methods: Iterable[str]) -> dict[str, xr.Variable]:
    # xarray keeps the name "method" for a keyword of `sel`.
    return {"strategy": labels("strategy", methods, "placement and prediction")}


def _smoothings(radii: Sequence[float]) -> dict[str, xr.Variable]:
    return {"smoothing": described("smoothing", list(radii), "Mpc/h", "Gaussian smoothing")}


def fsigma8(comparisons: Comparisons, method: str, smoothing: float) -> Measured:
    """fσ8 by one method and at one `smoothing` [Mpc/h]; its error has no spread."""
    return measured_growth(comparisons, method, smoothing).fsigma8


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


def _goodness(comparisons: Comparisons) -> dict[str, xr.Variable]:
    """What is said of the catalogue, by the usual method."""
    cleaned, one = comparisons.cleaned, comparisons[USUAL_METHOD]
    chi2 = np.sum(one.first_fit[1] ** 2 / one.data.variance) / one.survey.weight[one.inside].sum()
    return catalog_variables(cleaned, comparisons.drift, chi2) | sky_offset(comparisons.sky)


def s8_variables(fsigma8: Measured, theory: LinearTheory) -> dict[str, xr.Variable]:
    """`S8` and its error, for the growth rate and Ωm of the `theory`."""
    s8 = np.multiply(fsigma8, np.sqrt(theory.omega_m / 0.3) / theory.growth_rate)
    return with_error("S8", (), s8, "1", "sigma8 (Omega_m/0.3)^0.5, for the assumed growth rate f")


def _growth_variables(found: GrowthEstimate, theory: LinearTheory) -> dict[str, xr.Variable]:
    others = np.reshape(list(found.choices.values()), (-1, 2))
    parts = {
        "budget": ("source", list(found.budget), "its error from each source"),
        "systematic_error": ((), found.calibration, "its error from calibration"),
        "spread": ((), found.spread, "its spread between choices, beyond noise"),
    }
    return {
        **with_error("fsigma8", (), found.fsigma8, "1", _FSIGMA8),
        **{f"fsigma8_{key}": described(d, v, "1", text) for key, (d, v, text) in parts.items()},
        "source": labels("source", SOURCES, "source of error"),
        **with_error("fsigma8_by_choice", ["choice"], others, "1", "fsigma8 under another choice"),
        "choice": labels("choice", found.choices, "what is changed"),
        **s8_variables(found.fsigma8, theory),
        **with_error("beta", (), found.beta, "1", "growth rate over the galaxies' bias"),
    }


def main_result(comparisons: Comparisons, method: str, smoothing: float) -> xr.Dataset:
    """fσ8, β, the external flow, H0 and the noise; and each galaxy's two velocities."""
    one, catalog, grid = comparisons[method], comparisons.catalog, comparisons.gravity.grid
    fit, errors = one.fit(method, smoothing), one.systematic()
    found = measured_growth(comparisons, method, smoothing, spread=True)
    terms, covariance, weights = one.free_terms(fit)
    own = one.zero_points
    variables = {
        **_growth_variables(found, comparisons.theory),
        **_external_flow(terms[:3], covariance[:3, :3], weights[:, :3].T @ errors),
        **hubble_variables(terms[own], covariance[own, own], comparisons.cleaned),
        **_goodness(comparisons),
        "galaxy_sigma8": grid["galaxy_sigma8"].variable,
        "galaxy_sigma8_error": grid["galaxy_sigma8_error"].variable,
    }
    if METHODS[method].marginalises:
        bias = 1 + terms[-1], np.sqrt(covariance[-1, -1])
        variables |= with_error("tracer_bias", (), bias, "1", "exponent of the density in P(r|s)")
    predicted = fit.amplitude.value * fit.gain
    observed = one.data.values - fit.free @ terms - one.first_fit[0] - fit.prediction + predicted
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
    methods = distinct_methods(METHODS, unbiased=True)
    found = [[[fsigma8(one, m, r) for r in smoothings] for m in methods] for one in observers]
    return xr.Dataset(
        with_error("fsigma8", ["observer", "strategy", "smoothing"], found, "1", _FSIGMA8),
        _strategies(methods) | _smoothings(smoothings),
    )
