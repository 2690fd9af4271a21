"""Distance moduli and their pure errors, from the distances that a table gives."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION, variable
from pecvel.core.checks import Array, Mask
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import solar_stretch, unit_vectors
from pecvel.cosmology.parameters import Cosmology
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, distance_from_modulus, modulus_from_distance

_PLAUSIBLE_H0 = (10, 500)
#: A smaller share of a stated variance than this is lost in rounding and conventions.
DISCERNIBLE = 0.02


def _modulus(distance: Array) -> Array:
    mu = np.full(len(distance), np.nan)
    mu[distance > 0] = modulus_from_distance(distance[distance > 0])
    return mu


def moduli(values: Mapping[str, Array], cz: Array, glon: Array, glat: Array) -> dict[str, Array]:
    """`mu` and `mu_err` [mag], if there are distances. A log ratio refers to `cz` [km/s, CMB]."""
    if "distance" in values:
        relative = values["distance_err"] / values["distance"]
        return {"mu": _modulus(values["distance"]), "mu_err": relative / LN_PER_MAG}
    if "log_ratio" in values:
        # η = log10(s/d) has no scale of its own, so the default cosmology lends it one.
        nominal, cz = Cosmology(), np.nan_to_num(cz)
        stretch = solar_stretch(cz, unit_vectors(glon, glat))
        luminosity = stretch * comoving_distance(cz, nominal.omega_m) / nominal.h
        mu = _modulus(luminosity) - 5 * values["log_ratio"]
        return {"mu": mu, "mu_err": 5 * values["log_ratio_err"]}
    return {role: values[role] for role in ("mu", "mu_err") if role in values}


def by_method(
    catalog: xr.Dataset, values: Mapping[str, Array], methods: Sequence[str]
) -> xr.Dataset:
    """One entry for each method that measured a row, with the method as its `survey`.

    `values` holds `mu:METHOD` and `mu_err:METHOD` for every row of the table. A row whose methods
    do not account for its error, as some columns are absent, stays whole in the survey "combined".
    """
    rows = catalog["row"].values - 1
    mu, error = (
        np.array([*(values[f"{name}:{method}"][rows] for method in methods), catalog[name].values])
        for name in ("mu", "mu_err")
    )
    used = ~np.isnan(mu + error)
    weight = np.where(used, error**-2, 0)[:-1]
    explained = abs(error[-1] * np.sqrt(weight.sum(0)) - 1) < 0.1
    if not explained.any():
        return catalog
    # The methods may be listed from before the table's absolute scale was set.
    offset = np.nansum(weight * (mu[-1] - mu[:-1]), 0)[explained] / weight.sum(0)[explained]
    mu[:-1] += np.round(np.median(offset), 3)
    used[:-1] &= explained
    used[-1] = ~explained
    entry, method = np.nonzero(used.T)
    names = np.array([*methods, "combined"])
    found = {"mu": mu[method, entry], "mu_err": error[method, entry], "survey": names[method]}
    return catalog.isel({DIMENSION: entry}).assign({n: variable(n, v) for n, v in found.items()})


def velocity_term(velocity: float | Array, cz: Array) -> Array:
    """The error [mag] that an rms velocity gives a modulus at the redshift cz, both in km/s."""
    return velocity / np.maximum(abs(cz), 1) / LN_PER_MAG


def without_velocity(catalog: xr.Dataset, term: Array, lost: Mask | None = None) -> xr.Dataset:
    """The catalogue with `term` [mag] taken out of `mu_err` in quadrature.

    A row is `lost` where nothing discernible is left, unless the caller says otherwise. It gets the
    median of the others, or its stated error if that is smaller, and `errors_replaced` counts it.
    """
    if "mu_err" not in catalog or "sigma_ln" in catalog:
        raise InputError("only a table of moduli can hold a velocity term; leave it out")
    stated = catalog["mu_err"].values
    left = stated**2 - np.nan_to_num(term) ** 2
    lost = left < DISCERNIBLE * stated**2 if lost is None else lost
    if 2 * lost.sum() > len(lost):
        raise InputError(
            f"the velocity term leaves nothing of the errors of {lost.sum()} of {len(lost)} rows, "
            "so they cannot include it; correct it, or give --error-velocity 0"
        )
    pure = np.sqrt(np.where(lost, np.minimum(stated**2, np.median(left[~lost])), left))
    catalog = catalog.assign(mu_err=variable("mu_err", pure))
    return catalog.assign_attrs(error_velocity=0.0, errors_replaced=int(lost.sum()))


def check_hubble_flow(catalog: xr.Dataset, redshift: str) -> None:
    """Refuse redshifts and distances that are each possible, but in the wrong units."""
    if "mu" not in catalog or "cz_cmb" not in catalog:
        return
    distance = distance_from_modulus(catalog["mu"].values)
    far = distance > 30
    if far.sum() >= 3:
        hubble = np.median(catalog["cz_cmb"].values[far] / distance[far])
        if not _PLAUSIBLE_H0[0] < hubble < _PLAUSIBLE_H0[1]:
            raise InputError(
                f"the table implies H0 = {hubble:.3g} km/s/Mpc; check the unit of column "
                f"{redshift} (km/s for cz, none for z) and of the distances (Mpc or magnitudes)"
            )
