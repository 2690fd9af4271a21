"""From a table of redshifts and moduli to the survey of the sky that the estimators take."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import xarray as xr
from scipy.special import ndtri

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.merging import merge
from pecvel.catalogs.schema import DIMENSION, column, heliocentric_stretch, surveys_of, variable
from pecvel.core.checks import Array, single
from pecvel.core.units import HUBBLE
from pecvel.cosmology.distances import comoving_distance
from pecvel.errors import InputError
from pecvel.indicators.lognormal import (
    corrected_distance,
    distance_from_modulus,
    sigma_ln_from_magnitudes,
)

RELATIONS = ("inverse", "forward", "corrected")
OUTLIER_SIGMAS = 4.0
GENEROUS_DISPERSION = 500.0
"""A peculiar velocity [km/s] that is ordinary even in the infall around a cluster."""

_SCATTER = GENEROUS_DISPERSION / HUBBLE
_DISTANCES = ("distance", "corrected_distance")
_FOR_ZERO_POINT, _FOR_SCATTER = 3, 10
"""The fewest objects from which a survey's own are taken in looking for outliers."""


def prepare(
    table: xr.Dataset,
    omega_m: float,
    cz_min: float | None,
    cz_max: float | None,
    relation: str = "inverse",
    h: float | None = None,
) -> xr.Dataset:
    """The schema's survey of the sky, with distances in Mpc/h, `members` and `outlier`.

    Groups and repeated objects are merged, and then cut to cz_min ≤ cz_cmb ≤ cz_max [km/s]; None
    is no cut. Without `h`, it is fitted to the Hubble flow. A table that declares its own
    `relation` keeps it. One that already has its distances and h, such as a mock, is only cut.
    """
    relation = _relation(table, relation)
    low = max(-np.inf if cz_min is None else cz_min, table.attrs.get("cz_min", -np.inf))
    high = min(np.inf if cz_max is None else cz_max, table.attrs.get("cz_max", np.inf))
    if not low < high:
        raise InputError(f"cz_min ({low:g} km/s) must be below cz_max ({high:g} km/s)")
    ready = "h" in table.attrs and all(n in table for n in ("redshift_distance", *_DISTANCES))
    if not ready and "mu" not in table:
        raise InputError(
            "the catalogue has no distances; name mu, distance or log_ratio, and its _err, "
            "with --column ROLE=NAME"
        )
    catalog = table if ready else merge(table)
    cz = column(catalog, "cz_cmb")
    catalog = drop(catalog, {"below cz_min": cz < low, "above cz_max": cz > high})
    if not ready:
        catalog = _with_distances(catalog, omega_m, relation)
        h = fit_h(catalog) if h is None else h
    if h is not None:
        catalog = with_h(catalog, h)
    count = catalog.sizes[DIMENSION]
    if "id" not in catalog:
        catalog["id"] = variable("id", np.asarray(catalog.get("row", np.arange(count))))
    if "members" not in catalog:
        catalog["members"] = variable("members", np.ones(count, np.int64))
    catalog["outlier"] = variable("outlier", outliers(catalog))
    return catalog.assign_attrs(cz_min=float(low), cz_max=float(high), relation=relation)


def limit_distance(cz: float, omega_m: float) -> float:
    """The comoving distance [Mpc/h] of a cut at `cz` [km/s]; no cut stays infinite."""
    return float(comoving_distance(cz, omega_m)) if np.isfinite(cz) else cz


def _relation(table: xr.Dataset, asked: str) -> str:
    if asked not in RELATIONS:
        raise InputError(f"unknown relation {asked!r}; use one of {', '.join(RELATIONS)}")
    declared = table.attrs.get("relation", asked)
    if asked not in ("inverse", declared):
        raise InputError(f"the catalogue declares the relation {declared!r}; leave out {asked!r}")
    return declared


def _with_distances(catalog: xr.Dataset, omega_m: float, relation: str) -> xr.Dataset:
    """The catalogue with s, σ_ln, and its d and d_c for h = 1."""
    cz, sigma = column(catalog, "cz_cmb"), sigma_ln_from_magnitudes(column(catalog, "mu_err"))
    d = distance_from_modulus(column(catalog, "mu")) / heliocentric_stretch(catalog)
    found = {
        "redshift_distance": comoving_distance(cz, omega_m),
        "distance": d,
        "corrected_distance": d if relation == "corrected" else corrected_distance(d, sigma),
        "sigma_ln": sigma,
    }
    added = {name: variable(name, values) for name, values in found.items()}
    return catalog.assign(added).assign_attrs(omega_m=omega_m, h=1.0)


def with_h(catalog: xr.Dataset, h: float) -> xr.Dataset:
    """A prepared catalogue with d and d_c [Mpc/h] for another h. Moduli and s do not change."""
    if not 0.1 <= single("h", h) <= 5:
        raise InputError(f"h = {h:g} is implausible: it is H0 in units of 100 km/s/Mpc")
    scale = h / catalog.attrs["h"]
    scaled = {name: variable(name, catalog[name].values * scale) for name in _DISTANCES}
    return catalog.assign(scaled).assign_attrs(h=float(h))


def distance_kind(catalog: xr.Dataset) -> Literal["unbiased", "forward", "corrected"]:
    """The word "unbiased" if a prepared catalogue's d_c is so at a fixed true distance.

    Otherwise it is the relation: those distances can be trusted only at a fixed measured one.
    """
    if catalog.attrs["relation"] == "corrected":
        return "corrected"
    lognormal = corrected_distance(column(catalog, "distance"), column(catalog, "sigma_ln"))
    uncorrected = np.allclose(lognormal, column(catalog, "corrected_distance"))
    return "forward" if catalog.attrs["relation"] == "forward" and uncorrected else "unbiased"


def _hubble_data(catalog: xr.Dataset) -> tuple[Array, Array, Array]:
    return (
        column(catalog, "redshift_distance"),
        column(catalog, "distance"),
        column(catalog, "sigma_ln"),
    )


def _median_ratio(s: Array, d: Array, sigma: Array) -> float:
    """The weighted median of s/d, for s > 0. No one object can outweigh the rest."""
    weight = 1 / (sigma**2 + (_SCATTER / s) ** 2)
    weight = np.minimum(weight, 3 * np.median(weight))
    return float(np.quantile(s / d, 0.5, weights=weight, method="inverted_cdf"))


def fit_h(catalog: xr.Dataset) -> float:
    """The h = H0/(100 km/s/Mpc) at which a prepared catalogue's weighted median of s/d is 1."""
    s, d, sigma = _hubble_data(catalog)
    flow = s > _SCATTER
    if not flow.any():
        raise InputError(f"no object is beyond {GENEROUS_DISPERSION:g} km/s to fit h to; give h")
    return catalog.attrs["h"] * _median_ratio(s[flow], d[flow], sigma[flow])


def aligned_distance(catalog: xr.Dataset) -> Array:
    """Each d [Mpc/h], scaled so that its own survey follows the Hubble flow in the median."""
    s, d, sigma = _hubble_data(catalog)
    d = d.copy()
    for own, flow in _surveys_with(_FOR_ZERO_POINT, catalog):
        d[own] *= _median_ratio(s[flow], d[flow], sigma[flow])
    return d


def _surveys_with(fewest: int, catalog: xr.Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows of each survey with `fewest` or more in the Hubble flow, and those in it."""
    names, survey = surveys_of(catalog)
    receding = column(catalog, "redshift_distance") > _SCATTER
    for own in (survey == index for index in range(len(names))):
        if np.sum(own & receding) >= fewest:
            yield own, own & receding


def outliers(catalog: xr.Dataset) -> np.ndarray:
    """Whether each object's Hubble residual ln(s/d) exceeds `OUTLIER_SIGMAS` times its error.

    The error includes `GENEROUS_DISPERSION`, and is raised for a survey that understates it. The
    logarithm is softened to an inverse hyperbolic sine, which turns linear where velocities
    outweigh distances, so s may be tiny or negative.
    """
    (s, _, sigma), d, soft = _hubble_data(catalog), aligned_distance(catalog), 2 * _SCATTER
    residual = np.arcsinh(s / soft) - np.arcsinh(d / soft)
    error, motion = sigma * d / np.hypot(d, soft), _SCATTER / np.hypot(np.minimum(s, d), soft)
    for own, flow in _surveys_with(_FOR_SCATTER, catalog):
        telling = flow & (error / motion >= np.median((error / motion)[flow]))
        error[own] *= max(1, np.median(abs(residual / error)[telling]) / ndtri(0.75))
    return abs(residual) > OUTLIER_SIGMAS * np.hypot(error, motion)
