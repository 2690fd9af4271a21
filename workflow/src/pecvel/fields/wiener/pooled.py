"""The posterior covariance of velocities, by a dense solve on data that are pooled into cells.

Draws give an error to 1/√2N, and a solve gives that of one sum. A dense matrix gives them all, but
only for a few thousand rows. So neighbouring rows of one kind are averaged, in cells that are
smallest where detail is worth most. An average knows less than its rows, so errors come out
slightly large. A problem that is small enough is not pooled at all.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from pecvel.core.checks import Array, Index
from pecvel.core.units import HUBBLE
from pecvel.fields.wiener.correlations import PriorCovariance, Readings, level_of
from pecvel.fields.wiener.stored import LinearProblem

MOST_CELLS = 3000
_SPEED_PER_CONTRAST = 500.0
"""[km/s]. About the ratio of the rms of v and δ, by which their weights are compared."""
_CORE = 30.0
"""[Mpc/h]. Beyond it, an equal number of targets is expected in each factor of distance."""


class _Pairs(NamedTuple):
    """Each row as two readings, a near and a far one: arrays of shape (2, row, ...)."""

    point: Array
    vector: Array
    density: Array
    spread: Array
    """The mean square distance [(Mpc/h)²] of a row's nodes from their readings, of shape (row,)."""


def _sums(label: Index, weight: Array | float, count: int) -> sparse.csr_array:
    """The matrix that sums things, each times its `weight`, by their `label`."""
    places = label, np.arange(len(label))
    return sparse.csr_array((np.full(len(label), weight), places), (count, len(label)))


def _pairs(problem: LinearProblem) -> _Pairs:
    """Exact for rows of one or two nodes, and true to their first moments for the rest."""
    rays, rows = problem.rays, problem.matrix.shape[0]
    ray = np.repeat(np.arange(len(rays.direction)), np.diff(rays.start))
    entries = (problem.matrix @ _sums(ray, 1.0, len(rays.direction))).tocoo()
    row, node = entries.row, entries.col
    r = rays.radius[node].astype(float)
    slope, density = entries.data * rays.slope[node], entries.data * problem.density[node]
    size = np.abs(slope) + np.abs(density) / _SPEED_PER_CONTRAST + 1e-30
    size /= np.bincount(row, size)[row]
    half = row + rows * (r > np.bincount(row, size * r)[row] + 1e-6)
    share = np.bincount(half, size, 2 * rows)
    places = rays.direction[ray[node]] * r[:, None]
    point = _sums(half, size / share[half], 2 * rows) @ places
    point[rows:] = np.where(share[rows:, None] > 0, point[rows:], point[:rows])
    return _Pairs(
        point.reshape(2, rows, 3),
        (_sums(half, slope, 2 * rows) @ rays.axis[ray[node]]).reshape(2, rows, 3),
        (_sums(half, 1.0, 2 * rows) @ density).reshape(2, rows),
        _sums(row, size, rows) @ np.sum((places - point[half]) ** 2, axis=1),
    )


def _cells(point: Array, precision: Array, of_density: np.ndarray, most: int) -> Index:
    """Each row's cell. The cells that would gain most are halved until there are `most`."""
    if len(point) <= most:
        return np.arange(len(point))
    kinds, cell = np.unique(of_density, return_inverse=True)
    moments = precision * np.vstack([np.ones(len(point)), point.T, point.T**2])
    while (count := len(kinds)) < most:
        total, *sums = (np.bincount(cell, moment, count) for moment in moments)
        centre, square = np.reshape(sums / total, (2, 3, count))
        variance = np.maximum(square - centre**2, 1e-9)
        width = np.sqrt(variance.mean(axis=0))
        # The variance of v within a cell grows as its width, and that of δ falls.
        signal = total * np.where(kinds, (width / 3) ** -1.5, 5000 * width)
        gain = width**4 * signal / (1 + signal) / (_CORE + np.linalg.norm(centre, axis=0)) ** 3
        chosen = np.argsort(-gain)[: min(count // 2 + 1, most - count)]
        if not (chosen := chosen[width[chosen] > 0.01]).size:
            break
        other = np.arange(count)
        other[chosen] = count + np.arange(len(chosen))
        axis = variance.argmax(axis=0)[cell]
        beyond = point[np.arange(len(point)), axis] > centre[axis, cell]
        cell, kinds = np.where(beyond, other[cell], cell), np.append(kinds, kinds[chosen])
    return cell


def _pooled(pairs: _Pairs, pool: sparse.csr_array, mean: sparse.csr_array, f: float) -> Readings:
    """The sums of rows that `pool` gives, each read through a Gaussian of its cell's width."""
    point, vector = np.array(
        [[mean @ x, pool @ u] for x, u in zip(*pairs[:2], strict=True)]
    ).swapaxes(0, 1)
    # Lines of sight diverge across a cell, so its rows also read an expansion, which is −H f δ/3.
    outward = (pool @ np.sum(pairs.point * pairs.vector, axis=2).T).T - np.sum(point * vector, 2)
    density = (pool @ pairs.density.T).T - HUBBLE * f / 3 * outward
    centre = pairs.point.mean(axis=0)
    spread = mean @ (np.sum(centre**2, axis=1) + pairs.spread) - np.sum((mean @ centre) ** 2, 1)
    level = level_of(np.sqrt(np.maximum(spread, 0) / 3))
    used = (vector.any(axis=2) | (density != 0)).T
    start = np.append(0, np.cumsum(used.sum(axis=1)))
    point, vector, density = (part.swapaxes(0, 1)[used] for part in (point, vector, density))
    return Readings(point, vector, density, start, level)


def _within_cells(white: sparse.csr_array, pool: sparse.csr_array, r: Array) -> Array:
    """The Fisher matrix that the `white` templates keep inside cells, where pooling loses it.

    It is what ties the zero points of surveys that share the sky. A template's gradient along the
    line of sight is left out, since the field could mimic that.
    """
    tilt = pool * (r - (pool != 0).T @ (pool**2 @ r))
    tilt = sparse.diags_array(1 / np.sqrt((tilt**2).sum(axis=1) + 1e-9)) @ tilt
    kept = sparse.vstack([pool, tilt]) @ white
    return (white.T @ white - kept.T @ kept).toarray()


class PooledPosterior:
    """The errors of radial velocities, given the data of `problem` in up to `most` cells.

    Targets are `Readings.radial`, with `flows`: each of the problem's flows at each of them [km/s].
    """

    def __init__(self, problem: LinearProblem, most: int = MOST_CELLS) -> None:
        problem = problem.without(np.empty(0, np.intp))
        self._prior, pairs = PriorCovariance(problem.prior), _pairs(problem)
        noise, centre = problem.noise, pairs.point.mean(axis=0)
        r, sigma = np.linalg.norm(centre, axis=1), np.sqrt(noise.variance)
        speed = np.sum(pairs.vector.sum(axis=0) * centre, axis=1) / np.maximum(r, 1e-9)
        contrast = pairs.density.sum(axis=0)
        of_density = np.abs(contrast) > _SPEED_PER_CONTRAST * np.abs(speed)
        response = np.where(of_density, contrast, speed) / sigma + 1e-12
        cell = _cells(centre, response**2, of_density, most)
        total = np.bincount(cell, response**2)
        # Its rows are orthonormal, so the noise of each cell is 1.
        pool = _sums(cell, response / np.sqrt(total[cell]), len(total))
        self._rows = _pooled(pairs, pool * (1 / sigma), pool**2, problem.prior.growth_rate)
        self._marginalise(problem, pool, r)
        covariance = self._prior.resolved(self._rows)
        covariance += self._terms @ self._terms.T
        covariance[np.diag_indices(len(total))] += 1
        if len(noise.rows):
            shared = pool[:, noise.rows]
            covariance += shared @ (shared @ (noise.correlation - np.eye(len(noise.rows)))).T
        self._root = cholesky(covariance.T, overwrite_a=True, check_finite=False)

    def _marginalise(self, problem: LinearProblem, pool: sparse.csr_array, r: Array) -> None:
        """Find the response of each cell, and of each flow's amplitude, to unit normal terms."""
        parts = {name: templates * width for name, (templates, width) in problem.nuisances.items()}
        white = sparse.hstack([sparse.csr_array((len(r), 0)), *parts.values()], "csr")
        white = sparse.diags_array(problem.noise.variance**-0.5) @ white
        known, modes = np.linalg.eigh(_within_cells(white, pool, r))
        modes /= np.sqrt(1 + np.maximum(known, 0))
        self._terms = (pool @ white) @ modes
        first = dict(
            zip(parts, np.cumsum([0, *(p.shape[1] for p in parts.values())]), strict=False)
        )
        rows = [problem.nuisances[name].width * modes[first[name]] for name in problem.flows]
        self._amplitudes = np.reshape(rows, (len(rows), len(modes)))

    def _parts(self, targets: Readings, flows: Array) -> tuple[Array, Array]:
        """Two matrices (target, ...), whose squares the flows add and the data take away."""
        added = flows.T @ self._amplitudes
        cross = self._prior.resolved(targets, self._rows)
        cross += flows.T @ (self._amplitudes @ self._terms.T)
        explained = solve_triangular(self._root, cross.T, "T", overwrite_b=True, check_finite=False)
        return added, explained.T

    def variance(self, targets: Readings, flows: Array) -> Array:
        """Of each target's velocity [(km/s)²]."""
        added, explained = (np.einsum("ij,ij->i", m, m) for m in self._parts(targets, flows))
        return self._prior.variance(targets.level) + added - explained

    def covariance(self, targets: Readings, flows: Array) -> Array:
        """Of the targets' velocities [(km/s)²]."""
        added, explained = self._parts(targets, flows)
        covariance = self._prior.whole(targets)
        covariance += added @ added.T
        covariance -= explained @ explained.T
        return covariance
