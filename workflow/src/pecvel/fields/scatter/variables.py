"""The stored variables that say how well a model describes its catalogue, and what it gives."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy.spatial import KDTree
from scipy.special import chdtrc

from pecvel.catalogs.schema import directions
from pecvel.core.checks import Array
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.core.units import HUBBLE
from pecvel.cosmology.frames import even_directions
from pecvel.fields.scatter.cleaning import Cleaned
from pecvel.fields.scatter.model import ErrorModel

Variables = dict[str, xr.Variable]

_PER_PATCH, _PATCHES = 5, (12, 200)
_DISAGREE = 0.003
"""A chance so small that zero points are taken to differ."""


def noise_variables(noise: ErrorModel, surveys: Sequence[str]) -> Variables:
    """`error_scale`, `sample_error_scale(sample)` and `outlier_share`; a NaN error means given."""
    scale, error = noise.error_scale
    weight = np.nan_to_num((scale / error) ** 2, nan=1.0)
    overall = np.exp(np.average(np.log(scale), weights=weight))
    pair = overall, overall * np.sum((scale / error) ** 2) ** -0.5
    return {
        "sample": labels("sample", surveys, "survey with a zero point of its own"),
        **with_error("error_scale", (), pair, "1", "fitted over stated distance errors"),
        **with_error(
            "sample_error_scale", ["sample"], np.c_[scale, error], "1", "the same, by survey"
        ),
        **with_error("outlier_share", (), noise.outlier_share, "1", "share of outliers"),
    }


def sky_coverage(direction: Array) -> Variables:
    """`sky_fraction`: the share of equal patches of sky that hold any of these unit vectors.

    The patches are so large that an even survey leaves under one in a hundred empty.
    """
    patches = even_directions(int(np.clip(len(direction) // _PER_PATCH, *_PATCHES)))
    share = len(np.unique(KDTree(patches).query(direction)[1])) / len(patches)
    return {"sky_fraction": described((), share, "1", "share of the sky that has objects")}


def catalog_variables(cleaned: Cleaned, drift: Measured, chi2: float) -> Variables:
    """The noise, the size of the `drift`, χ² and the sky covered. A NaN error means given."""
    noise, local = cleaned.noise, cleaned.local
    found = {
        **noise_variables(noise, cleaned.surveys),
        **with_error("sigma_v", (), noise.sigma_v, "km/s", "random velocity about the flow"),
        "sigma_v_measured": described((), noise.measures_sigma_v, "1", "whether the data give it"),
        **with_error("zero_point_drift", (), drift, "1", "rms drift of ln d with redshift"),
        "chi2_per_object": described((), chi2, "1", "chi-squared under the fitted model"),
        **sky_coverage(directions(cleaned.catalog)),
    }
    if local:
        found |= with_error("sigma_v_local", (), local.sigma_v, "km/s", "sigma_v of our neighbours")
    return found


def hubble_variables(offsets: Array, covariance: Array, cleaned: Cleaned) -> Variables:
    """H0 overall and by survey, from the surveys' `offsets` in ln d and their `covariance`.

    Where the surveys disagree, their scatter is added to the overall error.
    """
    catalog, surveys = cleaned.catalog, cleaned.surveys
    own, unit = np.sqrt(np.diag(covariance)), "km/s/Mpc"
    # Distances that were calibrated on redshifts have only the H0 that was assumed for them.
    used = ~np.isin(surveys, json.loads(catalog.attrs.get("assumed_scales", "[]")))
    scale = np.nan if "nominal_h" in catalog.attrs else HUBBLE * catalog.attrs["h"]
    each = np.where(used, scale * np.exp(-offsets), np.nan)[:, None] * np.c_[np.ones(len(own)), own]
    offsets, covariance = offsets[used], covariance[np.ix_(used, used)]
    share = 1 / np.diag(covariance) / np.sum(1 / np.diag(covariance))
    mean = share @ offsets
    # The flow moves all surveys alike, so only their differences tell whether they agree.
    apart, degrees = np.diff(np.eye(len(offsets)), axis=0), max(len(offsets) - 1, 1)
    chi2 = offsets @ apart.T @ np.linalg.solve(apart @ covariance @ apart.T, apart @ offsets)
    agree = chdtrc(degrees, chi2) > _DISAGREE
    error = np.sqrt(share @ covariance @ share + (not agree) * share @ (offsets - mean) ** 2)
    overall = scale * np.exp(-mean) * np.array([1, error])
    return {
        **with_error("H0", (), overall, unit, "Hubble constant on the catalogue's distance scale"),
        **with_error("sample_H0", ["sample"], each, unit, "H0 of each survey"),
        "samples_agree": described((), agree, "1", "whether the surveys' zero points do"),
    }


def sky_offset(size: Measured) -> Variables:
    """`sky_offset` and its error."""
    return with_error("sky_offset", (), size, "1", "rms offset of ln d across the sky")


def flow_chances(
    name: str, dims: tuple[str, ...], flow: Array, total: Array, more: Array
) -> Variables:
    """P(a larger χ²) for flows (..., 3) with the covariance `total`, and with `more` added."""

    def chance(covariance: Array) -> Array:
        inverse = np.linalg.pinv(np.nan_to_num(covariance), 1e-6, hermitian=True)
        return chdtrc(3, np.einsum("...p,...pq,...q->...", flow, inverse, flow))

    meaning = f"chance under LCDM of a {name} as unusual"
    return {
        f"{name}_p": described(dims, chance(total + more), "1", meaning),
        f"{name}_p_statistical": described(
            dims, chance(total), "1", f"{meaning}, if well calibrated"
        ),
    }
