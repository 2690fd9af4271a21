"""The stored variables of a fitted relation, and the verdict on it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.fields.scatter.variables import noise_variables, sky_coverage
from pecvel.growth.calibration.fit import Calibration
from pecvel.growth.calibration.relations import lesser_surveys
from pecvel.growth.calibration.sample import Sample

#: What turns Q into the quantity that is shown, and the units and names of the speed and of that.
_AXES = {
    "tully-fisher": (1.0, ("dex", "log linewidth η"), ("mag", "absolute magnitude M − 5 log h")),
    "plane": (-0.2, ("dex", "log dispersion s"), ("dex", "log radius ρ")),
}


def relation_variables(
    sample: Sample, found: Calibration, indicator: str
) -> dict[str, xr.Variable]:
    """The coefficients, pivots and scatter. For the plane, −5ρ is turned back into ρ."""
    scale_of_q, unit_of_q = (-0.2, "dex") if indicator == "plane" else (1.0, "mag")
    y_scale, x_scale = (scale_of_q, 1.0) if sample.forward else (1.0, scale_of_q)
    y, x = (unit_of_q, "dex") if sample.forward else ("dex", unit_of_q)
    places = {"zero_point": 0, "slope": 1} | ({"curvature": 2} if found.curved else {})
    places |= {"brightness_slope": 4} if indicator == "plane" else {}
    names, kept = list(places), list(places.values())
    scale = y_scale / x_scale ** np.array([0, 1, 2, 0, 0])[kept]
    covariance = found.covariance[np.ix_(kept, kept)] * np.outer(scale, scale)
    values = np.hstack(found.model.relation)[kept] * scale
    units = {"zero_point": y, "slope": f"{y}/{x}", "curvature": f"{y}/{x}^2"}
    variables: dict[str, xr.Variable] = {}
    for name, *pair in zip(names, values, np.sqrt(np.diag(covariance)), strict=True):
        meaning = f"{name.replace('_', ' ')} of the relation"
        variables |= with_error(name, (), pair, units.get(name, "1"), meaning)
    if found.curved:
        bend = np.exp(found.model.relation.bend) * np.array([1, np.sqrt(found.covariance[3, 3])])
        variables |= with_error("bend", (), bend, "1", "change of slope at which the curve ends")
    scatter = np.exp(found.model.scatter[0]) * abs(y_scale) * np.array([1, found.scatter_error])
    variables |= with_error("scatter", (), scatter, y, "intrinsic scatter at the pivot")
    pivot = sample.pivot * x_scale
    variables["pivot"] = described((), pivot, x, "value of the regressor at the zero point")
    if indicator == "plane":
        variables["brightness_pivot"] = described(
            (), sample.centre[0], "dex", "log_brightness there"
        )
    dims = ("coefficient", "other_coefficient")
    variables["covariance"] = described(dims, covariance, "as the coefficients", "their covariance")
    offsets = _offsets(sample, found) * [y_scale, abs(y_scale)]
    variables |= with_error("sample_offset", ["sample"], offsets, y, "addition to the zero point")
    return variables | {dim: labels(dim, names, "coefficient of the relation") for dim in dims}


def point_variables(
    x: Array, y: Array, fit: Array, names: Sequence[tuple[str, str]]
) -> dict[str, xr.Variable]:
    """What the figure of a relation shows. `names` are the units and long names of `x` and `y`."""
    return {
        "point_x": described("point", x, *names[0]),
        "point_y": described("point", y, *names[1]),
        "point_fit": described("point", fit, names[1][0], "point_y of the fitted relation"),
    }


def relation_points(
    sample: Sample, found: Calibration, inlier: Array, indicator: str
) -> dict[str, xr.Variable]:
    """The fitted galaxies as the regression saw them, with its other terms taken out."""
    relation, (scale_of_q, *names) = found.model.relation, _AXES[indicator]
    order = slice(None, None, 1 if sample.forward else -1)
    x_scale, y_scale = [1.0, scale_of_q][order]
    others = sample.others @ relation.linear
    y, fit = y_scale * (np.array([sample.y, relation.at(sample.x, sample.others)]) - others)
    (x_name, (units, y_name)), at_pivot = names[order], ", at the pivot brightness"
    y_name += at_pivot * (indicator == "plane")
    points = point_variables(x_scale * (sample.x + sample.pivot), y, fit, [x_name, (units, y_name)])
    outlier = described("point", 1 - inlier, "1", "probability of being an outlier")
    return points | {"point_outlier": outlier}


def _offsets(sample: Sample, found: Calibration) -> Array:
    """Each survey's zero point less that of the largest, and its error."""
    lesser, pairs = lesser_surveys(sample.survey), np.zeros((len(found.model.states), 2))
    every = np.c_[np.hstack(found.model.relation), np.sqrt(np.diag(found.covariance))]
    pairs[lesser] = every[len(every) - len(lesser) :]
    return pairs


def fit_variables(
    sample: Sample, found: Calibration, surveys: Sequence[str]
) -> dict[str, xr.Variable]:
    """How the fitted galaxies scatter about the maximum-likelihood model `found`."""
    model, noise = found.model, found.model.noise
    data = model.linearised(sample, model.in_turn(sample, found.inlier))
    variance = data.variance + (noise.sigma_v.value * data.per_speed) ** 2
    chi2 = np.average(data.residual**2 / variance, weights=found.inlier)
    counts = np.bincount(sample.survey, minlength=len(surveys))
    speed = noise.sigma_v if noise.measures_sigma_v else Measured(noise.sigma_v.value, np.nan)
    return {
        "sample_fitted": described("sample", counts, "1", "galaxies within the redshift cuts"),
        "chi2_per_object": described((), chi2, "1", "chi-squared of the normal galaxies"),
        **noise_variables(noise, surveys),
        **with_error("outlier_share", (), found.outlier_share, "1", "share of outliers"),
        **with_error("velocity_rms", (), speed, "km/s", "rms line-of-sight velocity"),
        **sky_coverage(sample.direction),
    }
