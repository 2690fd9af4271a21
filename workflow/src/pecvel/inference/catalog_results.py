"""The stored variables that a map and a growth fit both have."""

import numpy as np
import xarray as xr
from scipy.special import chdtrc

from pecvel.catalogs.schema import directions
from pecvel.indicators.checks import Array
from pecvel.inference.cleaning import Cleaned
from pecvel.inference.measures import with_error
from pecvel.inference.noise_results import noise_variables, sky_coverage
from pecvel.inference.widths import Measured
from pecvel.storage import described

Variables = dict[str, xr.Variable]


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
