"""How measured distances scatter about a prediction: one model for maps, growth and calibration.

Most objects are normal, with the stated error times a factor for each survey, and a random
velocity σ_v. The rest are outliers, in two lobes: too far and too near. Each goes as 1/(1 + x⁴),
whose flat top cannot pass for the normal objects' peak, and whose long tails keep one absurd
modulus from moving anything.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit, ndtr

from pecvel.core.checks import Array, Index
from pecvel.core.measured import Measured
from pecvel.core.optimum import most_probable
from pecvel.core.units import USUAL_SIGMA_V

LEFT_OUT = 0.1
"""An object that is less likely than this to be normal is called an outlier."""

# Normal priors on the parameters that all surveys share. They decide only what the data cannot.
_CENTRES = np.array([0, np.log(USUAL_SIGMA_V), logit(0.01), 0.7, np.log(0.4)])
_WIDTHS = np.array([2, 0.7, 1.5, 0.5, 0.7])
_SHARED, _SIDES = len(_CENTRES), np.array([[1], [-1]])
_SPEED, _ODDS = -4, -3
"""The places of ln σ_v and of the outliers' log odds."""
_SCALE_WIDTH = 0.5
"""The same of ln of each survey's factor, about 0."""
_APART = 3.0
"""Outliers that are not shifted clear of the others have at least this many times their variance
added. Otherwise they could come to describe the bulk of a sample that has long tails."""


class Scatter(NamedTuple):
    """Each object's `residual` from a prediction, in any unit, and what can have caused it.

    `error` is its stated error. `per_speed` and `per_log` are its change for 1 km/s of motion and
    for a unit rise of ln d. `survey` numbers its survey from 0, and `unknown` is any further
    variance, such as the prediction's own.
    """

    residual: Array
    error: Array
    per_speed: Array
    per_log: Array
    survey: Index
    unknown: Array | float = 0.0

    def only(self, rows: np.ndarray) -> "Scatter":
        """That of some of the objects."""
        return Scatter(*(part[rows] for part in np.broadcast_arrays(*self)))


class _Terms(NamedTuple):
    """Of each object: the log density of being normal and of being an outlier, and their parts."""

    normal: Array
    outlying: Array
    variance: Array
    spread: Array
    clearance: Array
    x: Array
    lobes: Array


@dataclass(frozen=True)
class ErrorModel:
    """The model, as one vector of `parameters` of order one, and their `errors` if fitted.

    The vector has ln of each survey's factor; the log odds that an outlier is too far; ln σ_v; the
    log odds of being an outlier; the lobes' shift in ln d; and ln of their width in it. A
    parameter that was given has the error NaN.
    """

    parameters: Array
    errors: Array

    @classmethod
    def usual(cls, surveys: int = 1, sigma_v: float = USUAL_SIGMA_V) -> "ErrorModel":
        """The priors' centres and widths, for velocities of about `sigma_v` [km/s]."""
        widths = np.r_[np.full(surveys, _SCALE_WIDTH), _WIDTHS]
        centres = np.r_[np.zeros(surveys), _CENTRES]
        centres[_SPEED] = np.log(sigma_v)
        return cls(centres, widths)

    @property
    def error_scale(self) -> tuple[Array, Array]:
        """The factor on each survey's stated errors, and its error."""
        scale = np.exp(self.parameters[:-_SHARED])
        return scale, scale * self.errors[:-_SHARED]

    @property
    def sigma_v(self) -> Measured:
        """[km/s]"""
        speed = float(np.exp(self.parameters[_SPEED]))
        return Measured(speed, speed * self.errors[_SPEED])

    @property
    def outlier_share(self) -> Measured:
        """The share of the objects that are outliers."""
        share = float(expit(self.parameters[_ODDS]))
        return Measured(share, share * (1 - share) * self.errors[_ODDS])

    @property
    def measures_sigma_v(self) -> bool:
        """Whether the data, and not the prior, gave most of what is known of σ_v."""
        return bool(self.errors[_SPEED] < _WIDTHS[_SPEED] / np.sqrt(2))

    def is_near(self, other: "ErrorModel") -> bool:
        """Whether the factors and σ_v are within half an error, or 1%, of the `other`'s."""
        moved = abs(self.parameters - other.parameters) > np.maximum(self.errors / 2, 0.01)
        return not (moved[:-_SHARED].any() or moved[_SPEED])

    def _parts(self, scatter: Scatter) -> tuple[Array, Array]:
        distance = self.error_scale[0][scatter.survey] * scatter.error
        return distance**2, (self.sigma_v.value * scatter.per_speed) ** 2

    def variance(self, scatter: Scatter) -> Array:
        """Of each residual, if its object is normal."""
        return np.add(*self._parts(scatter)) + scatter.unknown

    def _terms(self, scatter: Scatter) -> _Terms:
        sides, _, odds, shift, log_width = self.parameters[-_SHARED:]
        variance, away = self.variance(scatter), shift * scatter.per_log
        clearance = away**2 / (_APART * variance)
        spread = variance * (1 + _APART * np.exp(-clearance))
        spread += (np.exp(log_width) * scatter.per_log) ** 2
        x = (scatter.residual - _SIDES * away) / np.sqrt(spread)
        lobes = expit(_SIDES * sides) / (1 + (x**2) ** 2)
        normal = -(scatter.residual**2 / variance + np.log(2 * np.pi * variance)) / 2
        outlying = np.log(lobes.sum(axis=0) / (np.pi * np.sqrt(spread / 2)))
        normal, outlying = normal - np.logaddexp(0, odds), outlying - np.logaddexp(0, -odds)
        return _Terms(normal, outlying, variance, spread, clearance, x, lobes)

    def log_densities(self, scatter: Scatter) -> tuple[Array, Array]:
        """ln P(residual, normal) and ln P(residual, outlier); the likelihood is their sum."""
        return self._terms(scatter)[:2]

    def shares_below(self, scatter: Scatter) -> tuple[Array, Array]:
        """The shares of the normal objects, and of the outliers, that have a lower residual."""
        terms = self._terms(scatter)
        y = np.sqrt(2) * terms.x
        below = np.arctanh(y / (1 + terms.x**2)) + np.arctan(y + 1) + np.arctan(y - 1)
        outlying = np.sum(expit(_SIDES * self.parameters[-_SHARED]) * (below / np.pi + 1), 0) / 2
        return ndtr(scatter.residual / np.sqrt(terms.variance)), outlying

    def inlier_probability(self, scatter: Scatter) -> Array:
        """That each object is normal. As weights, they turn the sample into a clean one."""
        return expit(np.subtract(*self.log_densities(scatter)))

    def scores(self, scatter: Scatter) -> tuple[float, Array]:
        """The log likelihood, and each object's derivatives, of shape (7, object).

        They are by its own survey's parameter, the shared ones, and its prediction.
        """
        normal, outlying, variance, spread, clearance, x, lobes = self._terms(scatter)
        sides, _, _, shift, log_width = self.parameters[-_SHARED:]
        inlier, near = expit(normal - outlying), np.exp(-clearance)
        lobes *= (1 - inlier) / lobes.sum(axis=0)
        pull, steep = inlier * scatter.residual / variance, lobes * 4 * x * x**2 / (1 + (x**2) ** 2)
        far_pull, by_spread = steep / np.sqrt(spread), np.sum(steep * x - lobes, axis=0) / spread
        by_variance = (pull * scatter.residual - inlier) / variance
        by_variance += by_spread * (1 + _APART * near * (1 + clearance))
        distance, motion = self._parts(scatter)
        by_shift = far_pull[0] - far_pull[1] - by_spread * near * shift * scatter.per_log
        scores = [
            distance * by_variance,
            lobes[0] - (1 - inlier) * expit(sides),
            motion * by_variance,
            1 - inlier - self.outlier_share.value,
            by_shift * scatter.per_log,
            by_spread * (np.exp(log_width) * scatter.per_log) ** 2,
            pull + far_pull.sum(axis=0),
        ]
        return float(np.logaddexp(normal, outlying).sum()), np.array(scores)


class GivenErrors(NamedTuple):
    """Parts of the model that are fixed, and not fitted: None fits."""

    sigma_v: float | None = None
    error_scale: float | None = None
    outlier_share: float | None = None

    def parameters(self, surveys: int) -> Array:
        """As `ErrorModel` holds them; NaN where free."""
        speed, scale, share = np.array(self, float)
        odds = logit(np.maximum(share, 1e-300))
        return np.r_[np.full(surveys, np.log(scale)), np.nan, np.log(speed), odds, np.nan, np.nan]


def membership(survey: Index, surveys: int) -> sparse.csr_array:
    """1 where an object is of a survey, of shape (object, survey)."""
    return sparse.eye_array(surveys, format="csr")[survey]


class _Likelihood:
    """Of an `ErrorModel`'s parameters, followed by the amplitudes of the columns of `design`."""

    def __init__(self, scatter: Scatter, surveys: int, design: sparse.csr_array) -> None:
        self._scatter, self._design = scatter, design
        self._member, self._count = membership(scatter.survey, surveys), surveys + _SHARED

    def _scored(self, parameters: Array) -> tuple[float, Array]:
        own, amplitudes = np.split(parameters, [self._count])
        left = self._scatter._replace(residual=self._scatter.residual - self._design @ amplitudes)
        return ErrorModel(own, np.nan * own).scores(left)

    def slope(self, parameters: Array) -> tuple[float, Array]:
        total, (own, *shared, by_mean) = self._scored(parameters)
        return total, np.r_[own @ self._member, np.sum(shared, axis=1), by_mean @ self._design]

    def information(self, parameters: Array) -> Array:
        scores = self._scored(parameters)[1].T
        parts = self._member * scores[:, :1], scores[:, 1:-1], self._design * scores[:, -1:]
        return ((each := sparse.hstack(parts)).T @ each).toarray()


def fit_noise(
    scatter: Scatter, start: ErrorModel, given: GivenErrors, terms: ArrayLike | None = None
) -> tuple[ErrorModel, Array]:
    """The most probable noise of independent objects, and the amplitudes of any `terms`.

    `terms` (object, term), dense or sparse, are fitted to the residuals under unit normal priors.
    """
    count, surveys = len(scatter.residual), len(start.parameters) - _SHARED
    design = sparse.csr_array((count, 0) if terms is None else terms)
    usual, fixed, extra = (
        ErrorModel.usual(surveys),
        given.parameters(surveys),
        np.zeros(design.shape[1]),
    )
    free = np.isnan(fixed)
    best, covariance = most_probable(
        _Likelihood(scatter, surveys, design),
        np.r_[start.parameters, extra],
        np.r_[np.where(free, usual.parameters, fixed), extra],
        np.r_[usual.errors * free, extra + 1],
        "the distance errors",
    )
    own, amplitudes = np.split(best, [len(free)])
    errors = np.sqrt(np.diag(covariance)[: len(free)])
    return ErrorModel(own, np.where(free, errors, np.nan)), amplitudes
