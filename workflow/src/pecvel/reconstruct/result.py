"""A reconstruction as a Dataset."""

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION, LABELS, variable
from pecvel.core.progress import track
from pecvel.core.storage import described, labels
from pecvel.fields.scatter.cleaning import Cleaned
from pecvel.fields.scatter.variables import Variables, catalog_variables, hubble_variables
from pecvel.mesh.dataset import AXES
from pecvel.reconstruct.bulk import MATRIX
from pecvel.reconstruct.fit import MapFit
from pecvel.reconstruct.views import PLANES, Views

_SLICE = ("plane", "across", "up")
_VIEWS = {
    "velocity": (("component", *AXES), "km/s", "smoothed peculiar velocity"),
    "density": (AXES, "1", "smoothed linear density contrast"),
    "slice_velocity": (("sg_component", *_SLICE), "km/s", "velocity on supergalactic planes"),
    "slice_density": (_SLICE, "1", "density on supergalactic planes"),
    "bulk_flow": (("radius", "component"), "km/s", "mean velocity in a sphere"),
    "monopole": ("radius", "km/s", "mean radial velocity on a sphere"),
    "drift": (("sample", "drift_distance"), "1", "excess of a survey's ln d over its zero point"),
    "flow_velocity": (DIMENSION, "km/s", "the unsmoothed field's radial velocity at the object"),
    "posterior_velocity": (DIMENSION, "km/s", "posterior radial velocity of the object"),
}
_COPIED = ("glon", "glat", "cz_cmb", "mu", "mu_err", "redshift_distance", "sigma_ln", *LABELS)


def calibration_variables(fit: MapFit) -> Variables:
    """H0 overall and by survey, the noise, the size of the drift, and χ²."""
    problem, data = fit.problem, fit.problem.data
    rows = np.sum(problem.survey.weight) + len(data.values) - problem.count
    chi2 = float(data.values @ (fit.mean.residual / data.variance) / rows)
    hubble = hubble_variables(
        fit.mean.nuisances["zero_point"], fit.offset_covariance, problem.catalog
    )
    return hubble | catalog_variables(fit.cleaned, fit.drift, chi2)


def _errors(
    fit: MapFit, views: Views, mean: dict[str, np.ndarray], count: int, rng: np.random.Generator
) -> Variables:
    """The scatter of `count` constrained realisations about the mean, which is known exactly."""
    variance = {name: np.zeros_like(values) for name, values in mean.items()}
    flows = []
    for _ in track(range(count), "realisations"):
        drawn = views(fit.problem.posterior.realization(rng))
        for name, total in variance.items():
            total += (drawn[name] - mean[name]) ** 2 / count
        flows.append(drawn["bulk_flow"])
    variance["posterior_velocity"] += views.own_variance()
    found = {
        f"{name}_error": described(dims, np.sqrt(variance[name]), units, f"error of {name}")
        for name, (dims, units, _) in _VIEWS.items()
    }
    spread = np.array(flows) - mean["bulk_flow"]
    covariance = np.einsum("nrp,nrq->rpq", spread, spread) / count
    distance = np.sqrt(variance["posterior_velocity"]) * fit.reference.survey.response
    return found | {
        "bulk_flow_samples": described(
            ("realization", "radius", "component"), flows, "km/s", "bulk_flow of each realisation"
        ),
        "bulk_flow_covariance": described(
            ("radius", *MATRIX), covariance, "(km/s)^2", "posterior covariance of bulk_flow"
        ),
        "posterior_distance_error": described(
            DIMENSION, distance, "Mpc/h", "error of posterior_distance"
        ),
    }


def _coordinates(views: Views, axes: str) -> Variables:
    found = {axis: described(axis, views.x, "Mpc/h", f"{axes} {axis}") for axis in AXES}
    found |= {axis: described(axis, views.x, "Mpc/h", f"{axis} a slice") for axis in _SLICE[1:]}
    found |= {name: labels(name, AXES, f"{axes} axis") for name in MATRIX}
    return found | {
        "sg_component": labels("sg_component", AXES, "supergalactic axis"),
        "plane": labels("plane", PLANES, "the coordinate that is zero on a slice"),
        "radius": described("radius", views.radii, "Mpc/h", "sphere's radius"),
        "drift_distance": described("drift_distance", views.drift_distance, "Mpc/h", "distance"),
    }


def field_variables(
    fit: MapFit, smoothing: float, realizations: int, rng: np.random.Generator
) -> Variables:
    """The map, its bulk flow and each fitted object, with errors if there are `realizations`."""
    views = Views(fit, smoothing)
    mean, theory, reference = views(fit.mean), fit.theory, fit.reference
    found = {name: described(d, mean[name], *rest) for name, (d, *rest) in _VIEWS.items()}
    expected = theory.bulk_flow_rms(views.radii)
    outflow = theory.monopole_rms(views.radii)
    rms = theory.smoothed_velocity_rms(smoothing)
    distance = views.distance(mean["posterior_velocity"])
    residual = reference.residual(fit.mean)
    observed = mean["flow_velocity"] + residual / reference.survey.response
    found |= {
        "bulk_flow_expected": described("radius", expected, "km/s", "LCDM rms of a component"),
        "monopole_expected": described("radius", outflow, "km/s", "LCDM rms of monopole"),
        "velocity_expected": described((), rms, "km/s", "LCDM rms of a component of velocity"),
        "posterior_distance": described(DIMENSION, distance, "Mpc/h", "posterior true distance"),
        "observed_velocity": described(DIMENSION, observed, "km/s", "velocity from the modulus"),
        "residual": described(
            DIMENSION,
            residual / np.sqrt(reference.data.variance * reference.survey.weight),
            "1",
            "observed_velocity less flow_velocity, over the noise",
        ),
    }
    if realizations:
        found |= _errors(fit, views, mean, realizations, rng)
    return found | _coordinates(views, fit.mean.field.axes)


def with_objects(variables: Variables, catalog: xr.Dataset, cleaned: Cleaned) -> xr.Dataset:
    """`variables` beside the catalogue's own columns. Objects left out get NaN in them."""
    found, fitted = dict(variables), cleaned.kept
    for name, values in variables.items():
        if values.dims == (DIMENSION,):
            padded = np.full(len(fitted), np.nan)
            padded[fitted] = values.values
            found[name] = xr.Variable(DIMENSION, padded, values.attrs)
    copied = {name: variable(name, catalog[name].values) for name in _COPIED if name in catalog}
    chance = described(DIMENSION, 1 - cleaned.inlier_probability, "1", "chance of being an outlier")
    flags = {"outlier": variable("outlier", cleaned.outlier), "outlier_probability": chance}
    return xr.Dataset(found | copied | flags)
