"""Catalogues with the faults of real ones give the growth rate of clean ones."""

import numpy as np
import pytest

from pecvel.catalogs.preparation import prepare
from pecvel.fields.radial import smooth_counts
from pecvel.growth.measurement import measure_growth
from pecvel.growth.settings import GrowthSettings
from pecvel.growth.summary import growth_summary
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior
from sky import FLAWS, spoilt


@pytest.fixture(scope="module")
def table(surveys):
    return surveys[0][["glon", "glat", "cz_cmb", "mu", "mu_err"]].drop_attrs(deep=False)


@pytest.fixture(scope="module")
def fitted(grid, linear_power):
    def fit(table, **options):
        settings = GrowthSettings(scan=False, cz_max=12_000, **options)
        return measure_growth(settings, table, grid, linear_power)

    return fit


@pytest.fixture(scope="module")
def clean(table, fitted):
    return fitted(table)


def assert_agree(found, clean, *names):
    for name in names:
        assert np.all(abs(found[name] - clean[name]) < clean[f"{name}_error"]), name


def test_a_clean_catalogue_passes(clean):
    assert clean.verdict.startswith("The model describes the data.")
    assert "The velocities follow gravity" in growth_summary(clean)
    assert 0 < clean.fsigma8_systematic_error < clean.fsigma8_error


@pytest.mark.parametrize("flaw", FLAWS[1:3])
def test_outliers_and_wrong_errors_move_nothing(table, fitted, clean, flaw):
    found = fitted(spoilt(table, flaw))
    assert_agree(found, clean, "fsigma8", "H0", "sigma_v", "external_flow")


def test_a_drift_is_marginalised(table, fitted, clean):
    drifting = table.assign(mu=table.mu + 0.15 * np.cos(table.cz_cmb / 2500))
    found = fitted(drifting)
    assert_agree(found, clean, "fsigma8", "sigma_v")
    assert found.zero_point_drift > 2 * clean.zero_point_drift


def test_each_survey_has_its_own_zero_point(table, fitted, clean):
    other = np.arange(table.sizes["galaxy"]) % 3 == 0
    found = fitted(table.assign(mu=table.mu - 0.5 * other, survey=("galaxy", 1 * other)))
    assert_agree(found, clean, "fsigma8")
    # The two share their flow, which leaves the distance errors of a third and of two thirds.
    error = 0.43 * np.log(10) / 5 * np.sqrt((3 + 1.5) / found.sizes["galaxy"])
    assert found.sample_H0[1] / found.sample_H0[0] == pytest.approx(10**0.1, rel=3 * error)
    assert "zero points disagree" in found.verdict


def test_corrected_distances_give_the_growth_rate_of_raw_ones(surveys, table, fitted, clean):
    mock = prepare(surveys[0], 0.3111, None, None)
    # A correction that knew of the density would take part of the flow out.
    counts = smooth_counts(mock.true_distance.values)
    prior = DistancePrior(selection=lambda r: counts(r) / r**2, r_min=1, r_max=150)
    mean = true_given_observed(mock.distance.values, mock.sigma_ln.values, prior).mean()
    corrected = table.assign(mu=table.mu + 5 * np.log10(mean / mock.distance))
    found = fitted(corrected, relation="corrected")
    assert found.fit_method == "marginalised"
    assert_agree(found, clean, "fsigma8")
    assert abs(found.H0 - 67.66) < 2 * found.H0_error


def test_velocities_that_ignore_gravity_fail_the_verdict(table, fitted):
    hubble = 5 * np.log10(table.cz_cmb.clip(100) * (1 + 0.77 * table.cz_cmb / 3e5) / 70) + 25
    noise = np.random.default_rng(0).normal(0, 0.2, table.sizes["galaxy"])
    found = fitted(table.assign(mu=hubble + noise, mu_err=0 * hubble + 0.2))
    assert "the velocities do not follow gravity" in found.verdict
