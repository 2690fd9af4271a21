"""The two relations, the populations behind them, and their mutual inconsistency."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pecvel.errors import InputError
from pecvel.indicators.lognormal import (
    corrected_distance,
    distance_from_modulus,
    log_gaussian_kernel,
    modulus_from_distance,
    raw_distance,
    sigma_ln_from_magnitudes,
)
from pecvel.indicators.luminosity import GaussianWidths, Schechter
from pecvel.indicators.tully_fisher import (
    ForwardTullyFisher,
    InverseTullyFisher,
    consistent_inverse,
    magnitude_given_width,
    modulus_difference,
    width_given_magnitude,
)

FORWARD = ForwardTullyFisher(-8, -22, 0.3)


def test_modulus_and_scatter_conventions():
    assert modulus_from_distance([1e-5, 100]) == pytest.approx([0, 35], abs=1e-12)
    assert sigma_ln_from_magnitudes(0.3) == pytest.approx(0.138155, abs=1e-6)
    assert FORWARD.sigma_ln == pytest.approx(0.138155, abs=1e-6)
    ln_d = np.linspace(2, 7, 501)
    assert np.trapezoid(log_gaussian_kernel(90, np.exp(ln_d), 0.2), ln_d) == pytest.approx(1)


@settings(max_examples=30)
@given(st.floats(0.01, 1e4), st.floats(0.01, 1))
def test_conversions_invert(distance, sigma):
    assert distance_from_modulus(modulus_from_distance(distance)) == pytest.approx(distance)
    assert corrected_distance(distance, sigma) < distance
    assert raw_distance(corrected_distance(distance, sigma), sigma) == pytest.approx(distance)


@pytest.mark.parametrize("slope", [-0.12, 0.12])
def test_inverse_scatter_is_that_of_simulated_linewidths(slope):
    relation, rng = InverseTullyFisher(slope, 1.0, 0.07), np.random.default_rng(1)
    absolute = rng.uniform(-24, -18, 100_000)
    width = slope * absolute + 1 + rng.normal(0, 0.07, absolute.size)
    error = np.log(relation.distance(absolute + 35, width) / 100)
    assert relation.sigma_ln == pytest.approx(0.26863, abs=1e-5)
    assert error.std() == pytest.approx(relation.sigma_ln, rel=0.01)
    assert error.mean() == pytest.approx(0, abs=0.003)


def test_gaussian_widths_make_the_relations_consistent():
    widths = GaussianWidths(0.1, 0.15)
    inverse = consistent_inverse(FORWARD, widths)
    assert inverse.slope * FORWARD.slope == pytest.approx(0.9412, abs=5e-5)
    assert (inverse.slope, inverse.scatter) == pytest.approx((-0.1176, 0.0364), abs=5e-5)
    assert np.diff(modulus_difference(FORWARD, inverse, [0, 1])) == pytest.approx(-0.5)

    magnitude = np.array([-25.0, -22, -20])
    conditional = width_given_magnitude(magnitude, FORWARD, widths.pdf, (-1, 1))
    assert conditional.mean() == pytest.approx(inverse.log_width(magnitude), abs=1e-8)
    assert conditional.variance() == pytest.approx(inverse.scatter**2)


def test_schechter_function_makes_them_inconsistent():
    inverse, luminosity = InverseTullyFisher(-0.12, -2.64, 0.07), Schechter()
    eta = inverse.log_width([-19.0, -21.5, -24])
    conditional = magnitude_given_width(eta, inverse, luminosity)
    mean, variance = conditional.mean(), conditional.variance()
    assert np.diff(mean, 2) > 0.2
    assert variance[2] < 0.75 * variance[0]

    rng = np.random.default_rng(2)
    absolute = luminosity.sample(1_000_000, rng)
    width = rng.normal(inverse.log_width(absolute), inverse.scatter)
    for value, expected in zip(eta, mean, strict=True):
        near = absolute[np.abs(width - value) < 0.01]
        assert near.mean() == pytest.approx(expected, abs=4 * near.std() / near.size**0.5)


@pytest.mark.parametrize("alpha", [0.3, -0.87, -1.0, -1.3, -2.2])
def test_schechter_density_fraction_and_sample_agree(alpha):
    luminosity = Schechter(alpha=alpha)
    for limit in (-24, -18, -16):
        magnitude = np.linspace(-28, limit, 4001)
        integral = np.trapezoid(luminosity.pdf(magnitude), magnitude)
        assert integral == pytest.approx(luminosity.fraction_brighter(limit), rel=1e-4)
    assert (luminosity.pdf(-15), luminosity.fraction_brighter(-15)) == (0, 1)
    sample = luminosity.sample(100_000, np.random.default_rng(3))
    assert np.mean(sample < -18) == pytest.approx(luminosity.fraction_brighter(-18), abs=0.006)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: InverseTullyFisher(0, 1, 0.1), "slope must be non-zero"),
        (lambda: ForwardTullyFisher(-8, -22, 0), "scatter must be positive"),
        (lambda: FORWARD.distance([11, np.nan], 0.1), "mag must be finite.*index 1"),
        (lambda: modulus_from_distance(0), "distance must be positive"),
        (lambda: corrected_distance([1, 2], [0.1, 0.1, 0.1]), "shapes do not match"),
        (lambda: corrected_distance(50, 0.1, lambda d: 0 * d), r"S\(d\) must be positive"),
        (lambda: Schechter(faint_limit=-40), "no galaxy is left"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
