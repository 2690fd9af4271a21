"""The three forms of the Fundamental Plane, against simulated magnitude-limited samples."""

import numpy as np
import pytest

from pecvel.catalogs.observables import PlaneSurvey, mock_catalog
from pecvel.catalogs.populations import EARLY_TYPES
from pecvel.errors import InputError
from pecvel.indicators.conditional import observed_given_true, true_given_observed
from pecvel.indicators.fundamental_plane import (
    FORMS,
    PlanePopulation,
    brightness_plane,
    dispersion_plane,
)
from pecvel.indicators.prior import DistancePrior


def test_widths_of_the_inverse_forms():
    plane, fitted = brightness_plane(-0.9, 1.2, 0, 0.1), EARLY_TYPES.plane("brightness")
    assert plane.scatter == pytest.approx(0.1111, abs=1e-4)
    assert vars(fitted) == pytest.approx(vars(plane))
    assert dispersion_plane(-0.8, 1.2, 0, 0.05).sigma_ln == pytest.approx(np.log(10) * 0.06)


def test_which_distance_each_selection_depends_on():
    r, d = np.array([[80.0], [120]]), np.array([90.0, 110])
    varies = {
        form: tuple(
            np.ptp(EARLY_TYPES.selection(form, 12)(r, d), axis=k).max() > 1e-9 for k in (0, 1)
        )
        for form in FORMS
    }
    assert varies == {
        "forward": (False, True),
        "brightness": (True, True),
        "dispersion": (True, False),
    }


def test_brightness_form_is_biased_at_fixed_distance():
    sigma, selection = (
        EARLY_TYPES.plane("brightness").sigma_ln,
        EARLY_TYPES.selection("brightness", 12),
    )
    scatter = observed_given_true(100, sigma, joint_selection=selection)
    assert scatter.expectation(np.log10) - 2 == pytest.approx(-0.0280, abs=1e-4)
    seen = PlaneSurvey(EARLY_TYPES, "brightness").observe(
        np.full(200_000, 100.0), np.random.default_rng(12)
    )
    assert seen["distance"].size == pytest.approx(100_000, rel=0.01)
    assert np.log10(seen["distance"] / 100).mean() == pytest.approx(-0.0280, abs=0.0012)


@pytest.mark.parametrize("form", ["forward", "dispersion"])
def test_other_forms_are_unbiased_once_corrected(form):
    seen = PlaneSurvey(EARLY_TYPES, form).observe(
        np.full(200_000, 100.0), np.random.default_rng(13)
    )
    corrected = seen["corrected_distance"]
    assert corrected.mean() == pytest.approx(100, abs=4 * corrected.std() / corrected.size**0.5)


@pytest.mark.parametrize("form", FORMS)
def test_posterior_is_calibrated(form):
    prior = DistancePrior(lambda r: 1 + 3 * np.exp(-((r - 80) ** 2) / 200), r_max=200)
    catalog = mock_catalog(PlaneSurvey(EARLY_TYPES, form), prior, 40_000, np.random.default_rng(14))
    posterior = true_given_observed(
        catalog.distance, catalog.sigma_ln, prior, EARLY_TYPES.selection(form, 12)
    )
    pull = (catalog.true_distance.values - posterior.mean()) / np.sqrt(posterior.variance())
    assert (pull.mean(), pull.std()) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EARLY_TYPES.plane("inverse"), "unknown form"),
        (lambda: brightness_plane(0, 1, 0, 0.1), "must be non-zero"),
        (lambda: dispersion_plane(1, 1, 0, -0.1), "scatter must be positive"),
        (lambda: PlanePopulation(np.zeros(3), -np.eye(3), 0), "positive definite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
