"""The joint posterior of distances and velocities on a line of sight (Appendix E)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, finite, matched, non_negative, positive, single
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.indicators.lognormal import gaussian
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.quadrature import SUPPORT, MidpointCells, linear_cells

_REACH = 8.0


@dataclass(frozen=True, eq=False)
class LineOfSight:
    """Galaxies with raw distances `d` and redshifts `s` [Mpc/h] in one Gaussian flow (eqs E1-E2).

    The flow has rms `field_rms` = √C0 and an exponential covariance of length `coherence`
    [Mpc/h]; galaxies scatter about it by `sigma_v`. Both are in km/s. The defaults are those of
    Figure 6: no prior on r, and a Gaussian of width d·σ_ln in place of the `lognormal` likelihood.
    """

    d: ArrayLike = 90.0
    s: ArrayLike = 100.0
    sigma_ln: ArrayLike = 0.15
    sigma_v: float = 200.0
    field_rms: float = 200.0
    coherence: float = 10.0
    lognormal: bool = False
    prior: DistancePrior | None = None

    def __post_init__(self) -> None:
        for name in ("sigma_v", "field_rms", "coherence"):
            single(name, getattr(self, name))
        if not self.galaxies()[0].size:
            raise InputError("no galaxies were given")

    def galaxies(self) -> tuple[Array, ...]:
        """d, s and σ_ln, each of shape (galaxy,)."""
        d, sigma = positive("distance", self.d), positive("sigma_ln", self.sigma_ln)
        return tuple(x.ravel() for x in matched(d=d, s=finite("s", self.s), sigma_ln=sigma))

    def cells(self, max_spacing: float) -> MidpointCells:
        """Cells in r [Mpc/h] that resolve both errors and cover every galaxy's posterior."""
        d, s, sigma = self.galaxies()
        peak, _ = joint_maximum(d, s, d * sigma, self.sigma_v, self.field_rms)
        reach = _REACH * np.hypot(self.sigma_v, self.field_rms) / HUBBLE
        limits = self.prior or DistancePrior()
        step = min(self.sigma_v / HUBBLE / 4, (d * sigma).min() / 4, self.coherence / 20)
        return linear_cells(
            max(np.minimum(s, peak).min() - reach, limits.r_min),
            min(np.maximum(s, peak).max() + reach, limits.r_max),
            min(single("max_spacing", max_spacing), step),
        )

    def log_distance_term(self, r: Array) -> Array:
        """ln P(d|r) P(r) up to a constant, of shape (galaxy, r)."""
        d, s, sigma = (x[:, None] for x in self.galaxies())
        offset = (np.log(r / d) if self.lognormal else r / d - 1) / sigma
        prior = np.ones_like(r) if self.prior is None else self.prior(r)
        flow = (s - r) * HUBBLE / np.hypot(self.sigma_v, self.field_rms)
        supported = ((np.hypot(offset, flow) < SUPPORT) & (prior > 0)).any(axis=1)
        if not supported.all():
            raise InputError(
                f"no support for galaxy {np.argmin(supported)}: no allowed true distance is within "
                f"{SUPPORT:g} standard deviations of its distance and redshift"
            )
        with np.errstate(divide="ignore"):
            return np.log(prior) - offset**2 / 2


def joint_maximum(
    d: ArrayLike, s: ArrayLike, sigma_d: ArrayLike, sigma_v: ArrayLike, field_rms: ArrayLike
) -> tuple[Array, Array]:
    """The most probable r [Mpc/h] and V [km/s] of lone galaxies (eqs E4 and E5).

    `d`, `s` and `sigma_d` are in Mpc/h, the other two in km/s, and all broadcast.
    """
    distance, redshift = positive("distance", d), finite("s", s)
    error = positive("sigma_d", sigma_d) ** 2
    field = (non_negative("field_rms", field_rms) / HUBBLE) ** 2
    motion = field + (non_negative("sigma_v", sigma_v) / HUBBLE) ** 2
    return (
        (distance * motion + redshift * error) / (motion + error),
        HUBBLE * field * (redshift - distance) / (motion + error),
    )


class JointPosterior(NamedTuple):
    """P(r, V) on even grids of `r` [Mpc/h] and `velocity` [km/s]; `density` has shape (r, V)."""

    r: Array
    velocity: Array
    density: Array

    def marginals(self) -> tuple[Array, Array]:
        """P(r) [h/Mpc] and P(V) [s/km] on the two grids."""
        return (
            self.density.sum(axis=1) * (self.velocity[1] - self.velocity[0]),
            self.density.sum(axis=0) * (self.r[1] - self.r[0]),
        )

    def moments(self) -> tuple[Array, Array]:
        """The mean (2,) and covariance (2, 2) of (r, V)."""
        points = np.reshape(np.meshgrid(self.r, self.velocity, indexing="ij"), (2, -1))
        weight = self.density.ravel()
        return np.average(points, axis=1, weights=weight), np.cov(points, aweights=weight, ddof=0)


def exact_posterior(model: LineOfSight) -> JointPosterior:
    """The posterior of one galaxy's distance and of the flow at it (eq E3, Figure 6).

    The flow is stationary, so for one galaxy this does not depend on its coherence length.
    """
    _, s, _ = model.galaxies()
    if s.size != 1:
        raise InputError(f"the exact posterior is for one galaxy, not {s.size}; use gibbs_sample")
    r = model.cells(max_spacing=0.1).midpoints
    residual, total = HUBBLE * (s - r), np.hypot(model.sigma_v, model.field_rms)
    log_marginal = model.log_distance_term(r)[0] - (residual / total) ** 2 / 2
    marginal = np.exp(log_marginal - log_marginal.max())
    mean, width = residual * (model.field_rms / total) ** 2, model.field_rms * model.sigma_v / total
    velocity = linear_cells(
        mean.min() - _REACH * width, mean.max() + _REACH * width, width / 8
    ).midpoints
    marginal /= marginal.sum() * (r[1] - r[0])
    return JointPosterior(
        r, velocity, marginal[:, None] * gaussian(velocity - mean[:, None], width)
    )
