"""How measured distances scatter about a prediction: one model for maps, growth and calibration.

Most objects are normal, with the stated error times a factor for each survey, and a random
velocity σ_v. The rest are outliers, whose moduli are off by a broad Student distribution that need
not be centred on 0.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, logit

from pecvel.indicators.checks import Array
from pecvel.indicators.lattice import Index
from pecvel.inference.likelihood import climb
from pecvel.inference.widths import Measured

USUAL_SPEED = 250.0
"""[km/s]"""
LEFT_OUT = 0.1
"""An object that is less likely than this to be normal is called an outlier."""

# Normal priors on ln σ_v, the outliers' log odds, their shift in ln d and ln of their width in it.
# They decide only what the data cannot.
_CENTRES = np.array([np.log(USUAL_SPEED), logit(0.01), 0.0, np.log(0.5)])
_WIDTHS = np.array([0.7, 1.5, 0.5, 0.7])
_SCALE_WIDTH = 0.5
"""The same of ln of each survey's factor, about 0."""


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
    offset: Array


@dataclass(frozen=True)
class Noise:
    """The model, as one vector of `parameters` of order one, and their `errors` if fitted.

    The vector has ln of each survey's factor, ln σ_v, the outliers' log odds, their mean shift in
    ln d, and ln of their width in ln d. A parameter that was given has the error NaN.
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
        scale = np.exp(self.parameters[:-4])
        return scale, scale * self.errors[:-4]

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
        return bool(self.errors[-4] < _WIDTHS[0] / np.sqrt(2))

    def log_prior(self) -> float:
        """Up to a constant."""
        usual = Noise.usual(len(self.parameters) - 4)
        return -float(np.sum(((self.parameters - usual.parameters) / usual.errors) ** 2)) / 2

    def _parts(self, scatter: Scatter) -> tuple[Array, Array]:
        distance = self.error_scale[0][scatter.survey] * scatter.error
        return distance**2, (self.sigma_v.value * scatter.per_speed) ** 2

    def variance(self, scatter: Scatter) -> Array:
        """Of each residual, if its object is normal."""
        return np.add(*self._parts(scatter)) + scatter.unknown

    def _terms(self, scatter: Scatter) -> _Terms:
        odds, shift, log_width = self.parameters[-3:]
        variance = self.variance(scatter)
        spread = variance + (np.exp(log_width) * scatter.per_log) ** 2
        offset = scatter.residual - shift * scatter.per_log
        normal = -(scatter.residual**2 / variance + np.log(2 * np.pi * variance)) / 2
        # Four degrees of freedom: tails long enough that one absurd modulus moves nothing.
        outlying = np.log(3 / 8) - 2.5 * np.log1p(offset**2 / spread / 4) - np.log(spread) / 2
        normal, outlying = normal - np.logaddexp(0, odds), outlying - np.logaddexp(0, -odds)
        return _Terms(normal, outlying, variance, spread, offset)

    def log_densities(self, scatter: Scatter) -> tuple[Array, Array]:
        """ln P(residual, normal) and ln P(residual, outlier); the likelihood is their sum."""
        return self._terms(scatter)[:2]

    def inlier_probability(self, scatter: Scatter) -> Array:
        """That each object is normal. As weights, they turn the sample into a clean one."""
        return expit(np.subtract(*self.log_densities(scatter)))

    def scores(self, scatter: Scatter) -> tuple[float, Array]:
        """The log likelihood, and each object's derivatives, of shape (6, object).

        They are by its own survey's parameter, the other four, and its prediction.
        """
        normal, outlying, variance, spread, offset = self._terms(scatter)
        inlier = expit(normal - outlying)
        pull = inlier * scatter.residual / variance
        far_pull = (1 - inlier) * 5 * offset / (4 * spread + offset**2)
        by_spread = (far_pull * offset - (1 - inlier)) / spread
        by_variance = (pull * scatter.residual - inlier) / variance + by_spread
        scores = [
            *(part * by_variance for part in self._parts(scatter)),
            1 - inlier - self.outlier_share.value,
            far_pull * scatter.per_log,
            (spread - variance) * by_spread,
            pull + far_pull,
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
        return np.r_[np.full(surveys, np.log(scale)), np.log(speed), odds, np.nan, np.nan]


def fit_noise(
    scatter: Scatter, start: Noise, given: Given, terms: ArrayLike | None = None
) -> tuple[Noise, Array]:
    """The most probable noise of independent objects, and the amplitudes of any `terms`.

    `terms` (object, term), dense or sparse, are fitted to the residuals under unit normal priors.
    """
    count, surveys = len(scatter.residual), len(start.parameters) - 4
    design = sparse.csr_array((count, 0) if terms is None else terms)
    member = sparse.eye_array(surveys, format="csr")[scatter.survey]
    usual, extra = Noise.usual(surveys), np.zeros(design.shape[1])
    centre, width = np.r_[usual.parameters, extra], np.r_[usual.errors, extra + 1]
    fixed = np.r_[given.parameters(surveys), extra + np.nan]
    free = np.isnan(fixed)

    def unpacked(values: Array) -> tuple[Array, Array]:
        whole = fixed.copy()
        whole[free] = values
        return whole[: surveys + 4], whole[surveys + 4 :]

    def scored(values: Array) -> tuple[float, Array]:
        own, amplitudes = unpacked(values)
        left = scatter._replace(residual=scatter.residual - design @ amplitudes)
        return Noise(own, usual.errors).scores(left)

    def posterior(values: Array) -> tuple[float, Array]:
        (total, scores), pull = scored(values), (values - centre[free]) / width[free]
        slope = np.r_[scores[0] @ member, scores[1:5].sum(axis=1), scores[5] @ design]
        return total - pull @ pull / 2, slope[free] - pull / width[free]

    def information(values: Array) -> Array:
        scores = scored(values)[1]
        each = sparse.hstack([member * scores[:1].T, scores[1:5].T, design * scores[5:].T])
        return ((each.T @ each).toarray() + np.diag(width**-2))[free][:, free]

    first = np.r_[start.parameters, extra][free]
    best, covariance = climb(posterior, information, first, "the distance errors")
    errors = np.full(len(fixed), np.nan)
    errors[free] = np.sqrt(np.diag(covariance))
    own, amplitudes = unpacked(best)
    return Noise(own, errors[: surveys + 4]), amplitudes
