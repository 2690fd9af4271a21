"""The closed-form Malmquist biases, the correction from counts, and P(r̂|r)."""

from functools import partial

import numpy as np
import pytest
from scipy.special import gamma, gammaincc

from pecvel.catalogs.observables import ForwardSurvey, mock_catalog
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.errors import InputError
from pecvel.indicators.conditional import observed_counts, true_given_observed
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.malmquist import (
    fls_mean_distance,
    logarithmic_slope,
    malmquist_log_shift,
    malmquist_mean_distance,
    smoothed_counts,
)
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.resampling import resampled_as_printed, resampled_expectation, resampled_pdf
from pecvel.indicators.selection import magnitude_limited_forward

TOY = ToyModel()
SIGMA = TOY.sigma_ln


def test_first_order_formulae_beside_the_exact_integrals():
    d, selection = np.array([50.0, 100, 150, 200]), TOY.prior.selection
    slope = logarithmic_slope(selection, d)
    exact = true_given_observed(d, SIGMA, DistancePrior(selection=selection))
    # S ∝ Γ(α + 1, x), where x ∝ r² is the faintest visible L/L*.
    x = 10 ** (0.4 * (-22.98 + 13 + 5 * np.log10(d)))
    assert slope == pytest.approx(-2 * x**0.13 * np.exp(-x) / (gamma(0.13) * gammaincc(0.13, x)))
    assert malmquist_log_shift(SIGMA, slope) == pytest.approx(
        [0.03166, -0.00388, -0.05613, -0.12636], abs=5e-5
    )
    assert exact.expectation(np.log) - np.log(d) == pytest.approx(
        [0.03038, -0.00482, -0.04996, -0.1010], abs=5e-5
    )
    assert malmquist_mean_distance(d, SIGMA, slope) == pytest.approx(
        [52.10, 100.57, 143.17, 177.95], abs=0.01
    )
    assert exact.mean() == pytest.approx([52.02, 100.39, 143.86, 182.15], abs=0.01)
    assert malmquist_mean_distance(100, SIGMA, [0, -2]) == pytest.approx(
        [106.909, 102.904], abs=1e-3
    )


def test_fls_is_exact_for_the_inverse_relation():
    d = np.array([20.0, 70, 100, 220])
    counts = partial(observed_counts, sigma_ln=SIGMA, prior=TOY.prior)
    exact = true_given_observed(d, SIGMA, TOY.prior).mean()
    assert fls_mean_distance(d, SIGMA, counts) == pytest.approx(exact)


def test_fls_from_an_inverse_catalogue():
    catalog = toy_catalog(TOY, np.random.default_rng(8))
    counts = smoothed_counts(catalog.distance)
    # The estimate scatters by 0.5 between catalogues of this size.
    assert fls_mean_distance(100, SIGMA, counts) == pytest.approx(97.61, abs=1.5)
    d = np.linspace(1, 400, 4000)
    assert np.trapezoid(counts(d), d) == pytest.approx(20_000, rel=1e-3)


def test_fls_for_the_forward_relation_needs_its_selection():
    survey = ForwardSurvey()
    prior = DistancePrior(lambda r: 1 + 3 * np.exp(-((r - 80) ** 2) / 200), r_max=200)
    selection = magnitude_limited_forward(survey.relation, survey.widths, 12)
    counts = partial(observed_counts, sigma_ln=SIGMA, prior=prior, forward_selection=selection)
    assert fls_mean_distance(100, SIGMA, counts, selection) == pytest.approx(100.68, abs=0.01)
    assert fls_mean_distance(100, SIGMA, counts) == pytest.approx(95.91, abs=0.01)

    catalog = mock_catalog(survey, prior, 200_000, np.random.default_rng(9))
    counted = selection_from_counts(catalog.distance, catalog.mag, 12, np.arange(40, 140, 5))
    from_data = fls_mean_distance(100, SIGMA, smoothed_counts(catalog.distance), counted)
    assert from_data == pytest.approx(100.68, abs=0.7)


def test_fls_refuses_what_it_cannot_do():
    counts = smoothed_counts([90, 100, 110])
    with pytest.raises(InputError, match="no support at d = 5"):
        fls_mean_distance([100, 500], SIGMA, counts)
    with pytest.raises(InputError, match="one number"):
        fls_mean_distance([90, 100], [0.1, 0.2], counts)


@pytest.mark.parametrize("index", [0, -2, -3, -4])
def test_resampled_distances_for_a_power_law(index):
    prior = DistancePrior(lambda r: r**index)
    shift = resampled_expectation(np.log, 100, SIGMA, prior) - np.log(100)
    assert shift / SIGMA**2 == pytest.approx(3 + index, abs=1e-5)
    mean = resampled_expectation(lambda r: r, 100, SIGMA, prior)
    assert mean == pytest.approx(100 * np.exp((4 + index) * SIGMA**2))


def test_resampled_distances_in_the_toy_model():
    r = np.array([50.0, 80, 100, 150, 190])
    mean = resampled_expectation(lambda x: x, r, SIGMA, TOY.prior)
    assert mean == pytest.approx([53.111, 81.679, 99.150, 143.320, 167.598], abs=1e-3)
    r_hat = np.linspace(10, 200, 1901)
    pdf = resampled_pdf(r_hat, r[:, None], SIGMA, TOY.prior)
    assert np.trapezoid(pdf, r_hat) == pytest.approx(1, abs=1e-4)
    assert np.trapezoid(pdf * r_hat, r_hat) == pytest.approx(mean, rel=1e-4)


def test_printed_resampling_formula_fails_a_simulation():
    rng = np.random.default_rng(10)
    d = 80 * np.exp(rng.normal(0, SIGMA, 100_000))
    sample = true_given_observed(d, SIGMA, TOY.prior).sample(rng)
    assert sample.mean() == pytest.approx(81.679, abs=4 * sample.std() / sample.size**0.5)
    assert resampled_as_printed(100, SIGMA).mean() == pytest.approx(114.294, abs=1e-3)
    no_selection = DistancePrior(TOY.density, r_max=200)
    assert resampled_as_printed(80, SIGMA, no_selection).mean() == pytest.approx(88.588, abs=1e-3)
