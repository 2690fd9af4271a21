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
from pecvel.core.optimum import climb

USUAL_SPEED = 250.0
"""[km/s]"""
LEFT_OUT = 0.1
"""An object that is less likely than this to be normal is called an outlier."""

# Normal priors on the parameters that all surveys share. They decide only what the data cannot.
_CENTRES = np.array([0, np.log(USUAL_SPEED), logit(0.01), 0.7, np.log(0.4)])
_WIDTHS = np.array([2, 0.7, 1.5, 0.5, 0.7])
_SHARED, _SIDES = len(_CENTRES), np.array([[1], [-1]])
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
class Noise:
    """The model, as one vector of `parameters` of order one, and their `errors` if fitted.

    The vector has ln of each survey's factor; the log odds that an outlier is too far; ln σ_v; the
    log odds of being an outlier; the lobes' shift in ln d; and ln of their width in it. A
    parameter that was given has the error NaN.
    """

    parameters: Array
    errors: Array

    @classmethod
    def usual(cls, surveys: int = 1) -> "Noise":
        """The priors' centres and widths."""
        widths = np.r_[np.full(surveys, _SCALE_WIDTH), _WIDTHS]
        return cls(np.r_[np.zeros(surveys), _CENTRES], widths)

    @property
    def error_scale(self) -> tuple[Array, Array]:
        """The factor on each survey's stated errors, and its error."""
        scale = np.exp(self.parameters[:-_SHARED])
        return scale, scale * self.errors[:-_SHARED]

    @property
    def sigma_v(self) -> Measured:
        """[km/s]"""
        speed = float(np.exp(self.parameters[-4]))
        return Measured(speed, speed * self.errors[-4])

    @property
    def outlier_share(self) -> Measured:
        """The share of the objects that are outliers."""
        share = float(expit(self.parameters[-3]))
        return Measured(share, share * (1 - share) * self.errors[-3])

    @property
    def measures_sigma_v(self) -> bool:
        """Whether the data, and not the prior, gave most of what is known of σ_v."""
        return bool(self.errors[-4] < _WIDTHS[-4] / np.sqrt(2))

    def is_near(self, other: "Noise") -> bool:
        """Whether the factors and σ_v are within half an error, or 1%, of the `other`'s."""
        moved = abs(self.parameters - other.parameters) > np.maximum(self.errors / 2, 0.01)
        return not (moved[:-_SHARED].any() or moved[-4])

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


class Given(NamedTuple):
    """Parts of the model that are fixed, and not fitted: None fits."""

    sigma_v: float | None = None
    error_scale: float | None = None
    outlier_share: float | None = None

    def parameters(self, surveys: int) -> Array:
        """As `Noise` holds them; NaN where free."""
        speed, scale, share = np.array(self, float)
        odds = logit(np.maximum(share, 1e-300))
        return np.r_[np.full(surveys, np.log(scale)), np.nan, np.log(speed), odds, np.nan, np.nan]


def membership(survey: Index, surveys: int) -> sparse.csr_array:
    """1 where an object is of a survey, of shape (object, survey)."""
    return sparse.eye_array(surveys, format="csr")[survey]


def fit_noise(
    scatter: Scatter, start: Noise, given: Given, terms: ArrayLike | None = None
) -> tuple[Noise, Array]:
    """The most probable noise of independent objects, and the amplitudes of any `terms`.

    `terms` (object, term), dense or sparse, are fitted to the residuals under unit normal priors.
    """
    count, surveys = len(scatter.residual), len(start.parameters) - _SHARED
    design = sparse.csr_array((count, 0) if terms is None else terms)
    member = membership(scatter.survey, surveys)
    usual, extra = Noise.usual(surveys), np.zeros(design.shape[1])
    centre, width = np.r_[usual.parameters, extra], np.r_[usual.errors, extra + 1]
    fixed = np.r_[given.parameters(surveys), extra + np.nan]
    free = np.isnan(fixed)

    def unpacked(values: Array) -> tuple[Array, Array]:
        whole = fixed.copy()
        whole[free] = values
        return whole[: surveys + _SHARED], whole[surveys + _SHARED :]

    def scored(values: Array) -> tuple[float, Array]:
        own, amplitudes = unpacked(values)
        left = scatter._replace(residual=scatter.residual - design @ amplitudes)
        return Noise(own, usual.errors).scores(left)

    def posterior(values: Array) -> tuple[float, Array]:
        (total, scores), pull = scored(values), (values - centre[free]) / width[free]
        slope = np.r_[scores[0] @ member, scores[1:-1].sum(axis=1), scores[-1] @ design]
        return total - pull @ pull / 2, slope[free] - pull / width[free]

    def information(values: Array) -> Array:
        scores = scored(values)[1]
        each = sparse.hstack([member * scores[:1].T, scores[1:-1].T, design * scores[-1:].T])
        return ((each.T @ each).toarray() + np.diag(width**-2))[free][:, free]

    first = np.r_[start.parameters, extra][free]
    best, covariance = climb(posterior, information, first, "the distance errors")
    errors = np.full(len(fixed), np.nan)
    errors[free] = np.sqrt(np.diag(covariance))
    own, amplitudes = unpacked(best)
    return Noise(own, errors[: surveys + _SHARED]), amplitudes
