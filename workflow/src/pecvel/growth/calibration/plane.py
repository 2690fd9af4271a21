"""The Fundamental Plane of a table that has physical radii, but no positions or redshifts."""

import numpy as np
import xarray as xr
from scipy.special import log_ndtr

from pecvel.catalogs.reading.formats import Held
from pecvel.catalogs.reading.plane_table import read_plane_table
from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.optimum import jacobian, maximise
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.errors import InputError
from pecvel.growth.calibration.distances import FEWEST_GALAXIES
from pecvel.growth.calibration.results import point_variables
from pecvel.growth.calibration.settings import PlaneSettings
from pecvel.indicators.fundamental_plane import FORMS, PlanePopulation

ROLES = ("log_radius", "log_brightness", "log_dispersion")
_LOWER = np.tril_indices(3)
#: The units and long name of each column of `_planes`.
_MEANINGS = {
    "a": ("1", "coefficient of log_brightness"),
    "b": ("1", "coefficient of log_dispersion"),
    "c": ("dex", "zero point of log_radius"),
    "scatter": ("dex", "intrinsic scatter in log_radius"),
}


@stamped("plane")
def measure_plane(settings: PlaneSettings, held: Held | None = None) -> xr.Dataset:
    """`a`, `b`, `c` and `scatter` over `form`, with their errors."""
    table = read_plane_table(settings.path, settings, held)
    return fit_plane(table, settings.error_correlation)


def fit_plane(table: xr.Dataset, error_correlation: float) -> xr.Dataset:
    """`a`, `b`, `c` and `scatter` of ρ = a·i + b·s + c in each `form`, with their errors.

    The galaxies are a normal distribution in (ρ, i, s), blurred by their errors and cut at the
    lowest s. Errors of ρ and i have `error_correlation`. A `weight` undoes any other selection.
    """
    values = np.array([table[role].values for role in ROLES])
    if values.shape[1] < FEWEST_GALAXIES:
        raise InputError(f"a plane takes {FEWEST_GALAXIES} galaxies, not {values.shape[1]}")
    absent = xr.zeros_like(table[ROLES[0]])
    errors = np.array([table.get(f"{role}_err", absent).values for role in ROLES])
    correlation = np.eye(3)
    correlation[0, 1] = correlation[1, 0] = error_correlation
    noise = correlation[:, :, None] * errors * errors[:, None]
    weight = table.get("weight", absent + 1).values
    try:
        centre, root = values.mean(axis=1), np.linalg.cholesky(np.cov(values))
    except np.linalg.LinAlgError:
        raise InputError("the three observables do not vary independently; check them") from None

    def population(p: Array) -> tuple[Array, Array]:
        mixing = np.eye(3)
        mixing[_LOWER] += p[3:]
        return centre + root @ p[:3], root @ mixing @ mixing.T @ root.T

    def terms(p: Array) -> Array:
        return weight / weight.mean() * _log_likelihood(values, noise, *population(p))

    best, covariance = maximise(terms, np.zeros(9), "the plane")
    slopes = jacobian(lambda p: _planes(*population(p)).ravel(), best)
    found = _planes(*population(best))
    error = np.sqrt(np.sum(slopes @ covariance * slopes, axis=1)).reshape(found.shape)
    variables: dict[str, xr.Variable] = {}
    for index, (name, meaning) in enumerate(_MEANINGS.items()):
        variables |= with_error(name, ["form"], np.c_[found[:, index], error[:, index]], *meaning)
    a, b, c, _ = found[FORMS.index("forward")]
    edge = a * values[1] + b * values[2] + c
    names = [("dex", "a·i + b·s + c of the forward plane"), ("dex", "log radius ρ")]
    variables |= point_variables(edge, values[0], edge, names)
    variables["point_weight"] = described("point", weight, "1", "weight of the galaxy in the fit")
    form = labels("form", (*FORMS, "orthogonal"), "direction in which the scatter is least")
    return xr.Dataset(variables, {"form": form}, {"galaxies": values.shape[1]})


def _log_likelihood(values: Array, noise: Array, mean: Array, covariance: Array) -> Array:
    """Of each galaxy, as a product of one-dimensional conditionals: no 3 × 3 inverse is needed."""
    total, offset = covariance[:, :, None] + noise, values - mean[:, None]
    result = -log_ndtr((mean[2] - values[2].min()) / np.sqrt(total[2, 2]))
    for _ in range(3):
        result = result - (offset[0] ** 2 / total[0, 0] + np.log(total[0, 0])) / 2
        slope = total[1:, 0] / total[0, 0]
        offset, total = (
            offset[1:] - slope * offset[0],
            total[1:, 1:] - slope[:, None] * total[0, 1:],
        )
    return result


def _planes(mean: Array, covariance: Array) -> Array:
    """a, b, c and the scatter in ρ, for each of `FORMS` and then the orthogonal fit."""
    planes = map(PlanePopulation(mean, covariance, 0.0).plane, FORMS)
    variances, axes = np.linalg.eigh(covariance)
    normal = axes[:, 0] / axes[0, 0]
    orthogonal = (-normal[1], -normal[2], normal @ mean, np.sqrt(variances[0]) / abs(axes[0, 0]))
    return np.array([*((p.a, p.b, p.c, p.scatter) for p in planes), orthogonal])
