"""The ways to set a predicted velocity against a galaxy's measured distance.

Each function predicts the datum [Mpc/h] that a placement gives a galaxy. To add a method, write
one here and enter it in `METHODS` of `settings.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.redshift_posterior import RedshiftPosterior
from pecvel.indicators.malmquist import logarithmic_slope

STEP = 2.0
"""Of derivatives along the line of sight [Mpc/h]."""


class PlacedGalaxies(NamedTuple):
    """Galaxies at the coordinates `at` [Mpc/h], whose data are `response` × V.

    `counts` is their smooth distribution P(r), `sigma_v` [km/s] their motion about the prediction,
    and `external` [km/s] the radial part of the external flow.
    """

    direction: Array
    at: Array
    response: Array
    counts: Callable[[Array], Array]
    sigma_v: float
    external: Array


Prediction = Callable[[float], Array]
"""From the factor on the grid's velocity to the data, less the external flow's share."""


def at_coordinate(gravity: Gravity, galaxies: PlacedGalaxies) -> Prediction:
    """Appendix C: the velocity at the galaxy's coordinate."""
    datum = galaxies.response * gravity.radial_velocity(galaxies.direction, galaxies.at)
    return lambda amplitude: amplitude * datum


def in_redshift_space(gravity: Gravity, galaxies: PlacedGalaxies) -> Prediction:
    """⟨V_obs|s⟩ = V(s) − σ_v² ∂ln P/∂s (eq 45), for the smooth part of P.

    The part from the density is `spill`, whose amplitude is fitted.
    """
    s, plain = galaxies.at + STEP, at_coordinate(gravity, galaxies)
    # The datum is s ln(s/d), whose mean adds σ_v²/2s.
    slope = (logarithmic_slope(galaxies.counts, s) - 0.5) / s
    return lambda amplitude: plain(amplitude) - (galaxies.sigma_v / HUBBLE) ** 2 * slope


def spill(gravity: Gravity, direction: Array, at: Array) -> Array:
    """∂δ/∂r [h/Mpc] at each galaxy: random motions spill galaxies out of dense regions.

    Appendix C takes this shift as independent of V, but mode by mode it is k² times V. So is the
    leading error from smoothing, from the grid's own random motions and from nonlinear flows, and
    one free amplitude takes up all of them.
    """
    near, far = np.maximum(at - STEP, 0), at + STEP
    ahead, behind = (gravity.density(direction * r[:, None]) for r in (far, near))
    return (ahead - behind) / (far - near)


def marginalised(gravity: Gravity, galaxies: PlacedGalaxies) -> Prediction:
    """The mean datum under P(r|s) ∝ r² n(r) S(r) exp[−(s − r − V(r))²/2σ_v²] (eq 44).

    P(ln d|s) is that distribution convolved with the much wider distance error, so it is taken
    as the normal distribution with this mean.
    """
    nodes, response = RedshiftPosterior(galaxies.direction, galaxies.at), galaxies.response
    direction = np.repeat(galaxies.direction, nodes.r.shape[1], axis=0)
    velocity = gravity.radial_velocity(direction, nodes.r.ravel()).reshape(nodes.r.shape)
    counts = nodes.read(gravity.density_or_mean) * galaxies.counts(nodes.r)
    datum = nodes.s * np.log(nodes.s / nodes.r)

    def predict(amplitude: float) -> Array:
        shift = response[:, None] * (amplitude * velocity + galaxies.external[:, None])
        weights = nodes.weights(counts, shift, response * galaxies.sigma_v)
        return np.sum(weights * datum, axis=1) - response * galaxies.external

    return predict
