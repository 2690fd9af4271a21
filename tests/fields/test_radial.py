import numpy as np
import pytest
from numpy.polynomial import Polynomial

from pecvel.fields.radial import continued, smooth_counts
from pecvel.indicators.malmquist import logarithmic_slope


def test_a_polynomial_goes_on_along_its_tangent_unless_that_is_too_steep():
    square, x, ends = Polynomial([0, 0, 1]), np.array([-3, 0.5, 4]), np.array([-1, 2])
    assert continued(square, x, ends) == pytest.approx([5, 0.25, 12])
    assert continued(square, x, ends, (-1, 0)) == pytest.approx([3, 0.25, 4])


def test_counts_of_redshifts_give_the_slope_of_their_distribution():
    s = np.random.default_rng(0).lognormal(np.log(60), 0.5, 100_000)
    r = np.array([30.0, 60, 120])
    # Counting in 20 bins adds their own variance.
    variance = 0.5**2 + (np.ptp(np.log(s)) / 20) ** 2 / 12
    expected = -1 - np.log(r / 60) / variance
    assert logarithmic_slope(smooth_counts(s), r) == pytest.approx(expected, abs=0.05)
