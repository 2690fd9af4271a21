"""Gibbs sampling of distances and the velocity field on a line of sight (Appendix E.1).

The field is constant within each cell. Linear interpolation would lower its variance between
the nodes, and so bias the posterior.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pecvel.core.checks import Array, Index, whole
from pecvel.core.jit import inline, kernel
from pecvel.core.units import HUBBLE
from pecvel.fields.joint_posterior import LineOfSight


class Chain(NamedTuple):
    """`r` [Mpc/h] and the flow `velocity` [km/s] there, each (step, galaxy).

    `fields` (field, grid) [km/s] are the realisations on `grid` [Mpc/h] at the `field_steps`.
    """

    r: Array
    velocity: Array
    grid: Array
    fields: Array
    field_steps: Index


def gibbs_sample(
    model: LineOfSight,
    steps: int,
    rng: Generator,
    burn_in: int = 1000,
    fields: int = 5,
    max_spacing: float = 0.25,
) -> Chain:
    """`steps` draws from the posterior of eq E1, after discarding `burn_in`.

    Each step draws a Hoffman-Ribak realisation constrained by s − r, then each r given that field.
    `fields` realisations are kept, evenly spread over the later half. `max_spacing` is in Mpc/h.
    A step costs of order galaxies × cells + galaxies³.
    """
    total = whole("steps", steps) + whole("burn_in", burn_in, minimum=0)
    kept = np.unique(np.linspace(steps - 1, steps // 2, whole("fields", fields, 0)).astype(np.intp))
    edges, grid = model.cells(max_spacing)
    _, s, _ = model.galaxies()
    covariance = model.field_rms**2 * np.exp(-(grid - grid[0]) / model.coherence)
    cell, velocity, realisations = _run(
        HUBBLE * (s[:, None] - grid),
        model.log_distance_term(grid),
        covariance,
        float(model.sigma_v),
        total,
        kept + burn_in,
        rng,
    )
    r = rng.uniform(edges[cell[burn_in:]], edges[cell[burn_in:] + 1])
    return Chain(r, velocity[burn_in:], grid, realisations, kept)


@kernel
def _run(
    implied: Array,
    log_distance_term: Array,
    covariance: Array,
    sigma_v: float,
    steps: int,
    kept: Index,
    rng: Generator,
) -> tuple[Index, Array, Array]:
    """Cells, velocities and kept fields; `implied` is H0 (s − r) per galaxy and cell."""
    galaxies, size = implied.shape
    cells, velocities = np.empty((steps, galaxies), np.intp), np.empty((steps, galaxies))
    fields = np.empty((kept.size, size))
    field, scratch, cell = np.zeros(size), np.empty(size), np.empty(galaxies, np.intp)
    stored = 0
    # Step −1 only places the galaxies in a field at rest.
    for step in range(-1, steps):
        if step >= 0:
            _draw_field(field, covariance, rng)
            _constrain(field, cell, implied, covariance, sigma_v, rng)
        for i in range(galaxies):
            cell[i] = _draw_cell(field, implied[i], log_distance_term[i], sigma_v, scratch, rng)
            cells[step, i], velocities[step, i] = cell[i], field[cell[i]]
        if stored < kept.size and step == kept[stored]:
            for k in range(size):
                fields[stored, k] = field[k]
            stored += 1
    return cells, velocities, fields


@inline
def _draw_field(field: Array, covariance: Array, rng: Generator) -> None:
    """Fill `field` from the prior. An exponential covariance makes it a Markov process (eq E2)."""
    memory = covariance[1] / covariance[0]
    innovation = np.sqrt(covariance[0] * (1 - memory**2))
    field[0] = np.sqrt(covariance[0]) * rng.standard_normal()
    for k in range(1, field.size):
        field[k] = memory * field[k - 1] + innovation * rng.standard_normal()


@inline
def _constrain(
    field: Array, cell: Index, implied: Array, covariance: Array, sigma_v: float, rng: Generator
) -> None:
    """Add the Wiener estimate of the data minus mock data drawn from `field` (Hoffman-Ribak).

    s − r is the flow plus a random motion, so the mock data get noise too. An exact constraint,
    as a literal reading of the paper's step 1 would impose, samples the wrong posterior.
    """
    matrix, residual = np.empty((cell.size, cell.size)), np.empty(cell.size)
    for i in range(cell.size):
        residual[i] = implied[i, cell[i]] - field[cell[i]] - sigma_v * rng.standard_normal()
        for j in range(cell.size):
            matrix[i, j] = covariance[abs(cell[i] - cell[j])]
        matrix[i, i] += sigma_v**2
    amplitude = np.linalg.solve(matrix, residual)
    for i in range(cell.size):
        for k in range(field.size):
            field[k] += amplitude[i] * covariance[abs(k - cell[i])]


@inline
def _draw_cell(
    field: Array, implied: Array, log_term: Array, sigma_v: float, scratch: Array, rng: Generator
) -> int:
    """One galaxy's cell, drawn from P(r | d, s, field)."""
    peak = -np.inf
    for k in range(field.size):
        scratch[k] = log_term[k] - 0.5 * ((implied[k] - field[k]) / sigma_v) ** 2
        peak = max(peak, scratch[k])
    total = 0.0
    for k in range(field.size):
        # Most cells are too improbable to change the sum, and the exponential is the cost.
        if scratch[k] > peak - 37:
            total += np.exp(scratch[k] - peak)
        scratch[k] = total
    target, chosen = total * rng.random(), 0
    while scratch[chosen] <= target:
        chosen += 1
    return chosen
