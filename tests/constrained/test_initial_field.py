"""The initial field of a map whose data are those of a Gaussian universe."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

from pecvel.constrained.draw import make_draw
from pecvel.constrained.lattice import constrained_noise, constrained_start
from pecvel.constrained.settings import DrawSettings
from pecvel.mesh.grid import Grid, to_fourier, to_real
from pecvel.mesh.spectra import Shells
from pecvel.simulation.initial import coloured
from pecvel.simulation.slabs import SlabFFT, Slabs
from sky import SPECTRUM, small_map

BOX = 375.0


@pytest.fixture(scope="module")
def draw():
    return make_draw(DrawSettings(), small_map()[0], seed=3)


def density_of(draw, size, comm):
    slabs = Slabs(comm, Grid(size, BOX))
    planes = coloured(slabs, constrained_noise(draw, slabs), SPECTRUM)
    return np.stack([SlabFFT.to_plane(plane) for plane in planes])


def test_its_power_is_that_of_the_prior_at_every_k(draw, comm):
    grid, modes = Grid(64, BOX), to_fourier(density_of(draw, 64, comm))
    shells = Shells(grid, np.linspace(0, 0.999 * grid.nyquist, 17))
    ratio = shells.cross_power(modes, modes) / shells.average(SPECTRUM)
    assert 0.001 < chi2(16).sf(np.sum((ratio - 1) ** 2 * shells.modes / 2)) < 0.999


def test_unmoved_it_is_the_maps_field_about_the_centre_of_the_box(comm):
    made, grid = small_map()[0], Grid(40, BOX)
    draws = [make_draw(DrawSettings(), made, seed=seed, moved=False) for seed in range(6)]
    mean = grid.smooth(np.mean([density_of(one, 40, comm) for one in draws], axis=0), 15)
    points = np.stack(np.meshgrid(*[grid.nodes() - BOX / 2] * 3, indexing="ij"), axis=-1)
    near = np.linalg.norm(points, axis=-1) < 60
    true = small_map()[1].smoothed(15).density(points[near], made.attrs["axes"])
    assert np.corrcoef(true, mean[near])[0, 1] > 0.8
    assert np.polyfit(mean[near], true, 1)[0] == pytest.approx(1, abs=0.25)


@settings(max_examples=8)
@given(st.integers(4, 30))
def test_its_long_waves_are_the_same_on_any_lattice(draw, comm, half):
    own, usual = (to_fourier(density_of(draw, n, comm))[:3, -2:, :3] for n in (2 * half, 40))
    assert np.abs(own - usual).std() < 0.15 * np.abs(usual).std()


def read_as_music_does(path, size):
    """The file's numbers at [x, y, z], with the sign reversed."""
    cube, plane = np.empty((size,) * 3), 4 * size**2
    with path.open("rb") as file:
        assert struct.unpack("6i", file.read(24)) == (16, size, size, size, 3, 16)
        for z in range(size):
            before, *values, after = struct.unpack(f"i{size**2}fi", file.read(plane + 8))
            assert before == after == plane
            for place, value in enumerate(values):
                cube[place % size, place // size, z] = -value
        assert not file.read()
    return cube


def test_music_would_displace_its_particles_as_we_do(draw, comm, tmp_path):
    size, grid = 32, Grid(32, BOX)
    start = constrained_start(draw, size, 999, comm, tmp_path / "noise").load().sortby("id")
    noise = read_as_music_does(tmp_path / "noise", size)
    assert noise.var() == pytest.approx(1, abs=4 * np.sqrt(2 / size**3))
    k, waves = np.sqrt(grid.k_squared()), grid.wavenumbers()
    modes = to_fourier(noise) * np.sqrt(SPECTRUM(k) / grid.spacing**3) / np.maximum(k, 1e-9) ** 2
    for wave in waves:
        # From MUSIC's cell centres back to our nodes.
        modes *= np.exp(-0.5j * wave * grid.spacing) * (np.abs(wave) < 0.999 * grid.nyquist)
    theirs = np.stack([to_real(1j * wave * modes).ravel() for wave in waves], axis=1)
    assert np.corrcoef(theirs.ravel(), start["velocity"].values.ravel())[0, 1] > 0.9999
