"""P(r|d) and P(d|r): closed forms, independent integrals, and the interpolated fast path."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import ndtr

from pecvel.catalogs.toy import ToyModel
from pecvel.errors import InputError
from pecvel.indicators.conditional import observed_counts, observed_given_true, true_given_observed
from pecvel.indicators.lognormal import raw_distance
from pecvel.indicators.prior import DistancePrior, RedshiftCut

TOY = ToyModel()
SIGMA = TOY.sigma_ln


def spikes(r):
    return 1 + 1000 * (np.exp(-((r - 50) ** 2) / 2) + np.exp(-((r - 120) ** 2) / 2))


@given(st.floats(0.1, 1e3), st.floats(0.005, 0.6), st.floats(-5, 2))
def test_power_law_posterior_is_lognormal(d, sigma, index):
    posterior = true_given_observed(d, sigma, DistancePrior(lambda r: r**index))
    mean = d * np.exp((3.5 + index) * sigma**2)
    assert posterior.mean() == pytest.approx(mean)
    assert posterior.variance() == pytest.approx(mean**2 * np.expm1(sigma**2))
    assert posterior.expectation(np.log) == pytest.approx(
        np.log(d) + (3 + index) * sigma**2, abs=1e-9
    )


@given(st.floats(0.1, 1e3), st.floats(0.005, 0.6))
def test_inverse_distances_are_lognormal_about_the_truth(r, sigma):
    scatter = observed_given_true(r, sigma)
    assert scatter.mean() == pytest.approx(r * np.exp(sigma**2 / 2))
    assert scatter.expectation(np.log) == pytest.approx(np.log(r), abs=1e-9)
    assert scatter.pdf(r) == pytest.approx(1 / (np.sqrt(2 * np.pi) * sigma * r))


@given(st.floats(10, 190), st.floats(1, 30), st.floats(-1, 500), st.floats(0.05, 0.3))
def test_mean_distance_rises_with_measured_distance(centre, width, height, sigma):
    prior = DistancePrior(lambda r: 1 + height * np.exp(-(((r - centre) / width) ** 2)))
    assert np.all(np.diff(true_given_observed(np.geomspace(20, 300, 60), sigma, prior).mean()) > 0)


def test_mean_distance_rises_even_between_spikes():
    d = np.geomspace(20, 300, 2000)
    mean = true_given_observed(d, SIGMA, DistancePrior(spikes)).mean()
    assert np.min(np.diff(np.log(mean)) / np.diff(np.log(d))) == pytest.approx(0.020, abs=1e-3)


def test_reference_values():
    uniform = true_given_observed(100, SIGMA)
    assert (uniform.mean(), uniform.variance()) == pytest.approx((106.909, 220.25), abs=6e-3)
    assert true_given_observed([70, 100], SIGMA, TOY.prior).mean() == pytest.approx(
        [73.374, 97.611], abs=1e-3
    )
    d = raw_distance([50, 80, 100, 150, 190], SIGMA)
    assert true_given_observed(d, SIGMA, TOY.prior).mean() == pytest.approx(
        [53.007, 81.583, 98.540, 144.717, 170.328], abs=1e-3
    )


@pytest.mark.parametrize("d", [30, 85, 260])
def test_pdf_and_counts_against_adaptive_quadrature(d):
    def joint(r):
        kernel = np.exp(-(np.log(r / d) ** 2) / (2 * SIGMA**2)) / (np.sqrt(2 * np.pi) * SIGMA)
        return TOY.prior(r) * kernel / d

    total = quad(joint, 5, 200, points=[30, 80])[0]
    assert observed_counts(d, SIGMA, TOY.prior) == pytest.approx(total, rel=1e-4)
    r = np.array([30.0, 80, 190, 210])
    assert true_given_observed(d, SIGMA, TOY.prior).pdf(r) == pytest.approx(
        joint(r) / total, rel=1e-4
    )


@pytest.mark.parametrize("per_object", [False, True])
def test_large_samples_agree_with_object_by_object_integrals(per_object):
    rng = np.random.default_rng(4)
    d = rng.uniform(20, 240, (200, 250))
    sigma = rng.uniform(0.08, 0.3, d.shape) if per_object else np.full(d.shape, SIGMA)
    many, few = (true_given_observed(d[k], sigma[k], TOY.prior) for k in (slice(None), 0))
    assert many.mean()[0] == pytest.approx(few.mean(), rel=1e-5)
    assert many.variance()[0] == pytest.approx(few.variance(), rel=1e-4)
    assert many.pdf(0.8 * d)[0] == pytest.approx(few.pdf(0.8 * d[0]), rel=1e-3)


@pytest.mark.parametrize(("count", "spread"), [(200_000, 1.0), (200_000, 3.0), (2000, 3.0)])
def test_samples_have_uniform_quantiles(count, spread):
    rng = np.random.default_rng(5)
    d, sigma = rng.uniform(20, 240, count), 0.1 * rng.uniform(1, spread, count)
    sample = true_given_observed(d, sigma, DistancePrior(r_max=200)).sample(rng)
    location = np.log(d) + 3 * sigma**2
    below, inside = (ndtr((np.log(r) - location) / sigma) for r in (sample, 200))
    assert sample.max() <= 200
    assert np.unique(sample).size == count
    # Kolmogorov's bound at the 0.1% level.
    assert np.abs(np.sort(below / inside) - np.linspace(0, 1, count)).max() < 1.95 / count**0.5


def test_samples_avoid_empty_regions_and_repeat_with_the_seed():
    posterior = true_given_observed(
        np.full(5000, 100.0), 0.2, DistancePrior(lambda r: np.abs(r - 100) > 10)
    )
    sample = posterior.sample(np.random.default_rng(6))
    assert np.abs(sample - 100).min() > 9.85
    assert np.array_equal(sample, posterior.sample(np.random.default_rng(6)))


def test_a_gap_between_galaxies_needs_no_support():
    prior = DistancePrior(lambda r: (r < 12) | (r > 900))
    d = np.repeat([10.0, 1000], 500)
    assert true_given_observed(d, 0.01, prior).mean() == pytest.approx(d * np.exp(3.5e-4))


def test_redshift_cut():
    prior = DistancePrior(redshift_cut=RedshiftCut(sigma_v=1, cz_max=16000))
    assert true_given_observed(140, 0.18).mean() == pytest.approx(156.8, abs=0.05)
    assert true_given_observed(140, 0.18, prior).mean() == pytest.approx(137.6, abs=0.1)
    cut = RedshiftCut(250, 3000, 16000)
    assert cut([5, 30, 100, 162.5]) == pytest.approx([ndtr(-10), 0.5, 1, ndtr(-1)], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("d", "sigma", "prior", "message"),
    [
        ([50, -1], 0.1, {}, "distance must be positive, but is -1 at index 1"),
        (np.nan, 0.1, {}, "distance must be finite"),
        ([], 0.1, {}, "no distances"),
        (50, 0, {}, "sigma_ln must be positive"),
        (50, 20, {}, "is a fraction"),
        ([1, 100], 1e-7, {}, "scatter is too small"),
        (50, 0.1, {"density": lambda r: 60 - r}, r"density n\(r\) must be non-negative"),
        (50, 0.1, {"selection": lambda r: np.nan}, r"selection S\(r\) must be finite"),
        (50, 0.1, {"density": lambda r: 0}, "no support"),
        (1e4, 0.1, {"r_max": 200}, "no support"),
        ([50, 900], 0.1, {"r_max": 200}, "no support for the posterior at d = 900"),
        (np.append(np.full(999, 50), 900), 0.1, {"r_max": 200}, "no support"),
        (50, 0.1, {"r_min": 30, "r_max": 20}, "r_min < r_max"),
    ],
)
def test_bad_input(d, sigma, prior, message):
    with pytest.raises(InputError, match=message):
        true_given_observed(d, sigma, DistancePrior(**prior)).mean()


def test_changing_one_galaxy_leaves_the_others_samples_alone():
    d = np.random.default_rng(0).uniform(20, 150, 3000)
    d[:2] = 20, 150
    moved = np.where(np.arange(len(d)) == 7, 21.0, d)
    before, after = (
        true_given_observed(x, 0.2, DistancePrior()).sample(np.random.default_rng(1))
        for x in (d, moved)
    )
    assert np.flatnonzero(before != after).tolist() == [7]
