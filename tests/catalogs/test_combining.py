"""Several catalogues as one."""

import numpy as np
import pandas as pd
import pytest

from pecvel import read_catalog
from pecvel.catalogs.combining import combine
from pecvel.catalogs.correlations import correlations_of
from pecvel.catalogs.dropped import dropped_rows
from pecvel.core.settings import Model
from pecvel.errors import InputError
from sky import H0, gaussian_survey, solve


@pytest.fixture(scope="module")
def truth():
    table = gaussian_survey(600, 2, mu_err=1e-6)[0]
    return table[["glon", "glat", "cz_cmb", "mu", "mu_err"]].to_pandas()


def measured(truth, error, seed, zero=0.0):
    noise = np.random.default_rng(seed).normal(zero, error, len(truth))
    return truth.assign(mu=truth.mu + noise, mu_err=error)


def as_another_lists(table):
    """With positions a few arcseconds off, and other redshifts."""
    return table.assign(glat=table.glat + 0.002, cz_cmb=table.cz_cmb + 60)


def combined(*tables):
    return combine(Model(), *map(read_catalog, tables))


def test_an_object_in_two_catalogues_is_one_with_both_measurements(truth):
    first, second = measured(truth[:400], 0.3, 1), measured(truth[200:], 0.4, 2, zero=0.5)
    found = combined(first, as_another_lists(second))
    assert found.sizes["galaxy"] == 600
    assert found.mu_err.values == pytest.approx(np.repeat([0.3, 0.24, 0.4], 200), rel=0.005)
    assert list(found.survey) == ["table-1"] * 400 + ["table-2"] * 200
    pull = ((found.mu - truth.mu.values) / found.mu_err).values[200:400]
    assert (pull.mean(), pull.std()) == pytest.approx((0, 1), abs=0.2)
    assert (found.members == 1).all()


@pytest.mark.parametrize("recalibration", [0, 0.08])
def test_a_measurement_in_two_catalogues_counts_once(truth, recalibration):
    whole = measured(truth, 0.3, 1)
    again = measured(whole[200:], recalibration, 2, zero=0.1).assign(mu_err=0.31)
    found = combined(whole[:400], as_another_lists(again))
    assert found.mu.values[:400] == pytest.approx(whole.mu[:400].values)
    assert found.mu_err.values == pytest.approx(np.repeat([0.3, 0.31], [400, 200]))
    assert dropped_rows(found) == {"measured in another catalogue": 200}


def test_a_few_copies_among_independent_measurements_count_once(truth):
    first, second = measured(truth, 0.3, 1), measured(truth, 0.3, 2)
    second.iloc[:30] = first.iloc[:30]
    error = combined(first, second).mu_err.values
    assert error[:30] == pytest.approx(0.3)
    assert np.median(error[30:]) == pytest.approx(0.3 / np.sqrt(2), rel=0.01)


def test_a_member_joins_its_group_and_takes_its_redshift(truth):
    cluster = truth.iloc[[0] * 3].assign(
        glon=[10, 11, 12.0], glat=40.0, cz_cmb=[6200, 7000, 7800.0]
    )
    cluster = measured(cluster.assign(mu=35.0), 0.4, 1).assign(group=5)
    found = combined(cluster, measured(cluster[2:].drop(columns="group"), 0.1, 2))
    assert (found.cz_cmb.item(), found.members.item()) == (7000, 3)
    assert found.glon.item() == pytest.approx(11)


def test_the_outer_members_of_a_group_that_lists_none_count_once(truth):
    groups = measured(truth[:100], 0.4, 1)
    groups.iloc[0] = [10, 40, 7000, 35, 0.05]
    outer = groups.iloc[[0, 0]].assign(glon=[11.5, 30], cz_cmb=7600.0, mu_err=0.4)
    found = combined(groups, pd.concat([groups[1:50], outer]))
    assert list(found.glon[100:]) == [30]


def test_each_catalogue_keeps_its_covariance(truth):
    matrix = 0.01 * np.eye(150) + 0.01
    supernovae = read_catalog(measured(truth[80:230], 0.1, 2), covariance=matrix)
    found = combined(measured(truth[:200], 0.4, 1), supernovae)
    rows, correlation = correlations_of(found)
    assert list(rows) == list(range(80, 230))
    assert correlation[-1, -2] == pytest.approx(0.5)
    assert 0.4 < correlation[0, -1] < 0.49


def test_each_catalogue_has_its_own_zero_point_and_error_factor(truth):
    first = measured(truth[:300], 0.2, 1)
    second = measured(truth[300:], 0.3, 2, zero=0.3).assign(mu_err=0.15)
    found = solve(combined(first, second), cell=20, zero_point_drift=0)
    assert found.sample_H0.values == pytest.approx([H0, H0 / 10**0.06], rel=0.035)
    assert all(abs(found.sample_error_scale - [1, 2]) < 3 * found.sample_error_scale_error)
    assert found.sample_error_scale_error.max() < 0.15
    # A scale that was assumed says nothing of H0.
    second = read_catalog(second).assign_attrs(nominal_h=0.6)
    assumed = solve(combined(first, second), cell=20, zero_point_drift=0)
    assert np.isnan(assumed.sample_H0[1])
    assert float(assumed.H0) == pytest.approx(float(found.sample_H0[0]))


def test_distances_of_two_relations_are_refused(truth):
    forward = read_catalog(measured(truth, 0.3, 1)).assign_attrs(relation="forward")
    with pytest.raises(InputError, match="table-1 is forward, table-2 is inverse"):
        combined(forward, measured(truth, 0.3, 2))
