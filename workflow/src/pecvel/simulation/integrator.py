"""The BullFrog integrator (Rampf, List & Hahn, arXiv:2409.19049).

Drift-kick-drift steps in the linear growth factor D, with kicks chosen so that a single step
follows second-order perturbation theory exactly.
"""

import numpy as np
from numpy import float32

from pecvel.core.jit import kernel
from pecvel.core.progress import track
from pecvel.cosmology.growth import Epoch, Growth
from pecvel.errors import InputError
from pecvel.mesh.cloud import BLOCK, Layout, block_of, empty_clouds
from pecvel.mesh.gradient import gradients
from pecvel.mesh.grid import Real
from pecvel.simulation.checkpoint import Checkpoints
from pecvel.simulation.gravity import PoissonSolver, force_slabs
from pecvel.simulation.particles import Particles, drift, migrate


def evolve(
    particles: Particles,
    growth: Growth,
    steps: int,
    mesh_factor: int = 1,
    a_end: float = 1.0,
    checkpoints: Checkpoints | None = None,
) -> None:
    """Advance `particles` in place to `a_end`, in `steps` equal steps of the growth factor.

    Each step solves for gravity once, on a mesh `mesh_factor` times finer than the lattice.
    Positions and velocities belong to the same time before and after. Collective.
    """
    if steps < 1 or a_end <= particles.a:
        raise InputError(f"cannot go from a = {particles.a:g} to {a_end:g} in {steps} steps")
    start, end = growth.at(particles.a), growth.at(a_end)
    inner = np.linspace(start.first, end.first, steps + 1)[1:-1]
    epochs = [start, *map(growth.when, inner), end]
    interval = (end.first - start.first) / steps
    slabs = force_slabs(particles.comm, mesh_factor * particles.side, particles.box)
    gravity, box = PoissonSolver(slabs, mesh_factor), float32(particles.box)

    done = checkpoints.resume() if checkpoints else 0
    if not done:
        lead = interval / 2 / start.velocity_unit
        drift(particles["position"].ravel(), particles["velocity"].ravel(), float32(lead), box)
    for step in track(range(done + 1, steps + 1), "time steps", show=particles.comm.rank == 0):
        before, after = epochs[step - 1 : step + 1]
        migrate(particles, slabs)
        potential = gravity.potential(particles)
        keep, pull = kick_coefficients(before, after)
        # A step's last half drift and the next one's first are taken as one.
        span = (interval / 2 if after is end else interval) / after.velocity_unit
        factors = float32(keep), float32(pull), float32(span)
        position, velocity = particles["position"], particles["velocity"]
        _kick_drift(position, velocity, potential.flat, potential.layout, *factors, box)
        if checkpoints and after is not end:
            checkpoints.offer(step)
    particles.a = a_end


def kick_coefficients(before: Epoch, after: Epoch) -> tuple[float, float]:
    """(keep, pull) of one step's kick, v → keep·v + pull·∇φ, with v in km/s and ∇φ in Mpc/h."""
    half = (after.first - before.first) / 2
    middle = before.first + half
    second_order_force = (before.second + half * before.second_slope) / middle - middle
    alpha = (after.second_slope - second_order_force) / (before.second_slope - second_order_force)
    unit = after.velocity_unit
    return alpha * unit / before.velocity_unit, (1 - alpha) * unit / middle


@kernel
def _kick_drift(
    position: Real,
    velocity: Real,
    potential: Real,
    layout: Layout,
    keep: np.float32,
    pull: np.float32,
    step: np.float32,
    box: np.float32,
) -> None:
    clouds, force = empty_clouds(), np.empty(3 * BLOCK, float32)
    for start in range(0, len(position), BLOCK):
        x, v = block_of(position, start), block_of(velocity, start)
        gradients(potential, layout, x, clouds, force, v)
        for at in range(len(v)):
            v[at] = keep * v[at] + pull * force[at]
        drift(x, v, step, box)
