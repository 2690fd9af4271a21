"""The likelihood of one observable given the others and the redshift, under selection."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from pecvel.core.checks import Array, Mask
from pecvel.fields.scatter.model import ErrorModel, Scatter
from pecvel.growth.calibration.relations import Relation
from pecvel.growth.calibration.sample import Sample
from pecvel.indicators.lognormal import LN_PER_MAG

_FARTHEST = 4.0
"""The leverage beyond which an outlier's odds stop changing."""


class Linearised(NamedTuple):
    """Residuals that respond to the mean one for one, and their `variance` at a known velocity.

    `per_speed` is their change for each km/s.
    """

    residual: Array
    variance: Array
    per_speed: Array


@dataclass(frozen=True)
class RelationModel:
    """A relation, and how galaxies scatter about it.

    ln of the intrinsic scatter is the polynomial `scatter` in x over the sample's span. A survey's
    factor in `noise` multiplies the errors that it `states`; if it states none they are part of the
    intrinsic scatter, and it multiplies that. `outflow` [km/s] is a Legendre
    series in the modulus between its `limits`.

    A bad regressor puts a galaxy where good ones are rare, and the relation then mispredicts it in
    proportion. So `bad_x` has the slope of the outliers' mean with leverage, and the terms of their
    log odds in leverage, rarity and its square.
    """

    relation: Relation
    scatter: Array
    noise: ErrorModel
    states: Mask
    bad_x: Array
    outflow: Array
    limits: tuple[float, float]

    def intrinsic(self, sample: Sample, x: Array) -> Array:
        """The intrinsic scatter in y."""
        along = np.clip(x, *sample.span) * (4 / (sample.span[1] - sample.span[0]))
        return np.exp(self.scatter[0] + along * (self.scatter[1] + along * self.scatter[2]))

    def errors(self, sample: Sample, x: Array) -> tuple[Array, Array]:
        """The error of y that the survey's factor multiplies, and the variance that it leaves."""
        intrinsic, states = self.intrinsic(sample, x), self.states[sample.survey]
        stated = np.sqrt(sample.y_error**2 + (self.relation.slope_at(x) * sample.x_error) ** 2)
        return np.where(states, stated, intrinsic), states * intrinsic**2

    def depth(self, sample: Sample) -> Array:
        """The modulus, from −1 to 1 between the `limits`."""
        return np.interp(sample.modulus, self.limits, [-1, 1])

    def residuals(self, sample: Sample) -> Scatter:
        """y less its mean before any truncation, each galaxy taken alone."""
        relation, x = self.relation, sample.x
        if sample.forward:
            # Volume grows outward, so at a given redshift a galaxy is more likely to be farther.
            per_mag, shift = -np.ones(len(x)), 1.5 * LN_PER_MAG * sample.blur
        else:
            per_mag, shift = relation.slope_at(x), relation.bulge(x, sample.blur)
        residual = sample.y - relation.at(x, sample.others) - shift
        per_log = np.full(len(x), (1 if sample.forward else -relation.slope) / LN_PER_MAG)
        error, rest = self.errors(sample, x)
        return Scatter(residual, error, per_mag * sample.per_speed, per_log, sample.survey, rest)

    def flow(self, sample: Sample, scatter: Scatter) -> Array:
        """What the smooth outflow adds to y."""
        return scatter.per_speed * np.polynomial.legendre.legval(self.depth(sample), self.outflow)

    def linearised(self, sample: Sample, scatter: Scatter) -> Linearised:
        """Of normal galaxies, with what the magnitude limit does to their mean taken out."""
        residual, variance = scatter.residual, self.noise.variance(scatter)
        if sample.forward:
            sigma = np.sqrt(variance)
            limit = np.maximum((residual + sample.headroom) / sigma, -30)
            hazard = np.exp(-(limit**2) / 2 - log_ndtr(limit)) / np.sqrt(2 * np.pi)
            narrowing = np.maximum(1 - hazard * (limit + hazard), 1e-3)
            residual, variance = (residual + sigma * hazard) / narrowing, variance / narrowing
        motion = (self.noise.sigma_v.value * scatter.per_speed) ** 2
        return Linearised(residual, variance - motion, scatter.per_speed)

    def in_turn(self, sample: Sample, inlier: Array) -> Scatter:
        """Residuals that are independent: each member's, given the earlier ones of its group.

        Those tell of the group's velocity as far as they are likely to be `inlier`s.
        """
        scatter, (rows, starts) = self.residuals(sample), sample.members
        scatter = scatter._replace(residual=scatter.residual - self.flow(sample, scatter))
        if not rows.size:
            return scatter
        residual, variance, per_speed = (part[rows] for part in self.linearised(sample, scatter))
        weight = inlier[rows] * per_speed * self.noise.sigma_v.value**2 / variance
        terms = weight * [per_speed, residual]
        before = np.cumsum(terms, axis=1) - terms
        gained, pull = before - before[:, starts]
        scatter.residual[rows] -= per_speed * pull / (1 + gained)
        scatter.per_speed[rows] /= np.sqrt(1 + gained)
        return scatter

    def outliers(self, sample: Sample, scatter: Scatter) -> tuple[Scatter, Array]:
        """The residuals from the outliers' own slope, and what leverage adds to their log odds."""
        slope, *odds = self.bad_x
        astray = scatter.residual - slope * sample.leverage * scatter.per_log
        tilt = odds[0] * np.clip(sample.leverage, -_FARTHEST, _FARTHEST) + odds[1] * sample.rarity
        return scatter._replace(residual=astray), tilt + odds[2] * np.maximum(sample.rarity, 0) ** 2

    def log_densities(self, sample: Sample, scatter: Scatter) -> tuple[Array, Array]:
        """As `ErrorModel.log_densities`, among the galaxies within the magnitude limit."""
        noise, (astray, tilt) = self.noise, self.outliers(sample, scatter)
        normal, outlying = noise.log_densities(astray)
        # Only the outliers are astray. Moving the others back is quicker than a second call.
        normal += (astray.residual**2 - scatter.residual**2) / (2 * noise.variance(scatter))
        good, bad = 1 - noise.outlier_share.value, noise.outlier_share.value * np.exp(tilt)
        if sample.forward:
            below = shares_below(noise, scatter, astray, sample.headroom)
            good, bad = good * below[0], bad * below[1]
        seen = np.log(good + bad)
        return normal - seen, outlying + tilt - seen

    def inlier_probability(self, sample: Sample, scatter: Scatter) -> Array:
        """That each galaxy is normal."""
        return expit(np.subtract(*self.log_densities(sample, scatter)))


def shares_below(noise: ErrorModel, normal: Scatter, outlying: Scatter, room: Array) -> Array:
    """The shares of `noise`'s two components whose residual is under the present one + `room`."""
    good = ndtr((normal.residual + room) / np.sqrt(noise.variance(normal)))
    bad = noise.shares_below(outlying._replace(residual=outlying.residual + room))[1]
    return np.array([good, np.maximum(bad, 1e-12)])
