"""A distance relation and its noise by maximum likelihood, with velocities taken as independent."""

from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array, Mask
from pecvel.core.measured import Measured
from pecvel.core.optimum import Differenced, Peak, jacobian, most_probable
from pecvel.errors import InputError
from pecvel.fields.scatter.model import ErrorModel
from pecvel.growth.calibration.leverage import NO_RELATION
from pecvel.growth.calibration.regression import RelationModel
from pecvel.growth.calibration.relations import Relation
from pecvel.growth.calibration.sample import Sample

CURVED = 3.0
"""Standard errors of curvature that it takes to keep it."""
_OUTFLOW = 100.0
"""The prior width [km/s] of each term of a smooth outflow."""
_OFFSET = 1.0
"""The same [mag] of a survey's zero point, which matters only if few of its galaxies are fitted."""
# Prior widths of the model's `scatter` and `bad_x`. They decide only what the data cannot.
_SCATTER_WIDTHS, _BAD_X_WIDTHS = [1.5, 0.3, 0.1], [0.5, 0.5, 1.0, 0.3]
_BEND = (0.8, 0.4)
"""The centre and width of the prior on `Relation.bend`."""
_REGION = 30.0
"""[Mpc/h]"""
_CURVATURE, _BENDING, _CURVE = 2, 3, slice(2, 4)
"""Places among the coefficients."""
_OUTFLOW_AT, _NOISE_AT = 7, 10
"""Places after them."""


class Calibration(NamedTuple):
    """A `model`, and the `covariance` of its relation's coefficients.

    Their priors have a `centre` and a `width`; one of no width is not fitted. `tie` is the part of
    the covariance that comes from not knowing the noise, `scatter_error` the error of ln scatter at
    the pivot, and `inlier` each galaxy's probability of being normal. `outlier_share` is of these
    galaxies; the model's own is that of a galaxy of no leverage, before any magnitude limit.
    """

    model: RelationModel
    covariance: Array
    centre: Array
    width: Array
    tie: Array
    scatter_error: float
    inlier: Array
    outlier_share: Measured

    @property
    def curved(self) -> bool:
        """Whether a curvature was fitted."""
        return bool(self.width[_CURVATURE])

    @property
    def shows_curvature(self) -> bool:
        """Whether it differs from 0 beyond doubt."""
        return _significant(np.hstack(self.model.relation), self.covariance)


def _significant(coefficients: Array, covariance: Array) -> bool:
    """Whether the data alone exclude a straight line.

    A sharper curve that ends sooner fits about as well, so curvature and bend are tested together.
    """
    curve = coefficients[_CURVE]
    precision = np.linalg.inv(covariance[_CURVE, _CURVE]) - np.diag([0, _BEND[1] ** -2])
    return bool(curve @ precision @ curve > CURVED**2)


class _Parameters:
    """A `RelationModel` as one vector of order one, with the `centre` and `width` of its prior.

    The vector has the coefficients, the scatter, `bad_x`, the outflow and the noise.
    """

    def __init__(self, sample: Sample, states: Mask, usual_speed: float) -> None:
        core, self.states = sample.only(sample.core), states
        design = np.c_[np.vander(core.x, 3, True), np.zeros(len(core.x)), core.others]
        line = np.linalg.lstsq(np.delete(design, _CURVE, axis=1), core.y)[0]
        line = np.insert(line, _CURVATURE, [0, _BEND[0]])
        spread = max(float(np.std(core.y - design @ line)), 1e-6)
        if not abs(line[1]) * core.x.std() * np.sqrt(len(core.x)) > 5 * spread:
            raise InputError(NO_RELATION)
        self.count, self.limits = len(line), (core.modulus.min(), core.modulus.max() + 1e-6)
        self.unit = spread / np.maximum(np.sqrt(np.mean(design**2, axis=0)), 1e-2)
        self.unit[_BENDING] = 1
        per_mag = 1 if sample.forward else abs(line[1])
        noise = ErrorModel.usual(len(states), usual_speed)
        offsets = slice(self.count + 1 - len(states), self.count)
        self.start = np.r_[line / self.unit, np.log(spread), np.zeros(9), noise.parameters]
        self.width = np.r_[1e3 + 0 * line, _SCATTER_WIDTHS, _BAD_X_WIDTHS, 1, 1, 1, noise.errors]
        self.width[_BENDING] = _BEND[1]
        self.centre = self.start.copy()
        self.centre[offsets], self.width[offsets] = 0, _OFFSET * per_mag / self.unit[offsets]
        if not states.any():
            # Only the ratios of the factors then mean anything.
            self.width[self.count + _NOISE_AT + np.bincount(core.survey).argmax()] = 0

    def model(self, values: Array, errors: Array) -> RelationModel:
        starts = self.count + np.array([0, len(_SCATTER_WIDTHS), _OUTFLOW_AT, _NOISE_AT])
        own, scatter, bad_x, outflow, noise = np.split(values, starts)
        relation, fitted = Relation.of(own * self.unit), ErrorModel(noise, errors[-len(noise) :])
        return RelationModel(
            relation, scatter, fitted, self.states, bad_x, _OUTFLOW * outflow, self.limits
        )

    def tie(self, covariance: Array) -> Array:
        """The part of the coefficients' `covariance` that the noise's parameters account for."""
        count = self.count
        means = np.r_[:count, count + _OUTFLOW_AT : count + _NOISE_AT]
        noise = np.setdiff1d(np.flatnonzero(self.width), means)
        cross = covariance[:count, noise]
        return cross @ np.linalg.solve(covariance[np.ix_(noise, noise)], cross.T)


def _errors(peak: Peak, likelihood: Differenced, sample: Sample) -> Array:
    """Of the parameters. Neighbours move together, so each region counts as one draw."""
    cells = np.rint(sample.direction * sample.s[:, None] / _REGION).astype(int)
    region = np.unique(cells @ [1, 2**10, 2**20], return_inverse=True)[1]
    influence = peak.covariance @ likelihood.scores(peak.best)
    together = [np.sum(np.bincount(region, row) ** 2) for row in influence]
    return np.sqrt(np.maximum(together, np.diag(peak.covariance)))


def fit_independent(
    sample: Sample, curvature: bool | None, states: Mask, usual_speed: float
) -> Calibration:
    """The most probable model, for groups whose rms velocity is near `usual_speed` [km/s].

    `states` marks the surveys that state errors, and a `curvature` of None lets the data decide. A
    smooth outflow is fitted too, or a magnitude limit would turn it into scatter.
    """
    layout, inlier = _Parameters(sample, states, usual_speed), sample.core.astype(float)
    best, width = layout.start, layout.width

    def terms(values: Array) -> Array:
        model = layout.model(values, width)
        return np.logaddexp(*model.log_densities(sample, model.in_turn(sample, inlier)))

    def inliers(values: Array) -> Array:
        model = layout.model(values, width)
        return model.inlier_probability(sample, model.in_turn(sample, inlier))

    width[_CURVE] *= curvature is not False
    # Members are weighed by the last pass, so groups take one more.
    for again in range(3 if sample.members[0].size else 2):
        likelihood = Differenced(terms, width > 0)
        best, covariance = peak = most_probable(
            likelihood, best, layout.centre, width, "the relation"
        )
        inlier = inliers(best)
        if curvature is None and not again:
            width[_CURVE] *= _significant(best, covariance)
    if not abs(best[1]) > 5 * np.sqrt(covariance[1, 1]):
        raise InputError(NO_RELATION)
    errors = np.where(width > 0, _errors(peak, likelihood, sample), np.nan)
    share, slopes = 1 - inlier.mean(), jacobian(lambda p: inliers(p).mean(keepdims=True), best)[0]
    share_error = np.sqrt(slopes @ covariance @ slopes + share / len(inlier))
    own, unit = slice(layout.count), layout.unit
    return Calibration(
        layout.model(best, errors),
        covariance[own, own] * np.outer(unit, unit),
        layout.centre[own] * unit,
        width[own] * unit,
        layout.tie(covariance) * np.outer(unit, unit),
        errors[layout.count],
        inlier,
        Measured(share, share_error),
    )
