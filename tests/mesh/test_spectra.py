import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from pecvel.mesh.grid import Grid, to_fourier
from pecvel.mesh.spectra import Shells

GRID = Grid(20, 70.0)
NOISE = np.random.default_rng(0).normal(size=(20, 20, 20))


def test_shells_obey_parseval():
    shells, modes = Shells(GRID, np.linspace(1e-3, 2 * GRID.nyquist, 40)), to_fourier(NOISE)
    assert shells.modes.sum() == 20**3 - 1
    variance = shells.modes @ shells.cross_power(modes, modes) / GRID.box**3
    assert variance == pytest.approx(NOISE.var())


def test_smoothing_length_is_a_standard_deviation():
    expected = gaussian_filter(NOISE, 2.0, mode="wrap", truncate=8)
    np.testing.assert_allclose(GRID.smooth(NOISE, 2 * GRID.spacing), expected, atol=1e-6)
