"""From raw observables and redshifts to a catalogue of distances."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.schema import (
    DIMENSION,
    LABELS,
    column,
    directions,
    heliocentric_stretch,
    variable,
)
from pecvel.cosmology.distances import comoving_distance, velocity_response
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.fields.gravity.counts import sharp_limit
from pecvel.fields.wiener.prior import Prior
from pecvel.indicators.checks import Array
from pecvel.indicators.lognormal import (
    LN_PER_MAG,
    corrected_distance,
    distance_from_modulus,
    modulus_from_distance,
)
from pecvel.indicators.smooth_selection import smooth_selection
from pecvel.inference.calibration.fit import CELL, Calibration, fit_independent, with_flow
from pecvel.inference.calibration.regression import Regression
from pecvel.inference.calibration.relations import OBSERVABLES, indicator_of, observables
from pecvel.inference.measures import with_error
from pecvel.storage import described, labels

FEWEST_GALAXIES = 100
CLIP = 4.0
"""Galaxies this many standard deviations off the relation are left out of its fit."""
_RADIUS = 160.0


@dataclass(frozen=True)
class Request:
    """What to fit; `pecvel.stages.calibration.Settings` describes each field."""

    relation: str
    curvature: bool
    mag_limit: float | None
    speed_min: float | None
    cz_min: float
    cz_max: float
    sigma_v: float
    h: float


def calibrate(
    table: xr.Dataset, request: Request, power: Spectrum, growth_rate: float, omega_m: float
) -> xr.Dataset:
    """The table's galaxies with `mu` and `mu_err`, and the relation that gave them."""
    indicator = indicator_of(table)
    catalog, mag_limit = _usable(table, indicator, request)
    prior = Prior(
        power, growth_rate, _RADIUS, CELL, 1.01 * float(comoving_distance(request.cz_max, omega_m))
    )
    usual = float(np.sqrt(prior.velocity_variance() + request.sigma_v**2))
    cz = column(catalog, "cz_cmb")
    used = (request.cz_min <= cz) & (cz <= request.cz_max)
    for clipped in (False, True):
        sample = catalog.isel({DIMENSION: used})
        regression = _regression(sample, indicator, request, mag_limit, omega_m)
        found = fit_independent(regression, usual)
        if not clipped:
            moments = regression.moments(found.coefficients, found.scatter.value)
            variance = moments.variance + (moments.per_speed * found.speed.value) ** 2
            used[used] = (regression.y - moments.mean) ** 2 < CLIP**2 * variance
    s = comoving_distance(column(sample, "cz_cmb"), omega_m)
    found = with_flow(regression, found, prior, directions(sample), s)
    if not abs(found.coefficients[1]) > 5 * np.sqrt(found.covariance[1, 1]):
        raise InputError("the observables show no relation to measure distances by; check them")
    catalog["fitted"] = described(DIMENSION, used, "1", "whether the galaxy entered the fit")
    catalog = _with_moduli(catalog, indicator, regression, found, request.h)
    corrections = "none"
    if mag_limit is not None:
        catalog, corrections = _forward(catalog, mag_limit, omega_m, request.h), "lognormal, S(d)"
    return catalog.assign(_parameters(regression, found, indicator)).assign_attrs(
        indicator=indicator,
        relation=request.relation,
        corrections=corrections,
        nominal_h=request.h,
        galaxies_fitted=int(used.sum()),
    )


def _usable(table: xr.Dataset, indicator: str, request: Request) -> tuple[xr.Dataset, float | None]:
    """The observer's columns of the rows that have them all, and a forward relation's limit."""
    roles, forward = list(OBSERVABLES[indicator]), request.relation == "forward"
    if (forward or request.mag_limit is not None) and "mag" not in roles:
        if "mag" not in table:
            raise InputError("a magnitude limit, and so the forward plane, needs the column mag")
        roles.append("mag")
    wanted = [*LABELS, "glon", "glat", "cz_cmb", *roles, *(f"{role}_err" for role in roles)]
    catalog = table[[name for name in wanted if name in table and name != "outlier"]]
    catalog = drop(catalog, {f"missing {role}": np.isnan(catalog[role].values) for role in roles})
    catalog.attrs = {k: v for k, v in catalog.attrs.items() if k not in ("h", "omega_m")}
    if request.speed_min is not None:
        if not forward:
            raise InputError("a cut in linewidth or dispersion biases the inverse relation; "
                "use --relation forward, or leave it out")  # fmt: skip
        catalog = drop(catalog, {"below speed_min": column(catalog, roles[1]) < request.speed_min})
    limit = request.mag_limit
    if forward:
        limit = sharp_limit(column(catalog, "mag"), limit)
    if limit is not None:
        catalog = drop(catalog, {"fainter than mag_limit": column(catalog, "mag") > limit})
    speed = column(catalog, roles[1])
    lowest = np.sum(speed < speed.min() + 0.2 * speed.std())
    if not forward and lowest > max(0.025 * len(speed), 10):
        raise InputError(
            f"the sample is cut at {roles[1]} = {speed.min():.3g}, which biases the inverse "
            "relation; use --relation forward"
        )
    return catalog, limit if forward else None


def _regression(
    sample: xr.Dataset, indicator: str, request: Request, mag_limit: float | None, omega_m: float
) -> Regression:
    if (count := sample.sizes[DIMENSION]) < FEWEST_GALAXIES:
        raise InputError(
            f"{count} galaxies lie between {request.cz_min:g} and {request.cz_max:g} km/s, too few "
            f"to calibrate a relation (it takes {FEWEST_GALAXIES})"
        )
    cz = column(sample, "cz_cmb")
    s = comoving_distance(cz, omega_m)
    modulus = modulus_from_distance(s * heliocentric_stretch(sample))
    return Regression(
        observables(sample, indicator),
        modulus,
        velocity_response(cz, omega_m) / s / LN_PER_MAG,
        (modulus.min(), modulus.max()),
        request.sigma_v,
        request.curvature,
        None if mag_limit is None else mag_limit - column(sample, "mag"),
    )


def _with_moduli(
    catalog: xr.Dataset, indicator: str, regression: Regression, found: Calibration, h: float
) -> xr.Dataset:
    """Eqs 10 and 18, for distances in Mpc if H0 is 100 `h` km/s/Mpc."""
    data, relation, terms = observables(catalog, indicator), regression.relation, found.coefficients
    if regression.forward:
        absolute = relation.design(data.speed, data.others) @ terms
        slope = relation.slope(terms, data.speed)
        error = np.hypot(found.scatter.value, slope * data.speed_error)
    else:
        absolute = relation.solve(terms, data.speed, data.others)
        error = np.hypot(found.scatter.value, data.speed_error) / relation.slope(terms, absolute)
    mu: Array = data.apparent - absolute - np.log(h) / LN_PER_MAG
    moduli = {"mu": mu, "mu_err": np.hypot(error, data.apparent_error)}
    catalog = catalog.assign({name: variable(name, values) for name, values in moduli.items()})
    design = relation.design(data.speed if regression.forward else absolute, data.others)
    response = -design if regression.forward else design / relation.slope(terms, absolute)[:, None]
    response, weight = np.nan_to_num(response), np.nan_to_num(moduli["mu_err"] ** -2)
    shifts = response @ np.linalg.cholesky(found.covariance)
    catalog["mu_calibration"] = described(
        (DIMENSION, "calibration_mode"),
        shifts - np.average(shifts, axis=0, weights=weight),
        "mag",
        "shift of mu for one standard deviation of each mode of the relation's errors",
    )
    return drop(catalog, {"beyond the turn of the curved relation": np.isnan(mu)})


def _forward(catalog: xr.Dataset, mag_limit: float, omega_m: float, h: float) -> xr.Dataset:
    """The prepared catalogue, whose d_c has the S^frw correction, with S counted by F/T."""
    luminosity_distance = h * distance_from_modulus(column(catalog, "mu"))
    selection = smooth_selection(luminosity_distance, column(catalog, "mag"), mag_limit)
    catalog = prepare(catalog.assign_attrs(relation="forward"), omega_m, None, None, h=h)
    stretch, sigma = heliocentric_stretch(catalog), column(catalog, "sigma_ln")
    corrected = corrected_distance(stretch * column(catalog, "distance"), sigma, selection)
    return catalog.assign(corrected_distance=variable("corrected_distance", corrected / stretch))


def _parameters(
    regression: Regression, found: Calibration, indicator: str
) -> dict[str, xr.Variable]:
    """For the plane, −5ρ is turned back into ρ."""
    names = ["zero_point", "slope", *["curvature"] * regression.curved]
    names += ["brightness_slope"] * (indicator == "plane")
    to_rho, scale = -0.2 if indicator == "plane" else 1.0, np.ones(len(names))
    y_scale, x_scale = (to_rho, 1.0) if regression.forward else (1.0, to_rho)
    scale[1 : 2 + regression.curved] = x_scale ** -np.arange(1.0, 2 + regression.curved)
    scale *= y_scale
    covariance = found.covariance * np.outer(scale, scale)
    y, x = ("dex" if indicator == "plane" else "mag", "dex")[:: 1 if regression.forward else -1]
    units = {"zero_point": y, "slope": f"{y}/{x}", "curvature": f"{y}/{x}^2"}
    variables: dict[str, xr.Variable] = {}
    pairs = zip(names, found.coefficients * scale, np.sqrt(np.diag(covariance)), strict=True)
    for name, *pair in pairs:
        meaning = f"{name.replace('_', ' ')} of the relation"
        variables |= with_error(name, (), pair, units.get(name, "1"), meaning)
    scatter = np.multiply(found.scatter, abs(y_scale))
    variables |= with_error("scatter", (), scatter, y, "scatter beyond the stated errors")
    variables |= with_error("velocity_rms", (), found.speed, "km/s", "rms line-of-sight velocity")
    pivot = regression.relation.pivot * x_scale
    variables["pivot"] = described((), pivot, x, "value of the regressor at the zero point")
    for centre in regression.relation.centre:
        variables["brightness_pivot"] = described((), centre, "dex", "log_brightness there")
    dims = ("coefficient", "other_coefficient")
    variables["covariance"] = described(dims, covariance, "as the coefficients", "their covariance")
    return variables | {dim: labels(dim, names, "coefficient of the relation") for dim in dims}
