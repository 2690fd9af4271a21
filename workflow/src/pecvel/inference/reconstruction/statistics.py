"""The numbers of a reconstruction: H0, χ², catalogue bulk flows and cross-validated scores."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import column
from pecvel.indicators.checks import Array
from pecvel.inference.calibration.scale import hubble_scale
from pecvel.inference.reconstruction import flows
from pecvel.inference.reconstruction.fit import Fit
from pecvel.inference.reconstruction.problem import Problem
from pecvel.progress import track
from pecvel.storage import described, labels

Variables = dict[str, xr.Variable]

SIGMA_STAR = 300.0
"""The velocity [km/s] that the maximum-likelihood flow adds to each error, by convention."""
FLOW_RADII = (50.0, 100.0, 150.0)
MATRIX = ("component", "other_component")


def calibration(fit: Fit) -> Variables:
    """H0 overall and by survey, σ_v and χ²."""
    problem, covariance = fit.problem, fit.offset_covariance
    offsets, attrs = fit.mean.nuisances["zero_point"], problem.catalog.attrs
    scale = hubble_scale(attrs)
    share = 1 / np.diag(covariance) / np.sum(1 / np.diag(covariance))
    each, overall = scale * np.exp(-offsets), scale * np.exp(-share @ offsets)
    data, unit = problem.data, "km/s/Mpc"
    chi2 = np.mean(data.values * fit.mean.residual / data.variance)
    error = overall * np.sqrt(share @ covariance @ share)
    return {
        "H0": described((), overall, unit, "Hubble constant on the catalogue's distance scale"),
        "H0_error": described((), error, unit, "error of H0, without that of the distance scale"),
        "sample": labels("sample", fit.surveys, "survey with a zero point of its own"),
        "sample_H0": described("sample", each, unit, "H0 of each survey"),
        "sample_H0_error": described(
            "sample", each * np.sqrt(np.diag(covariance)), unit, "error of sample_H0"
        ),
        "sigma_v": described((), problem.sigma_v, "km/s", "random velocity"),
        "sigma_v_error": described((), fit.sigma_v_error, "km/s", "error of sigma_v, if fitted"),
        "chi2_per_object": described((), chi2, "1", "chi-squared under the prior and the noise"),
    }


def distance_variance(reference: Problem) -> Array:
    """The part of each hybrid datum's variance [(Mpc/h)²] that its distance error makes."""
    return (reference.model.leverage * column(reference.catalog, "sigma_ln")) ** 2


def _flow(name: str, title: str, dims: tuple[str, ...], weights: Array, fit: Fit) -> Variables:
    """The flow of `weights` (..., row, 3), its errors, and what ΛCDM expects in its window."""
    data, prior = fit.reference.data, fit.reference.prior
    values = fit.reference.model.data.values
    noise = np.einsum("...ip,i,...iq->...pq", weights, data.variance, weights)
    signal = [
        each.T @ flows.covariance_with(prior, data.operator, data.operator, each)
        for each in weights.reshape(-1, len(values), 3)
    ]
    matrix, unit = (*dims, *MATRIX), "(km/s)^2"
    return {
        name: described((*dims, "component"), values @ weights, "km/s", f"{title} bulk flow"),
        f"{name}_covariance": described(matrix, noise, unit, f"noise covariance of {name}"),
        f"{name}_expected": described(
            matrix, np.reshape(signal, noise.shape), unit, f"LCDM covariance of {name}, less noise"
        ),
    }


def catalog_flows(fit: Fit, minimum_variance: bool) -> Variables:
    """The maximum-likelihood flow, and that of minimum variance in spheres of `FLOW_RADII`.

    There are none if the lines of sight do not span all three axes.
    """
    reference = fit.reference
    response, direction = reference.survey.response, reference.survey.direction
    if np.linalg.eigvalsh(direction.T @ direction)[0] < 1e-6 * reference.count:
        return {}
    uniform = response[:, None] * direction
    variance = distance_variance(reference) + (response * SIGMA_STAR) ** 2
    weights = flows.maximum_likelihood(uniform, variance, reference.data.nuisances["zero_point"])
    found = _flow("ml_flow", "maximum-likelihood", (), weights, fit)
    if minimum_variance:
        coarse = replace(reference, prior=fit.coarse_prior)
        ideals = [flows.ideal_survey(coarse.prior, radius) for radius in FLOW_RADII]
        weights = np.array(flows.minimum_variance(coarse.posterior, uniform, ideals))
        found |= _flow("mv_flow", "minimum-variance", ("mv_radius",), weights, fit)
        found["mv_radius"] = described("mv_radius", list(FLOW_RADII), "Mpc/h", "sphere's radius")
    return found


def held_out_flow(fit: Fit, folds: int, rng: np.random.Generator) -> Array:
    """Each object's hybrid datum [Mpc/h], as predicted by a field fitted without its fold."""
    problem = fit.problem
    fold, predicted = rng.permutation(problem.count) % folds, np.zeros(problem.count)
    for index in track(range(min(folds, problem.count)), "cross-validation"):
        held = fold == index
        field = replace(problem, catalog=problem.catalog.isel(galaxy=~held)).posterior.mean.field
        predicted[held] = fit.reference.data.operator.read(field.meshes)[held]
    return predicted


def cross_validation(fit: Fit, folds: int, rng: np.random.Generator) -> Variables:
    """How well the estimator predicts objects that it has not seen.

    The target and its errors are the same for every estimator, and zero points are fitted anew.
    """
    reference = fit.reference
    sigma = np.sqrt(reference.data.variance)
    pair = np.c_[reference.data.values, held_out_flow(fit, folds, rng)] / sigma[:, None]
    templates = reference.templates / sigma[:, None]
    seen, predicted = (pair - templates @ np.linalg.lstsq(templates, pair)[0]).T
    left = (seen - predicted) ** 2
    slope = seen @ predicted / (predicted @ predicted)
    return {
        "cv_chi2": described((), left.mean(), "1", "held-out chi-squared per object"),
        "cv_chi2_no_flow": described((), np.mean(seen**2), "1", "the same with no flow"),
        "cv_slope": described((), slope, "1", "slope of held-out data on their prediction"),
        "held_out_chi2": described("galaxy", left, "1", "each object's share of cv_chi2"),
    }
