"""Each galaxy's modulus from a fitted relation, with an error that is fit to weight it by.

An error or a template that followed the measured linewidth along an inverse relation would follow
the galaxy's own distance error, and bias every weighted mean. They follow `Sample.reference`.
"""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import erf, expit, logit

from pecvel.core.checks import Array, Index
from pecvel.growth.calibration.fit import Calibration
from pecvel.growth.calibration.regression import RelationModel, shares_below
from pecvel.growth.calibration.sample import Sample

_WIDEST = 5.0
"""The most by which outliers widen an error."""
_NEGLIGIBLE = 1e-3
"""A mode that shifts the moduli this much less than the largest does is left out."""


def moduli(sample: Sample, found: Calibration, apparent: Array) -> tuple[Array, Array, Array]:
    """Eqs 10 and 18: μ for h = 1, its error, and its shifts (galaxy, mode) [all mag].

    The shifts are for one standard deviation of each independent mode of the coefficients, less
    each survey's weighted mean, which is its zero point. They are part of the error too.
    """
    model, relation, x = found.model, found.model.relation, np.clip(sample.reference, *sample.span)
    error, design = _error(sample, model, x), relation.design(x, sample.others)
    if sample.forward:
        absolute, response = relation.at(sample.x, sample.others), -design
    else:
        absolute = sample.pivot + _inverted(sample, model, error)
        response = design / relation.slope_at(x)[:, None]
    variances, axes = np.linalg.eigh(found.covariance)
    shifts = response @ axes * np.sqrt(np.maximum(variances, 0))
    for survey in np.unique(sample.survey):
        own = sample.survey == survey
        shifts[own] -= np.average(shifts[own], axis=0, weights=error[own] ** -2)
    _, sizes, modes = np.linalg.svd(shifts[sample.core], full_matrices=False)
    shifts = shifts @ modes[sizes > _NEGLIGIBLE * sizes[0]].T
    return apparent - absolute, np.sqrt(error**2 + np.sum(shifts**2, axis=1)), shifts


def _error(sample: Sample, model: RelationModel, x: Array) -> Array:
    """The range [mag] that holds 68% of the errors of such galaxies at `x`, outliers included."""
    noise, (error, rest), zero = model.noise, model.errors(sample, x), np.zeros(len(x))
    normal = model.residuals(sample)._replace(
        residual=zero, error=error, per_speed=zero, unknown=rest
    )
    astray, tilt = model.outliers(sample, normal)
    share = expit(logit(noise.outlier_share.value) + tilt)
    sigma = np.sqrt(noise.variance(normal))

    def excess(factor: Array, rows: Index) -> Array:
        near, far = normal.only(rows), astray.only(rows)
        above, below = (shares_below(noise, near, far, s * factor * sigma[rows]) for s in (1, -1))
        good, bad = above - below
        return good + share[rows] * (bad - good) - erf(np.sqrt(0.5))

    root = find_root(excess, (0.9, _WIDEST), args=(np.arange(len(x)),), tolerances={"xatol": 1e-5})
    error = sigma * np.where(root.success, root.x, _WIDEST)
    return error if sample.forward else error / abs(model.relation.slope_at(x))


def _inverted(sample: Sample, model: RelationModel, error: Array) -> Array:
    """The x of each y, unbiased and with a normal `error`; solving the curve would give neither.

    The curve is replaced by its tangent at the best guess of x. That is the redshift's where it is
    the more precise, and the linewidth's near the observer. A straight relation needs no guess.
    """
    relation, motion = model.relation, (model.noise.sigma_v.value * sample.per_speed) ** 2
    gain = motion / (motion + error**2)
    guess = sample.x + gain * (relation.solve(sample.y, sample.others) - sample.x)
    rise = sample.y - relation.at(guess, sample.others)
    # The guess has the variance gain × error², and the curve leaves its tangent over that range.
    return guess + (rise + relation.bulge(guess, gain * error**2)) / relation.slope_at(guess)
