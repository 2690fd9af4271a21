"""Distances that are unbiased only at a fixed measured distance, and how to use them at a redshift.

A forward relation's distances and corrected ones both give ⟨r|d⟩. At a fixed true distance they
are drawn toward the middle of the sample: ln d rises by only γ < 1 for a unit of ln r, and by
Bayes' rule its variance is γ times that of ln r at a fixed d. Redshifts measure γ, whatever the
selection and the clustering.
"""

import numpy as np
import xarray as xr

from pecvel.catalogs.preparation import GENEROUS_DISPERSION, limit_distance
from pecvel.catalogs.schema import column, surveys_of, variable
from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.indicators.lognormal import corrected_distance

_HUBBLE_FLOW = 20.0
"""[Mpc/h] beyond which a redshift is a fair distance."""
_CLEARANCE = 2.0
"""Standard deviations of ln r."""
_STRETCH, _STRETCH_WIDTH = 0.15, 0.1
"""A prior on 1/γ − 1 at mid-depth, for surveys too small or too thin in redshift to measure it."""


def _log_expected(catalog: xr.Dataset) -> Array:
    """⟨ln r|d⟩, for a uniform density and no redshift cut."""
    power = 3 if catalog.attrs["relation"] == "forward" else -0.5
    return np.log(column(catalog, "distance")) + power * column(catalog, "sigma_ln") ** 2


def clear_of_cuts(catalog: xr.Dataset) -> np.ndarray:
    """The objects that the redshift cuts would hardly have lost, wherever they truly lie."""
    low, high = (
        limit_distance(catalog.attrs[f"cz_{end}"], catalog.attrs["omega_m"])
        for end in ("min", "max")
    )
    r, margin = np.exp(_log_expected(catalog)), GENEROUS_DISPERSION / HUBBLE
    reach = np.exp(_CLEARANCE * column(catalog, "sigma_ln"))
    return (low + margin < r / reach) & (r * reach < high - margin)


def rescaled(catalog: xr.Dataset) -> xr.Dataset:
    """A prepared catalogue of such distances, as one of an inverse relation.

    Each survey's ln d is stretched by 1/γ = 1 + k d, which is exact for a selection d^α exp(−d/D),
    and keeps the zero point that it has at a fixed d. What bias is left is smooth in redshift.
    """
    s, sigma = column(catalog, "redshift_distance"), column(catalog, "sigma_ln").copy()
    log_s, log_d = np.log(np.maximum(s, 1)), _log_expected(catalog)
    weight = (
        np.asarray(catalog.get("inlier_probability", 1)) * ~catalog["outlier"].values / sigma**2
    )
    anchors = clear_of_cuts(catalog) & (log_d > np.log(_HUBBLE_FLOW))
    survey = surveys_of(catalog)[1]
    for own in (survey == index for index in np.unique(survey)):
        far, anchor = (weight * own * rows for rows in (s > _HUBBLE_FLOW, anchors))
        if not far.any():
            continue
        zero = np.average(log_d - log_s, weights=anchor if anchor.any() else far)
        typical = np.average(s, weights=far)
        reach, lever = np.exp(log_d) / typical, far * (s / typical - 1)
        stretch = lever @ (log_s - log_d) + _STRETCH / _STRETCH_WIDTH**2
        stretch = np.clip(stretch / (lever @ reach + _STRETCH_WIDTH**-2), 0, 1)
        # One absurd modulus must stay a number.
        stretched = log_d + stretch * np.minimum(reach, 10)
        log_d[own] = (stretched + zero - np.average(stretched - log_s, weights=far))[own]
        sigma[own] *= np.sqrt(1 + stretch * np.maximum(s[own], 0) / typical)
    d = np.exp(log_d)
    found = {"distance": d, "corrected_distance": corrected_distance(d, sigma), "sigma_ln": sigma}
    added = {name: variable(name, values) for name, values in found.items()}
    return catalog.assign(added).assign_attrs(relation="inverse")
