import numpy as np
import pytest

from pecvel.cosmology.growth import Growth
from pecvel.mesh.grid import to_fourier
from pecvel.mesh.spectra import Shells
from pecvel.simulation.initial import gaussian_density, lpt_particles
from support import toy_spectrum

SPECTRUM = toy_spectrum()


def density(mesh, seed=1, spectrum=SPECTRUM, **options):
    return gaussian_density(mesh.slabs, spectrum, np.random.default_rng(seed), **options)


def test_gaussian_field_scatters_about_its_spectrum(lattice):
    mesh = lattice(48, 300.0)
    modes = to_fourier(mesh.gather(density(mesh)))
    shells = Shells(mesh.grid, np.linspace(0.01, 0.99 * mesh.grid.nyquist, 21))
    ratio = shells.cross_power(modes, modes) / shells.average(SPECTRUM)
    chi2 = np.sum((ratio - 1) ** 2 * shells.modes / 2)
    assert 6 < chi2 < 45  # 20 shells: the central 99.8% of χ²


def test_fixed_amplitudes_keep_all_power_up_to_nyquist_in_the_particles(lattice):
    mesh, spectrum, epoch = lattice(18, 100.0), toy_spectrum(0.01), Growth(0.3).at(0.5)
    field = density(mesh, spectrum=spectrum, fixed_amplitude=True)
    shift = mesh.displacement(lpt_particles(mesh.slabs, field, epoch))
    k = mesh.grid.wavenumbers()
    divergence = sum(1j * k[axis] * to_fourier(shift[..., axis]) for axis in range(3)) / epoch.first
    shells = Shells(mesh.grid, np.linspace(0.01, 0.999 * mesh.grid.nyquist, 10))
    measured = shells.cross_power(divergence, divergence)
    np.testing.assert_allclose(measured, shells.average(spectrum), rtol=2e-3)


def test_a_pair_is_mirrored_and_another_seed_unrelated(lattice):
    mesh = lattice(16, 100.0)
    first = mesh.gather(density(mesh))
    np.testing.assert_array_equal(mesh.gather(density(mesh, paired=True)), -first)
    assert abs(np.corrcoef(first.ravel(), mesh.gather(density(mesh, 2)).ravel())[0, 1]) < 0.15


@pytest.mark.parametrize("waves", [((1, 0, 0), (0, 2, 0)), ((1, 2, -1), (2, -1, 3))])
def test_two_waves_get_the_closed_form_second_order(lattice, waves):
    """For δ = A cos p + B cos q, ∇²φ2 = A B sin²θ cos p cos q. One 3/7, applied once."""
    mesh, a, amplitudes = lattice(18, 100.0), 0.5, np.array([0.6, 0.4])
    k = 2 * np.pi / 100 * np.array(waves)

    def wave(vector):
        return np.sin(mesh.q @ vector)[..., None] * vector / (vector @ vector)

    first = -sum(amplitude * wave(vector) for amplitude, vector in zip(amplitudes, k, strict=True))
    sine2 = 1 - (k[0] @ k[1]) ** 2 / np.prod(np.sum(k**2, axis=1))
    second = amplitudes.prod() * sine2 / 2 * (wave(k[0] + k[1]) + wave(k[0] - k[1]))
    field = mesh.scatter(np.cos(mesh.q @ k.T) @ amplitudes)

    particles = lpt_particles(mesh.slabs, field, Growth(1.0).at(a))

    shift, velocity = a * first - 3 / 7 * a**2 * second, 100 * a**0.5 * (first - 6 / 7 * a * second)
    np.testing.assert_allclose(mesh.displacement(particles), shift, atol=2e-5)
    np.testing.assert_allclose(mesh.column(particles, "velocity"), velocity, atol=1e-3)
