"""How well a map predicts objects that it was not made from."""

from dataclasses import replace

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.progress import track
from pecvel.core.storage import described
from pecvel.fields.scatter.variables import Variables
from pecvel.fields.wiener.noise import Whitening
from pecvel.reconstruct.fit import MapFit


def held_out_flow(fit: MapFit, folds: int, rng: np.random.Generator) -> Array:
    """Each object's suited datum [Mpc/h], as predicted by a field fitted without its fold."""
    problem = fit.problem
    fold, predicted = rng.permutation(problem.count) % folds, np.zeros(problem.count)
    for index in track(range(min(folds, problem.count)), "cross-validation"):
        held = fold == index
        field = replace(problem, catalog=problem.catalog.isel(galaxy=~held)).posterior.mean.field
        predicted[held] = fit.placed.data.operator.read(field.meshes)[held]
    return predicted


def cross_validation(fit: MapFit, folds: int, rng: np.random.Generator) -> Variables:
    """How well the estimator predicts objects that it has not seen.

    The target and its errors are the same for every estimator, and zero points are fitted anew.
    """
    reference = fit.placed
    pair = np.c_[reference.data.values, held_out_flow(fit, folds, rng)]
    seen, predicted = Whitening(reference.data.noise, reference.data.nuisances).apply(
        pair
    ).T / np.sqrt(reference.survey.weight.mean())
    left = (seen - predicted) ** 2
    slope = seen @ predicted / (predicted @ predicted), np.linalg.norm(predicted) ** -1
    return {
        "cv_chi2": described((), left.mean(), "1", "held-out chi-squared per object"),
        "cv_chi2_no_flow": described((), np.mean(seen**2), "1", "the same with no flow"),
        **with_error("cv_slope", (), slope, "1", "slope of held-out data on their prediction"),
        "held_out_chi2": described("galaxy", left, "1", "each object's share of cv_chi2"),
    }
