"""The Gibbs sampler against exact posteriors, for one galaxy and for several."""

import numpy as np
import pytest
from scipy.signal import lfilter

from pecvel.errors import InputError
from pecvel.fields.chains import effective_sample_size
from pecvel.fields.gibbs import gibbs_sample
from pecvel.fields.joint_posterior import LineOfSight, exact_posterior, joint_maximum
from pecvel.indicators.prior import UNIFORM, DistancePrior


def assert_mean(series, expected):
    error = series.std(axis=0) / np.sqrt(effective_sample_size(series))
    assert np.all(np.abs(series.mean(axis=0) - expected) < 4 * error)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [99.5795, 0.2102, 2.7683, 1.9789, -0.6995]),
        ({"prior": UNIFORM}, [99.7333, 0.1333, 2.7662, 1.9781, -0.6992]),
        ({"lognormal": True}, [99.6408, 0.1796, 2.7838, 1.9843, -0.7015]),
        ({"lognormal": True, "prior": UNIFORM}, [99.7962, 0.1019, 2.7819, 1.9836, -0.7012]),
    ],
)
def test_exact_posterior(options, expected):
    posterior = exact_posterior(LineOfSight(**options))
    mean, covariance = posterior.moments()
    spread = np.sqrt(np.diag(covariance))
    found = [*mean / [1, 100], *spread / [1, 100], covariance[0, 1] / spread.prod()]
    assert found == pytest.approx(expected, abs=1e-4)
    for density, grid in zip(posterior.marginals(), (posterior.r, posterior.velocity), strict=True):
        assert np.trapezoid(density, grid) == pytest.approx(1)


def test_joint_maximum_is_the_mean_of_the_gaussian_posterior():
    assert joint_maximum(90, 100, 13.5, 200, 200) == pytest.approx((99.5795, 21.025), abs=1e-4)
    mean, _ = exact_posterior(LineOfSight(40, 55, 0.02, sigma_v=150, field_rms=300)).moments()
    assert joint_maximum(40, 55, 0.8, 150, 300) == pytest.approx(mean)


@pytest.mark.parametrize(
    "model",
    [
        LineOfSight(),
        LineOfSight(4, -1, 0.3, sigma_v=150, field_rms=300, lognormal=True, prior=UNIFORM),
        LineOfSight(prior=DistancePrior(lambda r: 1 + 5 * np.exp(-((r - 96) ** 2)), r_max=102)),
    ],
)
def test_chain_samples_the_exact_posterior(model):
    chain = gibbs_sample(model, 100_000, np.random.default_rng(21))
    mean, covariance = exact_posterior(model).moments()
    offset = np.hstack([chain.r, chain.velocity]) - mean
    assert_mean(offset, 0)
    assert_mean(offset[:, :, None] * offset[:, None], covariance)


def test_two_galaxies_share_one_field():
    d, s, sigma = np.array([48.0, 50]), np.array([53.0, 52]), np.array([0.02, 0.15])
    model = LineOfSight(d, s, sigma, sigma_v=100, field_rms=300)
    chain = gibbs_sample(model, 100_000, np.random.default_rng(22))

    # With the field integrated out, s − r is bivariate normal.
    r = np.array(np.meshgrid(*[np.arange(30, 72, 0.1)] * 2)).reshape(2, -1)
    u, shared = s[:, None] - r, 9 * np.exp(-np.abs(r[0] - r[1]) / 10)
    determinant = 10**2 - shared**2
    solved = (10 * u - shared * u[::-1]) / determinant
    chi2 = np.sum(u * solved + ((r / d[:, None] - 1) / sigma[:, None]) ** 2, axis=0)
    weight = np.exp(-chi2 / 2) / np.sqrt(determinant)
    assert_mean(chain.r, np.average(r, axis=1, weights=weight))
    assert_mean(chain.r.prod(axis=1), np.average(r.prod(axis=0), weights=weight))
    assert_mean(chain.velocity, 100 * np.average(u - solved, axis=1, weights=weight))


def test_realisations_have_the_constrained_mean_and_covariance():
    model = LineOfSight(d=50, s=56, sigma_ln=0.005)
    chain = gibbs_sample(model, 8000, np.random.default_rng(23), fields=4000)
    points = np.searchsorted(chain.grid, [35, 45, 55, 70])
    x, fields = chain.grid[points], chain.fields[:, points]
    cross, data_variance = 4 * np.exp(-np.abs(x - 50) / 10), 8 + 0.25**2
    mean = 100 * cross * 6 / data_variance
    covariance = 4 * np.exp(-np.abs(x - x[:, None]) / 10) - np.outer(cross, cross) / data_variance
    assert_mean(fields, mean)
    assert_mean((fields - mean)[:, :, None] * (fields - mean)[:, None], 1e4 * covariance)


def test_kept_fields_pass_through_their_samples_and_repeat_with_the_seed():
    first, second = (gibbs_sample(LineOfSight(), 50, np.random.default_rng(24)) for _ in range(2))
    assert all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))
    assert first.fields.shape == (5, first.grid.size)
    for step, field in zip(first.field_steps, first.fields, strict=True):
        assert field[np.abs(first.grid - first.r[step]).argmin()] == first.velocity[step]


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_effective_sample_size_of_an_autoregressive_series(memory):
    series = lfilter([1], [1, -memory], np.random.default_rng(25).normal(size=(200_001, 2)), axis=0)
    assert effective_sample_size(series) == pytest.approx(
        200_001 * (1 - memory) / (1 + memory), rel=0.1
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LineOfSight(d=-1), "distance must be positive"),
        (lambda: LineOfSight(sigma_v=0), "sigma_v must be positive"),
        (lambda: LineOfSight(d=[1, 2], s=[1, 2, 3]), "shapes do not match"),
        (lambda: exact_posterior(LineOfSight(d=[80, 90])), "for one galaxy"),
        (lambda: exact_posterior(LineOfSight(d=10)), "no support for galaxy 0"),
        (lambda: exact_posterior(LineOfSight(prior=DistancePrior(r_max=20))), "no support"),
        (lambda: gibbs_sample(LineOfSight(), 0, np.random.default_rng(0)), "steps must be"),
        (lambda: effective_sample_size(np.ones(50)), "a chain that moves"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
