"""How galaxies move about a map's field: the constants of docs/predict.md.

`tests/benchmarks/prediction_fit.py` fits them to the calibration boxes, and to no real distance.
"""

from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array

MOCK_SIGMA_V = 170.0, 60.0
"""[km/s]. The rms and the scatter of σ_v over the maps of the calibration boxes."""
_HOTTEST = 250.0
"""[km/s]. No such map has a larger σ_v, so groups and density do not account for any excess."""


class Motions(NamedTuple):
    """The constants for one kind of map. Speeds are about the field, at the mean density.

    A group's bulk is its members over the mean density of its catalogue, per 100 (Mpc/h)³. Its
    size and dispersion are expected to go as the cube root of that, as a halo's do of its mass.
    """

    size: float
    """The core radius [Mpc/h] expected of a group of unit bulk."""
    dispersion: float
    """The same of its velocity dispersion [km/s]."""
    trust: float
    """The number of members that those expectations are worth."""
    outskirts: float
    """Members thin out on the sky as 1 + (offset/core)², to the power −1 less this."""
    odds: float
    """The volume [(Mpc/h)³] of the field that has as many targets as a group of unit bulk."""
    odds_power: float
    """That volume goes as the bulk to this power."""
    richness_power: float
    """At a given bulk, it goes as the members to this power."""
    hiding_power: float
    """The field's own targets go as its density to this power."""
    nesting_power: float
    """A group's odds grow as 1 plus those of poorer ones, which may be its parts, to this power."""
    light_power: float
    """The bulk also goes as the members' mean flux, over the survey's median, to this power."""
    vote_power: float
    """A member's weight in its group's mean redshift goes as its flux to this power."""
    depth: float
    """A member's rms offset in distance, over the hypotenuse of the core radius and its offset."""
    centre: float
    """The speed [km/s] of a group's centre."""
    lone: float
    """That of a galaxy in no known group."""
    blind: float
    """That of any galaxy, where the map shows neither groups nor crowds."""
    crowding: float
    """The speed that is added to those in quadrature, for each unit of the field's contrast."""
    clustering_power: float
    """Along a line of sight, targets follow the field's density to this power."""
    unplaced: float
    """The speed of a galaxy at a given distance, whose group no redshift shows."""
    unplaced_crowding: float
    """Its `crowding`."""
    relative: bool
    """Whether speeds are those at the mocks' σ_v, and go as the map's."""

    def variance(
        self, sigma_v: float, speed: Array | float, crowded: Array, blindness: Array
    ) -> Array:
        """About the field [(km/s)²], from a `speed` and what is `crowded` on to it.

        Both give way to `blind` as the `blindness` goes from 0 to 1.
        """
        usual = min(sigma_v, _HOTTEST)
        scale = usual / MOCK_SIGMA_V[0] if self.relative else 1
        seen = (scale * speed) ** 2 + np.maximum(crowded, 0) ** 2
        return seen + blindness * ((scale * self.blind) ** 2 - seen) + sigma_v**2 - usual**2


BY_SURVEY = Motions(
    size=0.27,
    dispersion=134.0,
    trust=19.0,
    outskirts=1.12,
    odds=53.0,
    odds_power=1.19,
    richness_power=0.01,
    hiding_power=0.15,
    nesting_power=0.57,
    light_power=0.47,
    vote_power=1.8,
    depth=1.35,
    centre=30.0,
    lone=30.0,
    blind=247.0,
    crowding=42.0,
    clustering_power=1.93,
    unplaced=59.0,
    unplaced_crowding=81.0,
    relative=False,
)
"""For a map with a redshift survey."""
BY_DISTANCES = Motions(
    size=0.18,
    dispersion=148.0,
    trust=13.0,
    outskirts=0.67,
    odds=33.0,
    odds_power=0.95,
    richness_power=0.36,
    hiding_power=-0.09,
    nesting_power=0.09,
    light_power=0.0,
    vote_power=0.0,
    depth=1.37,
    centre=50.0,
    lone=85.0,
    blind=170.0,
    crowding=44.0,
    clustering_power=0.38,
    unplaced=162.0,
    unplaced_crowding=274.0,
    relative=True,
)
"""For a map without one, which has no fluxes."""
