"""⟨r|s⟩, its expansions, and the maximum-posterior distances."""

import numpy as np
import pytest

from pecvel.catalogs.toy import ToyModel
from pecvel.errors import InputError
from pecvel.indicators.maximum_posterior import (
    log_posterior_slope,
    most_probable_distance,
    most_probable_distance_in_flow,
)
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.redshift import (
    expanded_mean_distance,
    real_space_distance,
    redshift_distance,
    true_given_redshift,
)

TOY = ToyModel()
SIGMA = TOY.sigma_ln
FLAT = DistancePrior(lambda r: r**-2.0)


def wave(r):
    return 200 * np.sin(2 * np.pi * r / 60)


def folded(r):
    return -1500 * np.tanh((r - 100) / 5)


@pytest.mark.parametrize(
    ("prior", "velocity", "r_t", "sigma_v", "shifts"),
    [
        (FLAT, wave, 75, 100, [0.03286, 0.03290, 0, 0]),
        (TOY.prior, TOY.velocity, 70, 250, [0.7637, 0.7737, 0.3460, 0.3136]),
        (TOY.prior, TOY.velocity, 70, 100, [0.1244, 0.1238, 0.0554, 0.0502]),
        (UNIFORM, None, 100, 250, [0.12492, 0.125, 0.125, 0.125]),
        (UNIFORM, None, 20, 250, [0.6154, 0.625, 0.625, 0.625]),
    ],
)
def test_mean_distance_and_its_expansions(prior, velocity, r_t, sigma_v, shifts):
    s = redshift_distance(r_t, velocity)
    assert real_space_distance(s, velocity) == pytest.approx(r_t)
    means = [true_given_redshift(s, sigma_v, prior, velocity).mean()] + [
        expanded_mean_distance(s, sigma_v, prior, velocity, form)
        for form in ("complete", "appendix_c", "eq45")
    ]
    assert np.array(means) - r_t == pytest.approx(shifts, abs=1e-4)


@pytest.mark.parametrize(("wavelength", "slope"), [(120, 0.9382), (60, 0.7600), (30, 0.1400)])
def test_dispersion_lowers_the_amplitude_of_a_linear_mode(wavelength, slope):
    k = 2 * np.pi / wavelength

    def velocity(r):
        return -15 * np.sin(k * r) / k

    prior = DistancePrior(lambda r: (1 + 0.3 * np.cos(k * r)) / r**2)
    s = 120 + wavelength * np.arange(200) / 200
    posterior = true_given_redshift(s, 250, prior, velocity)
    observed, weight = 100 * (s - posterior.mean()), np.exp(posterior.log_evidence())
    true = velocity(real_space_distance(s, velocity))
    assert np.polyfit(true, observed, 1, w=weight**0.5)[0] == pytest.approx(slope, abs=2e-4)


def test_triple_valued_and_negative_redshifts_against_a_simulation():
    rng = np.random.default_rng(11)
    r = 150 * rng.random(2_000_000) ** (1 / 3)
    s = r + (folded(r) + rng.normal(0, 250, r.size)) / 100
    near = r[np.abs(s - 102) < 0.1]
    posterior = true_given_redshift(102, 250, DistancePrior(r_max=150), folded)
    assert posterior.mean() == pytest.approx(near.mean(), abs=4 * near.std() / near.size**0.5)
    assert posterior.variance() == pytest.approx(near.var(), rel=0.05)
    # At s = 0 a uniform universe gives a Maxwell distribution.
    means = true_given_redshift([-2, 0], 250).mean()
    assert means[1] == pytest.approx(2.5 * np.sqrt(8 / np.pi))
    assert 0 < means[0] < means[1]


def test_most_probable_distance():
    d, sigma = np.array([30.0, 100]), np.array([0.3, SIGMA])
    assert most_probable_distance(d, sigma) == pytest.approx(d * np.exp(2 * sigma**2))
    assert most_probable_distance(260, SIGMA, DistancePrior(r_max=200)) == pytest.approx(
        200, abs=0.21
    )


def test_most_probable_distance_solves_its_equation():
    def velocity(r):
        return 200 * np.sin(r / 10)

    best = most_probable_distance_in_flow(90, 100, SIGMA, 200, velocity=velocity)
    assert best == pytest.approx(101.070, abs=1e-3)
    slope = log_posterior_slope(
        best + np.array([-1e-3, 1e-3]), 90, 100, SIGMA, 200, UNIFORM, velocity
    )
    assert slope[0] > 0 > slope[1]
    sharp = most_probable_distance_in_flow(90, 100, SIGMA, 5, velocity=velocity)
    assert sharp == pytest.approx(101.296, abs=1e-3)


def test_the_measured_distance_chooses_among_several_roots():
    best = most_probable_distance_in_flow([80, 100, 120], 100, 0.05, 50, FLAT, folded)
    assert best == pytest.approx([85, 100, 115], abs=0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: true_given_redshift(50, 0), "sigma_v must be positive"),
        (lambda: true_given_redshift(300, 250, TOY.prior).mean(), "no support.*s = 300"),
        (lambda: true_given_redshift(50, 250, velocity=lambda r: np.nan), "velocity V"),
        (lambda: real_space_distance([50, 101], folded), "s = 101.*several true distances"),
        (lambda: real_space_distance(-3, None), "no true distance"),
        (lambda: expanded_mean_distance(50, 250, form="exact"), "unknown form"),
        (lambda: expanded_mean_distance(250, 250, TOY.prior), "must be positive"),
        (lambda: most_probable_distance([50, 900], SIGMA, TOY.prior), "no support.*d = 900"),
        (lambda: most_probable_distance(50, SIGMA, DistancePrior(lambda r: 0)), "no support"),
        (lambda: most_probable_distance_in_flow(190, 300, SIGMA, 250, TOY.prior), "no support"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
