import numpy as np
import pytest

from pecvel.cosmology.power import Spectrum


def test_power_law_is_interpolated_and_extended_exactly():
    k = np.geomspace(0.01, 1, 5)
    wanted = np.array([1e-3, 0.05, 30])
    np.testing.assert_allclose(Spectrum(k, k**-1.5)(wanted), wanted**-1.5)
    assert Spectrum(k, k**-1.5)(0) == 0


def test_sigma_of_a_power_law():
    # For P = 1/k the integral over a top hat is 9/4.
    k = np.geomspace(1e-4, 100, 50)
    assert Spectrum(k, 1 / k).sigma(8) ** 2 == pytest.approx(9 / 4 / 64 / (2 * np.pi**2), rel=1e-3)


def test_camb_spectrum_has_plancks_amplitude_and_velocities(linear_power):
    spectrum = Spectrum(linear_power["k"].values, linear_power["power"].values)
    rate = float(linear_power["growth_rate"])
    assert spectrum.sigma(8) == pytest.approx(0.8102, rel=1e-3)
    assert rate == pytest.approx(0.5235, abs=2e-4)
    assert 100 * rate * spectrum.displacement_variance() ** 0.5 == pytest.approx(306, abs=1.5)


def test_halofit_joins_linear_theory_on_large_scales(linear_power):
    boost = (linear_power["halofit"] / linear_power["power"]).interp(k=[0.002, 1.0]).values
    assert boost[0] == pytest.approx(1, abs=0.005)
    assert 5 < boost[1] < 7
