"""The stored variables of a velocity-gravity comparison."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import xarray as xr

from pecvel.errors import InputError
from pecvel.inference.calibration.scale import hubble_scale
from pecvel.inference.growth.amplitude import growth_of
from pecvel.inference.growth.comparison import Comparisons
from pecvel.inference.growth.methods import METHODS
from pecvel.inference.measures import with_error
from pecvel.inference.widths import Measured
from pecvel.mesh.dataset import AXES
from pecvel.storage import described, labels

_UNFITTED = Measured(np.nan, np.nan)
_FSIGMA8 = "growth rate times the linear sigma8"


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


def main_result(comparisons: Comparisons, method: str, smoothing: float) -> xr.Dataset:
    """fσ8, β, the external flow, H0 and σ_v; and each galaxy's observed and predicted velocity."""
    one, catalog, grid = comparisons[method], comparisons.catalog, comparisons.gravity.grid
    fit = one.fit(method, smoothing)
    growth, beta = growth_of(fit.amplitude, grid)
    terms, errors = one.free_terms(fit)
    hubble = hubble_scale(catalog.attrs) * np.exp(-terms[3])
    flow = np.c_[terms[:3], errors[:3]]
    variables = {
        **with_error("fsigma8", (), growth, "1", _FSIGMA8),
        **with_error("beta", (), beta, "1", "growth rate over the galaxies' bias"),
        **with_error("external_flow", ["component"], flow, "km/s", "flow that the grid lacks"),
        **with_error("H0", (), (hubble, hubble * errors[3]), "km/s/Mpc", "zero point, as H0"),
        **with_error("sigma_v", (), one.noise.sigma_v, "km/s", "motion about the prediction"),
        "error_scale": described((), one.noise.error_scale, "1", "fitted over stated errors"),
        "galaxy_sigma8": grid["galaxy_sigma8"].variable,
        "galaxy_sigma8_error": grid["galaxy_sigma8_error"].variable,
    }
    response = one.survey.response
    observed = one.values - fit.free @ terms - fit.prediction + fit.amplitude.value * fit.gain
    per_galaxy = {
        "observed_velocity": (observed, "measured velocity, less the fitted free terms"),
        "observed_velocity_error": (np.sqrt(one.variance), "its independent error"),
        "predicted_velocity": (fit.amplitude.value * fit.gain, "velocity for the fitted beta"),
    }
    for name, (values, meaning) in per_galaxy.items():
        variables[name] = described("galaxy", values / response, "km/s", meaning)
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
    """`fsigma8(observer, strategy, smoothing)` and its error, by all of `METHODS`."""
    found = [[[fsigma8(one, m, r) for r in smoothings] for m in METHODS] for one in observers]
    return xr.Dataset(
        with_error("fsigma8", ["observer", "strategy", "smoothing"], found, "1", _FSIGMA8),
        _strategies(METHODS) | _smoothings(smoothings),
    )
