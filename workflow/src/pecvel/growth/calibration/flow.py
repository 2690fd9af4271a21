"""A relation's coefficients by generalised least squares, with the flow marginalised."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from pecvel.core.checks import Array
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.evidence import terms_evidence
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.growth.calibration.fit import Calibration
from pecvel.growth.calibration.regression import Linearised
from pecvel.growth.calibration.relations import Relation
from pecvel.growth.calibration.sample import Sample

CELL = 8.0
"""[Mpc/h]. Flows on smaller scales count as independent motions."""
_SHELLS = 4
_DRIFTS = np.r_[0, np.geomspace(0.005, 0.3, 19)]
"""The sizes [mag] that are tried for a drift of the relation's level, and of its shape."""
_DRIFT_EVIDENCE = np.array([2.0, 3.0])
"""The gain in ln evidence that it takes to allow each: a clean sample rarely has it."""


class RelationDrift(NamedTuple):
    """A relation's `rms` change with redshift [mag], and the `covariance` that it adds."""

    rms: float
    covariance: Array


def with_flow(
    sample: Sample, first: Calibration, prior: Prior
) -> tuple[Calibration, RelationDrift]:
    """The calibration with the `prior`'s flow marginalised, and the drift that is left."""
    model, free, data = first.model, first.width > 0, _cleaned(sample, first)
    per_mag = data.per_speed / sample.per_speed
    terms = per_mag[:, None] * _drift_terms(sample, 1 / data.variance)
    design = np.c_[model.relation.design(sample.x, sample.others)[:, free], terms]
    solved = _solved(sample, data, design, prior, model.noise.sigma_v.value)
    information, pull = (solved.T @ design + design.T @ solved) / 2, data.residual @ solved
    coefficients, own, rest = np.hstack(model.relation), slice(free.sum()), slice(free.sum(), None)
    covariance = np.linalg.inv(information[own, own] + np.diag(first.width[free] ** -2))
    step = covariance @ (pull[own] + (first.centre - coefficients)[free] / first.width[free] ** 2)
    coefficients[free] += step
    cross, spread = information[rest, own], np.eye(len(free))[:, free]
    left = information[rest, rest] - cross @ covariance @ cross.T
    rms, widths = _drift(left, pull[rest] - cross @ step)
    leak = spread @ covariance @ cross.T * widths
    found = first._replace(
        model=replace(model, relation=Relation.of(coefficients)),
        covariance=first.tie + spread @ covariance @ spread.T,
    )
    return found, RelationDrift(rms, leak @ leak.T)


def _drift(information: Array, pull: Array) -> tuple[float, Array]:
    """The rms drift [mag] with the greatest evidence, and the prior width of each of its terms.

    Selection can make a relation differ between redshifts, and the fit then depends on its cuts.
    """
    sizes = np.array(list(product(_DRIFTS, _DRIFTS)))
    widths = np.repeat(sizes, [_SHELLS, 2 * _SHELLS], axis=1)
    best = np.argmax(terms_evidence(information, pull, widths) - np.sign(sizes) @ _DRIFT_EVIDENCE)
    return float(np.sqrt(sizes[best] ** 2 @ [1, 2])), widths[best]


def _cleaned(sample: Sample, first: Calibration) -> Linearised:
    """The residuals of the normal galaxies, less what is lost by not knowing which those are."""
    model, inlier = first.model, np.maximum(first.inlier, 1e-9)
    scatter = model.residuals(sample)
    outflow = model.flow(sample, scatter)
    data = model.linearised(sample, scatter._replace(residual=scatter.residual - outflow))
    variance = data.variance + (model.noise.sigma_v.value * data.per_speed) ** 2
    lost = np.average((1 - inlier) * np.minimum(data.residual**2 / variance, 50), weights=inlier)
    kept = max(1 - lost, 0.5)
    return Linearised(data.residual / kept + outflow, data.variance / inlier / kept, data.per_speed)


def _drift_terms(sample: Sample, weight: Array) -> Array:
    """Of shape (galaxy, term): a level, a tilt and a bend in each of a few overlapping shells.

    With amplitudes of one, each of the three has an rms near one.
    """
    depth = rankdata(sample.s) / len(sample.s) * (_SHELLS - 1)
    shells = np.exp(-((depth[:, None] - np.arange(_SHELLS)) ** 2))
    shells /= np.linalg.norm(shells, axis=1, keepdims=True)
    x = np.clip(sample.x, *sample.span)
    x = x - np.average(x, weights=weight)
    x /= np.sqrt(np.average(x**2, weights=weight))
    return np.hstack([shells * shape[:, None] for shape in (x**0, x, (x**2 - 1) / np.sqrt(2))])


def _solved(sample: Sample, data: Linearised, design: Array, prior: Prior, speed: float) -> Array:
    """C⁻¹ `design`, where each group has one velocity of rms `speed` [km/s], the flow's included.

    A group's weighted mean measures its velocity. The members' departures from it feel none.
    """
    _, first, unit = np.unique(sample.unit, return_index=True, return_inverse=True)
    gain = data.per_speed / data.variance
    precision = np.bincount(unit, gain * data.per_speed)
    mean = sparse.csr_array((gain / precision[unit], (unit, np.arange(len(unit)))))
    s, speeds = sample.s[first], mean @ design
    own = speed**2 - np.minimum(prior.resolved_variance(s, 0.0), 0.9 * speed**2)
    flow = Sightlines(prior, sample.direction[first], s, velocity=1.0)
    posterior = Posterior(prior, Data(flow, mean @ data.residual, Noise(1 / precision + own)))
    within = (design - data.per_speed[:, None] * speeds[unit]) / data.variance[:, None]
    return within + mean.T @ posterior.solve(speeds)
