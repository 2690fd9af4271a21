import numpy as np
import pytest

from pecvel.paper.distant.gradients import correlation, rms, rms_ratio
from pecvel.paper.distant.sparsity import density_for_amplitude

A, B = np.random.default_rng(0).normal(size=(2, 30, 30, 30))


def test_white_noise_has_the_textbook_width_and_error():
    value, error = rms(3 * A)
    assert value == pytest.approx(3 * np.sqrt(np.mean(A**2)), rel=1e-4)
    assert error == pytest.approx(3 / np.sqrt(2 * A.size), rel=0.3)


def test_a_ratio_of_proportional_fields_has_no_error():
    assert rms_ratio(2 * A, A) == pytest.approx((2, 0), abs=1e-9)


def test_correlation_of_a_known_mixture():
    value, error = correlation(0.6 * A + 0.8 * B, A)
    assert abs(value - 0.6) < 3 * error < 0.02


def test_the_crossing_density_is_interpolated_in_the_logarithm():
    densities, amplitudes = np.array([1e-5, 1e-3, 1e-1]), np.array([0.4, 0.8, 1.0])
    assert density_for_amplitude(densities, amplitudes, 0.6) == pytest.approx(1e-4)
    assert np.isnan(density_for_amplitude(densities, amplitudes, 0.2))
