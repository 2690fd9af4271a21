"""Moduli from a curved relation whose scatter varies: their errors, weights and templates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spirals
from pecvel.catalogs.preparation import prepare
from pecvel.core.optimum import jacobian
from pecvel.growth.calibration.fit import _significant
from pecvel.growth.calibration.relations import Relation
from spirals import H, calibrated


@pytest.fixture(scope="module")
def curved(snapshot, linear_power):
    """A table that is rich in nearby dwarfs, its true errors, and its default calibration."""
    table, error = spirals.bent(spirals.observed(snapshot, "inverse", share=1, scale=18)[0])
    return table, error, calibrated(table, linear_power)


def errors_of(table, found):
    return found["mu"].values + 5 * np.log10(H) - spirals.true_modulus(table)


def in_bins(values, count=5):
    return np.array_split(np.argsort(np.asarray(values)), count)


def test_a_curve_is_found_and_loses_no_galaxy(curved, linear_power):
    table, _, found = curved
    assert abs(found["curvature"] - 0.006) < 3 * found["curvature_error"]
    assert table["cz_cmb"].min() < 0
    assert found.sizes["galaxy"] == table.sizes["galaxy"]
    assert "curvature" not in calibrated(table, linear_power, curvature=False, cz_max=5000)


def test_a_sharp_kink_counts_as_a_curve_and_a_prior_does_not():
    # Curvature and bend; the bend's prior has a width of 0.4.
    kink, loose = np.array([0, 1, 0.7, 0.2]), np.diag([1, 1, 0.35**2, 0.03**2])
    assert _significant(kink, loose)
    assert not _significant(np.array([0, 1, 0.98, 0.8]), np.diag([1, 1, 0.35**2, 0.4**2]))


def test_errors_follow_the_scatter(curved):
    table, true, found = curved
    pull = errors_of(table, found) / found["mu_err"].values
    bins = in_bins(spirals.true_absolute(table))
    assert true[bins[-1]].mean() > 1.5 * true[bins[0]].mean()
    for rows in bins:
        assert pull[rows].std() == pytest.approx(1, abs=3 / np.sqrt(2 * len(rows)))


@pytest.mark.parametrize("name", ["true_distance", "true_velocity"])
def test_weighted_means_are_unbiased(curved, name):
    table, _, found = curved
    error, weight = errors_of(table, found), found["mu_err"].values ** -2
    overall = np.average(error, weights=weight)
    assert abs(overall) < 3 * found["zero_point_error"] / -found["slope"]
    for rows in in_bins(table[name]):
        shared = np.average(found["mu_calibration"][rows], axis=0, weights=weight[rows])
        sigma = np.sqrt(1 / weight[rows].sum() + shared @ shared)
        assert abs(np.average(error[rows], weights=weight[rows]) - overall) < 3 * sigma


def test_errors_and_templates_ignore_a_galaxys_own_linewidth(curved, linear_power):
    table, _, _ = curved
    twins = table.isel(galaxy=np.r_[np.flatnonzero(table["cz_cmb"] > 3000), 0, 0, 0, 0])
    twins = twins.drop_vars("id").copy(deep=True)
    twins["glon"][-4:] += 1e-3 * np.arange(1, 5)
    twins["cz_cmb"][-4:], twins["mag"][-4:] = [-100, -100, 1500, 1500], 11
    twins["log_width"][-4:] = [-0.5, -0.2, -0.2, 0]
    found = calibrated(twins, linear_power)
    for name in ("mu_err", "mu_calibration"):
        np.testing.assert_allclose(found[name][-4::2], found[name][-3::2], rtol=1e-3, atol=1e-5)


def test_templates_are_the_slopes_error_and_merge_as_moduli_do(snapshot, linear_power):
    table, _ = spirals.clusters(snapshot, "inverse")
    found = calibrated(table, linear_power, curvature=False)
    (shift,), weight = found["mu_calibration"].values.T, found["mu_err"].values ** -2
    assert np.average(shift, weights=weight) == pytest.approx(0, abs=0.002)
    tilt = np.polyfit(spirals.true_absolute(table), shift, 1)[0]
    assert abs(tilt) == pytest.approx(float(found["slope_error"] / -found["slope"]), rel=0.1)
    merged = prepare(found, spirals.OMEGA_M, None, None)
    rows = found["group"].values == merged["group"].values[0]
    mean = np.average(shift[rows], weights=weight[rows])
    assert merged["mu_calibration"][0, 0] == pytest.approx(mean)


@given(st.sampled_from([-8, -0.12, 0.2]), st.floats(-1, 1), st.floats(0.1, 1.5))
def test_a_relation_never_turns_and_knows_its_derivatives(slope, curving, bend):
    x, others = np.linspace(-9.1, 9.3, 40), np.ones((40, 1))
    coefficients = np.array([0.3, slope, slope * round(curving, 2), bend, 0.5])
    relation = Relation.of(coefficients)
    y = relation.at(x, others)
    assert np.all(np.diff(y) * slope > 0)
    np.testing.assert_allclose(relation.solve(y, others), x, atol=1e-9)
    numerical = jacobian(lambda c: Relation.of(c).at(x, others), coefficients, 1e-7)
    np.testing.assert_allclose(relation.design(x, others), numerical, rtol=1e-4, atol=1e-4)
