import numpy as np
import pytest

from pecvel.cosmology.growth import Growth
from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import to_fourier
from pecvel.mesh.spectra import Shells, density_modes
from pecvel.simulation.initial import gaussian_density, lpt_particles
from pecvel.simulation.integrator import evolve, kick_coefficients
from support import toy_spectrum

GROWTH = Growth(0.3111)
START, TODAY = GROWTH.at(0.1), GROWTH.at(1)


def universe(mesh, steps, mesh_factor=1, **options):
    field = gaussian_density(mesh.slabs, toy_spectrum(), np.random.default_rng(5), **options)
    linear = to_fourier(mesh.gather(field))
    particles = lpt_particles(mesh.slabs, field, START)
    evolve(particles, GROWTH, steps, mesh_factor)
    return linear, particles


def deposit(mesh, particles, weight=None):
    slab = Slab(mesh.grid)
    slab.deposit(np.float32(mesh.column(particles, "position").reshape(-1, 3)), weight)
    return slab.total()


@pytest.mark.parametrize("steps", [1, 2, 10])
def test_a_step_follows_first_and_second_order_growth(steps):
    """With the force of perturbation theory, the coefficients of ψ1 and ψ2 stay on their tracks."""
    epochs = [GROWTH.when(d) for d in np.linspace(START.first, 1 - 1e-12, steps + 1)]
    before, after = epochs[-2:]
    half = (after.first - before.first) / 2
    velocity = np.array([1, before.second_slope])
    d, e = np.array([before.first, before.second]) + half * velocity
    keep, pull = kick_coefficients(before, after)
    kicked = keep * before.velocity_unit * velocity + pull * np.array([d, e - d**2])
    np.testing.assert_allclose(kicked / after.velocity_unit, [1, after.second_slope], rtol=1e-9)


def zeldovich_wave(mesh, axis, steps, mesh_factor):
    """The exact displacement over its amplitude, and the simulated displacement and velocity."""
    k, amplitude = 2 * np.pi / mesh.grid.box, 0.5
    phase = k * mesh.q[..., axis] + 1
    particles = lpt_particles(mesh.slabs, mesh.scatter(amplitude * np.cos(phase)), START)
    evolve(particles, GROWTH, steps, mesh_factor)
    velocity = mesh.column(particles, "velocity") / TODAY.velocity_unit
    exact = -np.sin(phase)[..., None] * np.eye(3)[axis]
    return exact, np.array([mesh.displacement(particles), velocity]) * k / amplitude


@pytest.mark.parametrize(("axis", "steps", "mesh_factor"), [(0, 2, 1), (1, 10, 1), (2, 5, 2)])
def test_zeldovich_wave_has_the_exact_amplitude(lattice, axis, steps, mesh_factor):
    """Velocities left half a step from the positions would be several percent off."""
    exact, found = zeldovich_wave(lattice(48, 100.0), axis, steps, mesh_factor)
    amplitudes = np.tensordot(found, exact, 4) / np.sum(exact**2)
    np.testing.assert_allclose(amplitudes, 1, atol=0.005)


def test_zeldovich_wave_has_no_stripes_at_rank_boundaries(lattice):
    # The lattice beats against the mesh by about 0.1 cell, so 1% takes this many cells.
    exact, (shift, velocity) = zeldovich_wave(lattice(128, 100.0), 0, 10, 1)
    assert np.abs(shift - exact).max() < 0.01
    assert np.abs(velocity - exact).max() < 0.02


@pytest.mark.parametrize("mesh_factor", [1, 2])
def test_mass_and_momentum_are_conserved_in_a_clustered_box(lattice, mesh_factor):
    mesh = lattice(18, 30.0)
    particles = universe(mesh, 8, mesh_factor)[1]
    position, velocity = (
        mesh.column(particles, n).reshape(-1, 3) for n in ("position", "velocity")
    )
    assert deposit(mesh, particles).max() > 20
    assert len(position) == 18**3
    assert position.min() >= 0
    assert position.max() < 30
    assert np.abs(velocity.mean(axis=0)).max() < 1e-5 * velocity.std()


@pytest.mark.parametrize(("steps", "mesh_factor"), [(2, 1), (10, 1), (10, 2)])
def test_large_scales_grow_and_flow_as_in_linear_theory(lattice, steps, mesh_factor):
    mesh = lattice(48, 1200.0)
    shells = Shells(mesh.grid, np.array([0.5, 1.5, 2.5, 3.5]) * 2 * np.pi / 1200)
    linear, particles = universe(mesh, steps, mesh_factor, fixed_amplitude=True)
    density = density_modes(mesh.grid, deposit(mesh, particles))
    power = shells.cross_power(density, density)
    np.testing.assert_allclose(np.sqrt(power / shells.cross_power(linear, linear)), 1, atol=0.01)

    velocity = mesh.column(particles, "velocity").reshape(-1, 3)
    divergence = sum(
        1j * k * to_fourier(deposit(mesh, particles, velocity[:, axis].copy()))
        for axis, k in enumerate(mesh.grid.wavenumbers())
    )
    slope = -shells.cross_power(divergence / mesh.grid.cloud_window(), density) / power
    np.testing.assert_allclose(slope, 100 * TODAY.rate, rtol=0.02)
