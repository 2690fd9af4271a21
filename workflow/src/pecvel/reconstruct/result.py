"""A reconstruction as a Dataset."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION, LABELS, variable
from pecvel.core.progress import track
from pecvel.core.storage import described, labels
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.scatter.cleaning import Cleaned
from pecvel.fields.scatter.variables import Variables, catalog_variables, hubble_variables
from pecvel.fields.wiener.solver import Posterior, Solution
from pecvel.mesh.dataset import AXES
from pecvel.reconstruct.bulk import MATRIX
from pecvel.reconstruct.fit import MapFit
from pecvel.reconstruct.views import PLANES, FieldViews, ObjectViews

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
    rows, values = np.sum(problem.survey.weight) + len(data.values) - problem.count, data.values
    if problem.flow:
        # The distances are judged given the survey, whose own χ² says nothing of them.
        values = values - data.operator.read(problem.flow.meshes)
    chi2 = float(values @ data.noise.solve(fit.mean.residual[: len(values)]) / rows)
    hubble = hubble_variables(fit.mean.nuisances["zero_point"], fit.offset_covariance, fit.cleaned)
    return hubble | catalog_variables(fit.cleaned, fit.drift, chi2)


def read_views(
    posterior: Posterior,
    views: list[Callable[[Solution], dict[str, np.ndarray]]],
    count: int,
    rng: np.random.Generator,
) -> Variables:
    """What the `views` show of the mean, with errors from `count` constrained realisations."""

    def read(solution: Solution) -> dict[str, np.ndarray]:
        return {name: values for view in views for name, values in view(solution).items()}

    mean, flows = read(posterior.mean), []
    found = {name: described(_VIEWS[name][0], x, *_VIEWS[name][1:]) for name, x in mean.items()}
    if not count:
        return found
    # The mean is known exactly, so the scatter is taken about it.
    variance = {name: np.zeros_like(values) for name, values in mean.items()}
    for _ in track(range(count), "realisations"):
        drawn = read(posterior.realization(rng))
        for name, total in variance.items():
            total += (drawn[name] - mean[name]) ** 2 / count
        flows.append(drawn["bulk_flow"])
    for name, total in variance.items():
        dims, units, _ = _VIEWS[name]
        found[f"{name}_error"] = described(dims, np.sqrt(total), units, f"error of {name}")
    spread = np.array(flows) - mean["bulk_flow"]
    covariance = np.einsum("nrp,nrq->rpq", spread, spread) / count
    return found | {
        "bulk_flow_samples": described(
            ("realization", "radius", "component"), flows, "km/s", "bulk_flow of each realisation"
        ),
        "bulk_flow_covariance": described(
            ("radius", *MATRIX), covariance, "(km/s)^2", "posterior covariance of bulk_flow"
        ),
    }


def field_variables(views: FieldViews, theory: LinearTheory, axes: str) -> Variables:
    """The coordinates of the `views`, and what ΛCDM expects of them."""
    found = {axis: described(axis, views.x, "Mpc/h", f"{axes} {axis}") for axis in AXES}
    found |= {axis: described(axis, views.x, "Mpc/h", f"{axis} a slice") for axis in _SLICE[1:]}
    found |= {name: labels(name, AXES, f"{axes} axis") for name in MATRIX}
    flow, outflow = theory.bulk_flow_rms(views.radii), theory.monopole_rms(views.radii)
    rms = theory.smoothed_velocity_rms(views.smoothing)
    return found | {
        "sg_component": labels("sg_component", AXES, "supergalactic axis"),
        "plane": labels("plane", PLANES, "the coordinate that is zero on a slice"),
        "radius": described("radius", views.radii, "Mpc/h", "sphere's radius"),
        "bulk_flow_expected": described("radius", flow, "km/s", "LCDM rms of a component"),
        "monopole_expected": described("radius", outflow, "km/s", "LCDM rms of monopole"),
        "velocity_expected": described((), rms, "km/s", "LCDM rms of a component of velocity"),
    }


def object_variables(fit: MapFit, views: ObjectViews, read: Variables) -> Variables:
    """What follows for each fitted object from the variables that `read_views` gave."""
    placed = fit.placed
    distance, residual = (
        views.distance(read["posterior_velocity"].values),
        placed.residual(fit.mean),
    )
    observed = read["flow_velocity"].values + residual / placed.survey.response
    found = {
        "drift_distance": described("drift_distance", views.drift_distance, "Mpc/h", "distance"),
        "posterior_distance": described(DIMENSION, distance, "Mpc/h", "posterior true distance"),
        "observed_velocity": described(DIMENSION, observed, "km/s", "velocity from the modulus"),
        "residual": described(
            DIMENSION,
            residual / np.sqrt(placed.data.variance * placed.survey.weight),
            "1",
            "observed_velocity less flow_velocity, over the noise",
        ),
    }
    if (error := read.get("posterior_velocity_error")) is not None:
        whole = np.sqrt(error.values**2 + views.own_variance())
        found["posterior_velocity_error"] = error.copy(data=whole)
        found["posterior_distance_error"] = described(
            DIMENSION, whole * placed.survey.response, "Mpc/h", "error of posterior_distance"
        )
    return found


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
