"""The numbers of a reconstruction: H0, the noise, χ² and cross-validated scores."""

from dataclasses import replace

import numpy as np

from pecvel.indicators.checks import Array
from pecvel.inference.calibration.scale import hubble_scale
from pecvel.inference.catalog_results import Variables, catalog_variables
from pecvel.inference.reconstruction.fit import Fit
from pecvel.progress import track
from pecvel.storage import described


def calibration(fit: Fit) -> Variables:
    """H0 overall and by survey, the noise, the size of the drift, and χ²."""
    problem, covariance = fit.problem, fit.offset_covariance
    offsets, attrs = fit.mean.nuisances["zero_point"], problem.catalog.attrs
    scale = hubble_scale(attrs)
    share = 1 / np.diag(covariance) / np.sum(1 / np.diag(covariance))
    each, overall = scale * np.exp(-offsets), scale * np.exp(-share @ offsets)
    data, unit = problem.data, "km/s/Mpc"
    rows = np.sum(problem.survey.weight) + len(data.values) - problem.count
    chi2 = data.values @ (fit.mean.residual / data.variance) / rows
    error = overall * np.sqrt(share @ covariance @ share)
    return {
        "H0": described((), overall, unit, "Hubble constant on the catalogue's distance scale"),
        "H0_error": described((), error, unit, "error of H0, without that of the distance scale"),
        "sample_H0": described("sample", each, unit, "H0 of each survey"),
        "sample_H0_error": described(
            "sample", each * np.sqrt(np.diag(covariance)), unit, "error of sample_H0"
        ),
        **catalog_variables(fit.cleaned, fit.drift, float(chi2)),
    }


def held_out_flow(fit: Fit, folds: int, rng: np.random.Generator) -> Array:
    """Each object's suited datum [Mpc/h], as predicted by a field fitted without its fold."""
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
    pair = np.c_[reference.data.values, held_out_flow(fit, folds, rng)]
    seen, predicted = reference.posterior.noise.apply(pair).T / np.sqrt(
        reference.survey.weight.mean()
    )
    left = (seen - predicted) ** 2
    slope = seen @ predicted / (predicted @ predicted)
    return {
        "cv_chi2": described((), left.mean(), "1", "held-out chi-squared per object"),
        "cv_chi2_no_flow": described((), np.mean(seen**2), "1", "the same with no flow"),
        "cv_slope": described((), slope, "1", "slope of held-out data on their prediction"),
        "held_out_chi2": described("galaxy", left, "1", "each object's share of cv_chi2"),
    }
