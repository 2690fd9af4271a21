"""The targets' velocities: each one's mean and error, their covariance, and joint draws."""

from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky
from scipy.special import ndtr

from pecvel.catalogs.places import Places, Reach
from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import cosmological_cz
from pecvel.prediction.flow import Flow
from pecvel.prediction.groups import Branches, branches
from pecvel.prediction.matching import SAME_GALAXY
from pecvel.prediction.neighbours import Neighbours
from pecvel.prediction.sightline import (
    FARTHEST_CZ,
    Velocities,
    along_sightlines,
    redshift_distance,
)

_CHUNK = 8192
_ONE_REDSHIFT, _GROUPS_SHARE = Reach(4.0, 20.0), 0.9
"""Targets this close with a declared group redshift are of one group, and share this much of the
variance of their motion, whether or not the map knows the group."""
_DEVIATES = np.linspace(-4, 4, 41)
_APART = 1e-8
"""The share of a variance that two rows of one galaxy do not share, so that it has an inverse."""


class Predicted(Protocol):
    """The mean `velocity` [km/s] of each target, its `variance`, and the field's part of it."""

    velocity: Array
    variance: Array
    flow_velocity: Array

    @property
    def covariance(self) -> Array:
        """Of the velocities [(km/s)²]."""

    def draws(self, normal: Array) -> Array:
        """The velocities (target, draw) at the quantiles of unit `normal` deviates."""


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, count, _CHUNK))


def _assembled(
    flow: Flow,
    targets: Places,
    points: Array,
    field: Array,
    shared: sparse.csr_array,
    variance: Array,
) -> Array:
    """The covariance, with the diagonal `variance`, of `targets` moved by the field at `points`.

    Each takes an error of rms `field` from the field and the `shared` ones (target, group) from
    its groups. The rest is its galaxy's own, and so the same in every row of that galaxy.
    """
    first = targets.linked(SAME_GALAXY)
    r = np.linalg.norm(points[first], axis=1)
    covariance = flow.covariance(points[first] / r[:, None], r)
    scale = field / np.sqrt(np.diag(covariance))
    covariance *= np.multiply.outer(scale, scale)
    own = np.sqrt(np.maximum(variance - field**2 - (shared**2).sum(axis=1), 0))
    rows = np.arange(len(r))
    parts = sparse.hstack([shared, sparse.csr_array((own, (rows, first)))], "csr")
    local = (parts @ parts.T).tocoo()
    covariance[local.row, local.col] += local.data
    covariance *= 1 - _APART
    covariance[rows, rows] = variance
    return covariance


def correlated_normals(covariance: Array, count: int, rng: np.random.Generator) -> Array:
    """Unit normal deviates (target, draw) with the correlations of `covariance`."""
    error = np.sqrt(np.diag(covariance))
    correlation = covariance / np.multiply.outer(error, error)
    return cholesky(correlation.T, overwrite_a=True).T @ rng.standard_normal((len(error), count))


class GivenRedshift:
    """`Predicted`, for `targets` with redshifts, and a `group_cz` [km/s] where that is not NaN.

    Their velocities are those of these redshifts, even if they have another `own_cz`.
    """

    def __init__(
        self,
        flow: Flow,
        neighbours: Neighbours,
        targets: Places,
        group_cz: Array,
        complete_to: float,
        own_cz: Array | None = None,
    ) -> None:
        self._flow, self._targets, self._group_cz = flow, targets, group_cz
        self._complete_to = complete_to
        self._given = targets if own_cz is None else targets._replace(cz=own_cz)
        parts = [self._branches(neighbours, rows) for rows in _chunks(len(group_cz))]
        self.branches = ways = Branches.joined(parts)
        self._first = np.searchsorted(ways.target, np.arange(len(group_cz)))
        self._likeliest = ways.place.only(self._first)
        self._r = np.maximum(redshift_distance(self._likeliest.cz, flow.problem.omega_m)[0], 0.1)
        self._field_variance = flow.variance(self._likeliest.direction, self._r)
        moments = [self._along(rows).moments() for rows in _chunks(len(ways.target))]
        self.means, self.variances, flows, self._motion = np.hstack(moments)
        self.velocity, self.flow_velocity = self._mean(self.means), self._mean(flows)
        self.variance = self._mean(self.variances + (self.means - self.velocity[ways.target]) ** 2)
        self.group_probability = self._mean(ways.group >= 0)

    def _branches(self, neighbours: Neighbours, rows: slice) -> Branches:
        flow, given = self._flow, self._given.only(rows)
        s = redshift_distance(given.cz, flow.problem.omega_m)[0]
        density = flow.density(given.direction, np.maximum(s, 0.1)[:, None])[:, 0]
        found = branches(given, self._group_cz[rows], neighbours, flow, density)
        return found._replace(target=found.target + rows.start)

    def _along(self, rows: slice) -> Velocities:
        """Of the targets of some branches: their group's velocity, and their motion within it."""
        ways = self.branches.only(rows)
        field = self._field_variance[ways.target]
        found = along_sightlines(self._flow, ways, field, self._complete_to)
        within = ((self._targets.cz[ways.target] - ways.cz) / (1 + ways.cz / LIGHT))[:, None]
        return found._replace(velocity=found.velocity * (1 + within / LIGHT) + within)

    def _mean(self, values: np.ndarray) -> Array:
        """Each target's mean of `values` over its branches."""
        return np.add.reduceat(self.branches.chance * values, self._first)

    @cached_property
    def covariance(self) -> Array:
        """See `Predicted`."""
        ways = self.branches
        field, alone = self._field_variance[ways.target], ways.group < 0
        # The flow and the density narrow or widen a posterior. For a group, that moves all its
        # members together; what a lone target gains in width is its own.
        gain = self.variances / (field + self._motion + ways.shared + ways.own)
        field = field * np.where(alone, np.minimum(gain, 1), gain)
        local = self.variances - field
        declared = alone & (ways.cz == self._group_cz[ways.target])
        label = np.full(len(alone), -1)
        label[declared] = ways.place.only(declared).linked(_ONE_REDSHIFT) if declared.any() else -1
        label = np.where(alone, label, len(alone) + ways.group)
        common = np.where(alone, declared * _GROUPS_SHARE * local, local - gain * ways.own)
        loads = ways.chance * np.sqrt(np.maximum(common, 0))
        shared = sparse.csr_array((loads, (ways.target, label + 1)))
        field = self._mean(np.sqrt(field))
        points = self._likeliest.direction * self._r[:, None]
        return _assembled(self._flow, self._targets, points, field, shared, self.variance)

    def draws(self, normal: Array) -> Array:
        """See `Predicted`."""
        nodes = self._along(slice(None))
        edges, weight = nodes.edges()[:, ::-1], nodes.weight[:, ::-1]
        below = np.cumsum(weight, axis=1)[:, :-1] * self.branches.chance[:, None]
        found = ndtr(normal)
        for row, ways in enumerate(np.split(np.arange(len(edges)), self._first[1:])):
            grid = np.unique(edges[ways])
            total = sum(np.interp(grid, edges[way], below[way]) for way in ways)
            found[row] = np.interp(found[row], total, grid)
        return found


class GivenDistance:
    """`Predicted`, for targets at the comoving distances `r` [Mpc/h], with an `error` in ln r.

    It also has the mean and variance of their cosmological and observed redshifts [km/s].
    """

    def __init__(
        self, flow: Flow, neighbours: Neighbours, direction: Array, r: Array, error: Array
    ) -> None:
        self._flow, self._neighbours, self._r = flow, neighbours, r
        self._places = Places(direction, cosmological_cz(r, flow.problem.omega_m))
        self._field_variance = flow.variance(direction, r)
        moments = [self._moments(rows, error[rows]) for rows in _chunks(len(r))]
        self.velocity, self.variance, self.cz, self.cz_variance, self.cosmological_variance = (
            np.hstack(moments)
        )
        self.flow_velocity, self.cosmological_cz = self.velocity, self._places.cz

    def _moments(self, rows: slice, error: Array) -> Array:
        flow, toward, omega_m = self._flow, self._places.direction[rows], self._flow.problem.omega_m
        deviates = _DEVIATES if error.any() else np.zeros(1)
        weight = np.exp(-(deviates**2) / 2)
        weight /= weight.sum()
        r = self._r[rows, None] * np.exp(error[:, None] * deviates - error[:, None] ** 2 / 2)
        r = np.minimum(r, redshift_distance(np.array(FARTHEST_CZ), omega_m)[0])
        velocity, hubble = flow.velocity(toward, r), cosmological_cz(r, omega_m)
        m, blindness = flow.motions, self._neighbours.nearby(self._places.only(rows)).blindness
        crowded = m.unplaced_crowding * (flow.density(toward, r) - 1)
        unknown = m.variance(flow.sigma_v, m.unplaced, crowded, blindness[:, None]) @ weight
        unknown += self._field_variance[rows]
        mean, stretch = velocity @ weight, 1 + self._places.cz[rows] / LIGHT

        def variance(values: Array) -> Array:
            return (values - (values @ weight)[:, None]) ** 2 @ weight

        cz = self._places.cz[rows] + stretch * mean
        cz_variance = variance(hubble + stretch[:, None] * velocity) + stretch**2 * unknown
        return np.array([mean, variance(velocity) + unknown, cz, cz_variance, variance(hubble)])

    @cached_property
    def covariance(self) -> Array:
        """See `Predicted`."""
        field, none = np.sqrt(self._field_variance), sparse.csr_array((len(self._r), 1))
        points = self._places.direction * self._r[:, None]
        return _assembled(self._flow, self._places, points, field, none, self.variance)

    def draws(self, normal: Array) -> Array:
        """See `Predicted`."""
        return self.velocity[:, None] + np.sqrt(self.variance)[:, None] * normal
