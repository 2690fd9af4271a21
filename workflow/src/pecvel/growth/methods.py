"""The ways to set a predicted velocity against a galaxy that is put at one place.

Each function predicts the datum [Mpc/h] that a placement gives a galaxy. To add a method, write
one here and enter it in `METHODS` of `settings.py`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.fields.gravity.grid import Gravity
from pecvel.indicators.malmquist import logarithmic_slope

STEP = 2.0
"""Of derivatives along the line of sight [Mpc/h]."""


class PlacedGalaxies(NamedTuple):
    """Galaxies at the coordinates `at` [Mpc/h], whose data are `response` × V.

    `counts` is their smooth distribution P(r), and `sigma_v` [km/s] their motion about the
    prediction.
    """

    direction: Array
    at: Array
    response: Array
    counts: Callable[[Array], Array]
    sigma_v: float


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
