"""The noise model, on residuals drawn from known distributions."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_simpson, simpson

from pecvel.core.optimum import jacobian, most_probable
from pecvel.errors import InputError
from pecvel.fields.scatter.model import ErrorModel, GivenErrors, Scatter, fit_noise


def drawn(count, seed, scales=(1, 1), share=0.0, shift=0.0, width=0.7):
    """Residuals in ln d of two surveys with 15% errors and σ_v = 150 km/s, and which are bad."""
    rng = np.random.default_rng(seed)
    per_speed, survey = 1 / rng.uniform(500, 8000, count), np.arange(count) % 2
    residual = rng.normal(0, np.hypot(0.15, 150 * per_speed))
    bad = rng.random(count) < share
    residual += bad * rng.normal(shift, width, count)
    return Scatter(
        residual, 0.15 / np.array(scales)[survey], per_speed, np.ones(count), survey
    ), bad


@given(st.lists(st.floats(-1, 1), min_size=7, max_size=7))
def test_the_density_is_normalised_and_the_scores_are_its_slopes(steps):
    usual = ErrorModel.usual(2)
    noise = ErrorModel(usual.parameters + usual.errors * steps, usual.errors)
    x = np.sinh(np.linspace(-6, 6, 4001))
    line = Scatter(x, 0.2 + 0 * x, 1e-3 + 0 * x, 1 + 0 * x, np.zeros(len(x), int), 0.01)
    assert simpson(np.exp(noise.log_densities(line)).sum(axis=0), x=x) == pytest.approx(1, abs=1e-4)
    below = cumulative_simpson(np.exp(noise.log_densities(line)), x=x, initial=0)
    np.testing.assert_allclose(noise.shares_below(line), below / below[:, -1:], atol=1e-4)
    scatter = drawn(50, 1, share=0.2)[0]
    scores = noise.scores(scatter)[1]

    def total(p):
        moved = scatter._replace(residual=scatter.residual - p[-1])
        return np.array([ErrorModel(p[:-1], usual.errors).scores(moved)[0]])

    slopes = np.r_[np.bincount(scatter.survey, scores[0]), scores[1:].sum(axis=1)]
    assert slopes == pytest.approx(jacobian(total, np.r_[noise.parameters, 0])[0], abs=1e-4)


@pytest.mark.parametrize(
    "flaws",
    [{}, {"scales": (2, 0.5)}, {"share": 0.05}, {"share": 0.05, "shift": 0.7, "width": 0.1}],
    ids=["clean", "misstated", "outliers", "one-sided"],
)
def test_flaws_are_measured_and_bias_nothing(flaws):
    scatter, bad = drawn(20_000, 2, **flaws)
    noise, (zero,) = fit_noise(scatter, ErrorModel.usual(2), GivenErrors(), np.ones((20_000, 1)))
    scale, error = noise.error_scale
    assert np.all(abs(scale - flaws.get("scales", (1, 1))) < 3 * error)
    assert abs(noise.sigma_v.value - 150) < 3 * noise.sigma_v.error < 20
    assert noise.outlier_share.value == pytest.approx(bad.mean(), abs=0.015)
    assert abs(zero) < 3 * 0.16 / np.sqrt(20_000)
    assert np.mean(noise.inlier_probability(scatter)[~bad] < 0.1) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_mild_outliers_of_both_signs_do_not_take_over(seed):
    scatter, rng = drawn(10_000, seed)[0], np.random.default_rng(seed + 10)
    bad = (rng.random(10_000) < 0.05) * rng.choice([-1, 1], 10_000) * rng.uniform(0.3, 0.7, 10_000)
    spoilt = scatter._replace(residual=scatter.residual + bad)
    noise, (zero,) = fit_noise(spoilt, ErrorModel.usual(2), GivenErrors(), np.ones((10_000, 1)))
    assert noise.outlier_share.value == pytest.approx(0.05, abs=0.025)
    assert abs(zero) < 3 * 0.17 / np.sqrt(10_000)


def test_the_errors_are_the_scatter_between_samples():
    fits = [
        fit_noise(drawn(1000, seed)[0], ErrorModel.usual(2), GivenErrors())[0] for seed in range(60)
    ]
    pulls = np.array([(fit.sigma_v.value - 150) / fit.sigma_v.error for fit in fits])
    assert (pulls.mean(), pulls.std()) == pytest.approx((0, 1), abs=0.35)


def test_what_is_given_is_kept_and_what_is_unmeasured_is_known():
    scatter = drawn(500, 3, share=0.05)[0]
    noise = fit_noise(scatter, ErrorModel.usual(2), GivenErrors(300, 1.5, 0))[0]
    assert [noise.sigma_v.value, *noise.error_scale[0]] == pytest.approx([300, 1.5, 1.5])
    assert np.isnan(noise.sigma_v.error)
    assert noise.inlier_probability(scatter).min() == 1
    assert fit_noise(scatter, ErrorModel.usual(2), GivenErrors())[0].measures_sigma_v
    far = scatter._replace(per_speed=np.full(500, 1 / 30_000))
    assert not fit_noise(far, ErrorModel.usual(2), GivenErrors())[0].measures_sigma_v


def test_a_likelihood_with_no_peak_is_refused():
    slope = SimpleNamespace(slope=lambda p: (p[0], np.ones(1)), information=lambda p: np.eye(1))
    zero = np.zeros(1)
    with pytest.raises(InputError, match="a slope did not converge"):
        most_probable(slope, zero, zero, zero + np.inf, "a slope")
