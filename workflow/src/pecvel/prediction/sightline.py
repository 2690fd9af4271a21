"""The posterior of a velocity, over all the distances that its redshift allows."""

from typing import NamedTuple

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import HIGHEST_REDSHIFT, comoving_distance
from pecvel.fields.redshift_posterior import RedshiftPosterior
from pecvel.prediction.flow import Flow
from pecvel.prediction.groups import Branches

FARTHEST_CZ = 0.99 * HIGHEST_REDSHIFT * LIGHT
"""[km/s]. No map knows anything so far away, so farther targets are put here."""
_NODES = 31
_WIDTHS, _ROOM = 4.0, 400.0
"""The nodes span this many errors beyond the flow, and this much [km/s] for its change."""


def redshift_distance(cz: Array, omega_m: float) -> tuple[Array, Array]:
    """s [Mpc/h], and how far [Mpc/h] a velocity of 1 km/s moves it."""
    cz = np.clip(cz, -0.09 * LIGHT, FARTHEST_CZ)
    s = comoving_distance(cz, omega_m)
    return s, (1 + cz / LIGHT) * (s - comoving_distance(cz - 1, omega_m))


class Velocities(NamedTuple):
    """At nodes (object, node): a falling `velocity` [km/s], and its posterior `weight`.

    There the field moves at `flow`, and things move about it with the variance `motion` [(km/s)²].
    """

    velocity: Array
    weight: Array
    flow: Array
    motion: Array

    @property
    def grain(self) -> Array:
        """The variance [(km/s)²] of a velocity that is spread evenly between two nodes."""
        return (self.velocity[:, -1] - self.velocity[:, -2]) ** 2 / 12

    def moments(self) -> Array:
        """Of shape (4, object): the velocity's mean and variance, and the mean flow and motion."""
        mean = np.einsum("ij,ij->i", self.weight, self.velocity)
        rest = (self.velocity - mean[:, None]) ** 2, self.flow, self.motion
        variance, flow, motion = (np.einsum("ij,ij->i", self.weight, part) for part in rest)
        # A large blueshift puts all the weight on the nearest node.
        return np.array([mean, np.maximum(variance, self.grain), flow, motion])

    def edges(self) -> Array:
        """Of bins around the nodes, drawn in so that even draws from them have the variance."""
        mean, variance = self.moments()[:2, :, None]
        between = (self.velocity[:, 1:] + self.velocity[:, :-1]) / 2
        return mean + (between - mean) * np.sqrt(variance / (variance + self.grain[:, None]))


def along_sightlines(
    flow: Flow, ways: Branches, field_variance: Array, complete_to: float
) -> Velocities:
    """For the place of each of the `ways`, where the field has a `field_variance` [(km/s)²].

    Targets are found where galaxies are, and in equal volumes as often out to about `complete_to`
    [Mpc/h].
    """
    (s, response), m = redshift_distance(ways.cz, flow.problem.omega_m), flow.motions
    steady = field_variance + ways.shared + ways.own
    here = flow.velocity(ways.direction, np.maximum(s, 0.1)[:, None])[:, 0]
    margin = response * (_WIDTHS * np.sqrt(steady + flow.sigma_v**2) + np.abs(here) + _ROOM)
    nodes = RedshiftPosterior(ways.direction, s, margin, _NODES)
    r, response = nodes.r, response[:, None]
    mean, density = flow.velocity(ways.direction, r), flow.density(ways.direction, r)
    counts = (r / (r + complete_to)) ** 2 * density**m.clustering_power
    crowded = m.crowding * (density - 1)
    motion = m.variance(flow.sigma_v, ways.speed[:, None], crowded, ways.blindness[:, None])
    weight = nodes.weights(counts, response * mean, response * np.sqrt(steady[:, None] + motion))
    return Velocities((s[:, None] - r) / response, weight, mean, motion)
