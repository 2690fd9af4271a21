"""The growth rate from velocities alone, as a stored result."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.schema import DIMENSION, column
from pecvel.core.measured import with_error
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.scatter.variables import (
    Variables,
    catalog_variables,
    hubble_variables,
    sky_offset,
)
from pecvel.growth.alone.curve import FSIGMA8, Curve
from pecvel.growth.alone.fit import FEWEST_OBJECTS, AloneFit
from pecvel.growth.alone.settings import AloneSettings
from pecvel.growth.alone.summary import alone_verdict
from pecvel.growth.measurement import with_moduli
from pecvel.growth.results import s8_variables

_RAISED, _LOWERED = (2000.0, 4000.0), (16_000.0, 10_000.0)
"""The scan raises cz_min by each of the first, and lowers cz_max to each of the second [km/s]."""
_TRIAL, _MEANING = "trial_fsigma8", "growth rate times the linear sigma8"


def _curve_variables(fit: AloneFit, theory: LinearTheory) -> Variables:
    curve, trusting = fit.curve, fit.trusting
    single = {
        "fsigma8_limit": (curve.quantile(0.95), "95% upper limit of fsigma8"),
        "fsigma8_modelling_error": (fit.modelling * curve.fsigma8.value, "that from the damping"),
        "detection": (curve.sigmas_against(0), "standard errors by which fsigma8 is above 0"),
        "tension": (curve.sigmas_against(theory.fsigma8), "the same from the assumed cosmology's"),
    }
    perfect = "if the zero points neither drift nor vary across the sky"
    curves = {
        "log_likelihood": (curve, "ln likelihood, less its peak"),
        "log_likelihood_if_calibrated": (trusting, f"the same, {perfect}"),
    }
    return {
        **with_error("fsigma8", (), curve.fsigma8, "1", _MEANING),
        "fsigma8_interval": described("end", list(curve.interval), "1", "its 68% interval"),
        "end": labels("end", ["lower", "upper"], "end of an interval"),
        **{name: described((), value, "1", text) for name, (value, text) in single.items()},
        **with_error("fsigma8_if_calibrated", (), trusting.fsigma8, "1", f"fsigma8 {perfect}"),
        **s8_variables(curve.fsigma8, theory),
        _TRIAL: described(_TRIAL, FSIGMA8, "1", _MEANING),
        **{n: described(_TRIAL, x.log - x.log.max(), "1", t) for n, (x, t) in curves.items()},
    }


def _model_variables(fit: AloneFit) -> Variables:
    (speed, drift, sky, _), (chi2, offsets, covariance) = fit.surface.others, fit.at_best()
    return {
        **catalog_variables(fit.cleaned, drift, chi2),
        **with_error("sigma_v", (), speed, "km/s", "random velocity about the damped flow"),
        **sky_offset(sky),
        **with_error("fine_sky_offset", (), fit.edges, "1", "the same in multipoles 3 to 8"),
        **hubble_variables(offsets, covariance, fit.cleaned),
        "clustering": described((), fit.clustering, "1", "excess of close pairs of objects"),
        "damping": described((), fit.damping, "Mpc/h", "Gaussian smoothing of the flow"),
        "modes": described((), fit.modes.patterns.shape[1], "1", "patterns of flow in the fit"),
        "modes_suffice": described((), fit.modes.complete, "1", "whether they hold all that tells"),
    }


def _object_variables(fit: AloneFit) -> Variables:
    data, catalog = fit.velocities, fit.velocities.survey.catalog
    velocity, error = data.model.data.values, np.sqrt(data.model.distance_variance)
    pairs = np.c_[velocity, error] / data.survey.response[:, None]
    copied = {n: catalog[n].variable for n in ("id", "glon", "glat", "cz_cmb", "redshift_distance")}
    meaning = "velocity from the modulus, before any zero point is fitted"
    return copied | with_error("observed_velocity", [DIMENSION], pairs, "km/s", meaning)


def _scan(fit: AloneFit, settings: AloneSettings) -> Variables:
    """The fit again under each narrower cut that leaves enough objects, and loses some."""
    cz, low, high = column(fit.cleaned.catalog, "cz_cmb"), settings.cz_min, settings.cz_max
    found: dict[tuple[float, float], Curve] = {}
    for cut in [(low + more, high) for more in _RAISED] + [(low, less) for less in _LOWERED]:
        rows = (cut[0] <= cz) & (cz <= cut[1])
        if FEWEST_OBJECTS <= rows.sum() < 0.99 * len(rows):
            found[cut] = fit.among(rows)
    if not found:
        return {}
    values, ends = zip(*((x.fsigma8, x.interval) for x in found.values()), strict=True)
    return {
        "cut_cz": described(("cut", "end"), list(found), "km/s", "range of redshifts"),
        **with_error("fsigma8_by_cut", ["cut"], values, "1", "fsigma8 in that range"),
        "fsigma8_by_cut_interval": described(("cut", "end"), list(ends), "1", "its 68% interval"),
    }


@stamped("growth_alone")
def measure_alone(settings: AloneSettings, table: xr.Dataset, power: xr.Dataset) -> xr.Dataset:
    """`fsigma8`, `sigma_v` and `log_likelihood`; docs/growth-alone.md lists the rest."""
    s, theory = settings, LinearTheory.of(power)
    table = with_moduli(table.load(), s.relation, power)
    catalog = prepare(table, theory.omega_m, s.cz_min, s.cz_max, s.relation)
    fit = AloneFit(catalog, theory, s)
    variables = _curve_variables(fit, theory) | _model_variables(fit) | _object_variables(fit)
    result = xr.Dataset(variables | (_scan(fit, s) if s.scan else {})).assign_attrs(
        fit_cz_min=s.cz_min,
        fit_cz_max=s.cz_max,
        errors_replaced=table.attrs.get("errors_replaced", 0),
        relation=catalog.attrs["relation"],
        dropped=drop(catalog, {"outlier": ~fit.cleaned.kept}).attrs["dropped"],
        omega_m=theory.omega_m,
        prior_fsigma8=theory.fsigma8,
    )
    return result.assign_attrs(verdict=alone_verdict(result))
