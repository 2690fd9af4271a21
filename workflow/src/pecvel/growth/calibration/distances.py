"""From raw observables and redshifts to a catalogue of distances."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.merging import MAX_SURVEYS, group_redshift
from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.schema import (
    DIMENSION,
    LABELS,
    column,
    surveys_of,
    variable,
)
from pecvel.core.checks import Array, Mask
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.radial import smooth_selection
from pecvel.fields.scatter.model import LEFT_OUT
from pecvel.fields.wiener.prior import Prior
from pecvel.growth.calibration.fit import Calibration, fit_independent
from pecvel.growth.calibration.flow import CELL, with_flow
from pecvel.growth.calibration.moduli import moduli
from pecvel.growth.calibration.relations import OBSERVABLES, indicator_of, observables
from pecvel.growth.calibration.results import fit_variables, relation_points, relation_variables
from pecvel.growth.calibration.sample import Sample, placed
from pecvel.growth.calibration.settings import CalibrationSettings
from pecvel.growth.calibration.summary import calibration_verdict
from pecvel.indicators.lognormal import LN_PER_MAG, corrected_distance, distance_from_modulus

FEWEST_GALAXIES = 100
_RADIUS = 160.0
_FEW_OUTLIERS = 0.003
"""A share that is too small to distort the luminosity distribution."""
_MODULI = (10.0, 50.0)
"""[mag]. A catalogue with a modulus outside this range could not be read again."""


@stamped("calibration")
def make_distances(
    settings: CalibrationSettings, table: xr.Dataset, power: xr.Dataset
) -> xr.Dataset:
    """The galaxies with `mu` and `mu_err`; docs/calibration.md lists the relation's variables."""
    indicator, theory = indicator_of(table.load()), LinearTheory.of(power)
    omega_m = theory.omega_m
    catalog, cz, mag_limit = _usable(table, indicator, settings)
    used = _in_range(cz, settings)
    surveys = list(surveys_of(catalog)[0])
    if len(surveys) > MAX_SURVEYS:
        raise InputError(
            f"there are over {MAX_SURVEYS} surveys; combine them, or use --column survey="
        )
    depth = 1.01 * float(comoving_distance(settings.cz_max, omega_m))
    prior = Prior.of(theory, _RADIUS, CELL, depth)
    place = partial(placed, catalog, indicator, cz, used, mag_limit, settings.sigma_v, omega_m)
    everyone, first, found, drift = _fitted(place, used, settings, prior, OBSERVABLES[indicator][1])
    catalog = _with_outliers(catalog, everyone, first, used)
    fitted = int(catalog["fitted"].sum())
    catalog = _with_moduli(catalog, indicator, everyone, found, settings.h)
    corrections = "none"
    if mag_limit is not None:
        catalog, corrections = _forward(catalog, mag_limit, omega_m, settings.h), "lognormal, S(d)"
    variables = relation_variables(everyone, found, indicator)
    variables |= fit_variables(everyone.only(used), first, surveys)
    variables |= relation_points(everyone.only(used), found, first.inlier, indicator)
    variables["relation_drift"] = described((), drift, "mag", "its rms change with redshift")
    made = catalog.assign(variables).assign_attrs(
        indicator=indicator,
        relation=settings.relation,
        corrections=corrections,
        nominal_h=settings.h,
        galaxies_fitted=fitted,
        stated_errors=int(first.model.states.any()),
    )
    return made.assign_attrs(verdict=calibration_verdict(made))


def _fitted(
    place: Callable[..., Sample], used: Mask, settings: CalibrationSettings, prior: Prior, role: str
) -> tuple[Sample, Calibration, Calibration, float]:
    """All galaxies, the fit to those `used` without and with the flow, and its drift [mag]."""
    everyone = place()
    if not everyone.forward:
        _check_uncut(everyone.y[everyone.core], role)
    fit = partial(
        fit_independent,
        states=np.bincount(everyone.survey, everyone.x_error + everyone.y_error) > 0,
        usual_speed=float(np.sqrt(prior.velocity_variance() + settings.sigma_v**2)),
    )
    first, normal = fit(everyone.only(used), settings.curvature), used.copy()
    normal[used] = first.inlier > 0.5
    if not everyone.forward and np.mean(~normal[everyone.core]) > _FEW_OUTLIERS:
        everyone = place(normal)
        first = fit(everyone.only(used), settings.curvature)
    sample = everyone.only(used)
    found, drift = with_flow(sample, first, prior)
    if settings.curvature is None and found.curved and not found.shows_curvature:
        # A flow mimicked it.
        first = fit(sample, False)
        found, drift = with_flow(sample, first, prior)
    found = found._replace(covariance=found.covariance + drift.covariance)
    return everyone, first, found, drift.rms


def _usable(
    table: xr.Dataset, indicator: str, settings: CalibrationSettings
) -> tuple[xr.Dataset, Array, float | None]:
    """The observer's columns of the rows that have them all, and a forward relation's limit.

    Between them are the redshifts [km/s] of those rows' groups, in which every member has a vote.
    """
    roles, forward = list(OBSERVABLES[indicator]), settings.relation == "forward"
    if (forward or settings.mag_limit is not None) and "mag" not in roles:
        if "mag" not in table:
            raise InputError("a magnitude limit, and so the forward plane, needs the column mag")
        roles.append("mag")
    wanted = [*LABELS, "glon", "glat", "cz_cmb", "group_cz_cmb", *roles]
    wanted += [f"{role}_err" for role in roles]
    catalog = table[[name for name in dict.fromkeys(wanted) if name in table and name != "outlier"]]
    catalog["shared"] = DIMENSION, group_redshift(catalog)
    catalog = drop(catalog, {f"missing {role}": np.isnan(catalog[role].values) for role in roles})
    catalog.attrs = {k: v for k, v in catalog.attrs.items() if k not in ("h", "omega_m")}
    if settings.speed_min is not None:
        if not forward:
            raise InputError("a cut in linewidth or dispersion biases the inverse relation; "
                "use --relation forward, or leave it out")  # fmt: skip
        catalog = drop(catalog, {"below speed_min": column(catalog, roles[1]) < settings.speed_min})
    limit = settings.mag_limit
    if forward:
        limit = _sharp_limit(column(catalog, "mag"), limit)
    if limit is not None:
        catalog = drop(catalog, {"fainter than mag_limit": column(catalog, "mag") > limit})
    return catalog.drop_vars("shared"), catalog["shared"].values, limit if forward else None


def _sharp_limit(mag: Array, given: float | None) -> float:
    """The magnitude limit, `given` or found, provided that the counts end abruptly there."""
    limit = _edge(mag) if given is None else given
    kept = mag[mag <= limit]
    # Complete counts put a quarter of a sample in its last quarter magnitude.
    if np.sum(kept > limit - 0.25) < max(0.05 * len(kept), 1):
        raise InputError(
            f"the catalogue is not complete to magnitude {limit:.2f}, since its counts do not end "
            "abruptly there; give --mag-limit, to which it is complete"
        )
    return limit


def _edge(mag: Array) -> float:
    """The magnitude at which the counts fall most abruptly. Only bad values lie beyond it."""
    ordered = np.sort(mag)
    before, here, after = (np.searchsorted(ordered, ordered + x, "right") for x in (-0.25, 0, 0.25))
    fall = here - before - 5 * (after - here)
    # The faintest galaxy is the edge, unless another is so beyond chance.
    return float(ordered[-1 if fall[-1] > fall.max() - np.sqrt(abs(fall.max())) else fall.argmax()])


def _in_range(cz: Array, settings: CalibrationSettings) -> Mask:
    used = (settings.cz_min <= cz) & (cz <= settings.cz_max)
    if used.sum() < FEWEST_GALAXIES:
        raise InputError(
            f"{used.sum()} galaxies lie between {settings.cz_min:g} and {settings.cz_max:g} km/s, "
            f"too few to calibrate a relation (it takes {FEWEST_GALAXIES})"
        )
    return used


def _check_uncut(speed: Array, role: str) -> None:
    if np.sum(speed < speed.min() + 0.2 * speed.std()) > max(0.025 * len(speed), 10):
        raise InputError(
            f"the sample is cut at {role} = {speed.min():.3g}, which biases the inverse "
            "relation; use --relation forward"
        )


def _with_outliers(
    catalog: xr.Dataset, everyone: Sample, found: Calibration, used: Mask
) -> xr.Dataset:
    inlier = found.model.inlier_probability(everyone, found.model.residuals(everyone))
    inlier[used] = found.inlier
    fitted = used & (inlier > LEFT_OUT)
    return catalog.assign(
        fitted=described(DIMENSION, fitted, "1", "whether the galaxy weighs in the fit"),
        outlier_probability=described(
            DIMENSION, 1 - inlier, "1", "probability of being an outlier"
        ),
    )


def _with_moduli(
    catalog: xr.Dataset, indicator: str, everyone: Sample, found: Calibration, h: float
) -> xr.Dataset:
    """For distances in Mpc if H0 is 100 `h` km/s/Mpc."""
    mu, error, shifts = moduli(everyone, found, observables(catalog, indicator).apparent)
    mu = mu - np.log(h) / LN_PER_MAG
    meaning = "shift of mu for one standard deviation of each mode of the relation's errors"
    catalog = catalog.assign(
        mu=variable("mu", mu),
        mu_err=variable("mu_err", error),
        mu_calibration=described((DIMENSION, "calibration_mode"), shifts, "mag", meaning),
    )
    return drop(catalog, {"impossible modulus": (mu < _MODULI[0]) | (mu > _MODULI[1])})


def _forward(catalog: xr.Dataset, mag_limit: float, omega_m: float, h: float) -> xr.Dataset:
    """The prepared catalogue, whose d_c has the S^frw correction, with S counted by F/T.

    Selection acts on each member of a group, so its bias does not average down as errors do.
    """
    d = h * distance_from_modulus(column(catalog, "mu"))
    good = catalog["outlier_probability"].values < 0.5
    selection = smooth_selection(d[good], column(catalog, "mag")[good], mag_limit)
    sigma = LN_PER_MAG * column(catalog, "mu_err")
    bias = np.log(corrected_distance(d, sigma, selection) / corrected_distance(d, sigma))
    # As one more shift of the moduli, it is merged with the same weights.
    shifts = catalog["mu_calibration"].variable.pad(calibration_mode=(0, 1))
    shifts[:, -1] = bias
    catalog = catalog.assign(mu_calibration=shifts).assign_attrs(relation="forward")
    catalog = prepare(catalog, omega_m, None, None, h=h)
    bias = catalog["mu_calibration"].values[:, -1]
    corrected = column(catalog, "corrected_distance") * np.exp(bias)
    catalog = catalog.isel(calibration_mode=slice(-1))
    return catalog.assign(corrected_distance=variable("corrected_distance", corrected))
