"""Calibrations of tables with outliers, wrong errors, several surveys and clusters."""

import numpy as np
import pytest

import spirals
from pecvel.catalogs.schema import directions
from pecvel.errors import InputError
from pecvel.growth.calibration.sample import truncated_score
from pecvel.growth.calibration.summary import calibration_summary
from spirals import calibrated


@pytest.fixture(scope="module")
def clean(snapshot, linear_power):
    """For each indicator and relation: a table, its galaxies, and its calibration."""
    found = {}
    for indicator, relation, share in [
        ("inverse", "inverse", 0.2),
        ("forward", "forward", 0.05),
        ("plane", "inverse", 0.05),
    ]:
        table, galaxies = spirals.observed(snapshot, indicator, share=share)
        found[indicator] = table, galaxies, calibrated(table, linear_power, relation=relation)
    return found


def assert_same_relation(found, clean):
    zero, slope = spirals.coefficients_at(found, float(clean["pivot"]))
    assert abs(zero - clean["zero_point"]) < found["zero_point_error"]
    assert abs(slope - clean["slope"]) < found["slope_error"] < 1.5 * clean["slope_error"]


@pytest.mark.parametrize(
    ("indicator", "flaw"),
    [
        ("inverse", ("mag", 0.05, 0, 2)),
        ("inverse", ("mag", 0.05, 1.5, 0.5)),
        ("inverse", ("mag", 0.02, 0, 15)),
        ("inverse", ("log_width", 0.05, -0.3, 0.1)),
        ("forward", ("mag", 0.05, 0, 2)),
        ("forward", ("log_width", 0.05, 0, 0.3)),
        ("plane", ("log_radius", 0.05, 0, 0.4)),
    ],
    ids=str,
)
def test_bad_values_leave_the_relation_alone(clean, linear_power, indicator, flaw):
    table, _, before = clean[indicator]
    spoiled, bad = spirals.spoiled(table, *flaw)
    found = calibrated(spoiled, linear_power, relation=before.attrs["relation"])
    assert_same_relation(found, before)
    bad = np.isin(found["id"], table["id"][bad])
    assert abs(found["outlier_share"] - bad.mean()) < 3 * found["outlier_share_error"] < bad.mean()
    chance = found["outlier_probability"].values
    assert chance[bad].mean() > 0.4 > 0.04 > chance[~bad].mean()
    assert "Outliers are" in calibration_summary(found)


@pytest.mark.parametrize("factor", [0.5, 2])
def test_wrong_errors_are_rescaled(clean, linear_power, factor):
    table, galaxies, before = clean["inverse"]
    found = calibrated(spirals.with_stated_errors(table, factor), linear_power)
    assert abs(found["error_scale"] - 1 / factor) < 3 * found["error_scale_error"] < 0.3 / factor
    assert abs(found["scatter"] - galaxies.relation.scatter) < 3 * found["scatter_error"]
    assert_same_relation(found, before)
    assert "The stated errors are wrong" in found.attrs["verdict"]


def test_each_survey_has_its_zero_point_and_its_errors(clean, linear_power):
    table, _, before = clean["inverse"]
    rng = np.random.default_rng(1)
    south = (directions(table)[:, 2] < 0) & (rng.random(table.sizes["galaxy"]) < 0.7)
    found = calibrated(
        table.assign(
            survey=("galaxy", np.where(south, "a", "b")),
            mag=table["mag"] + 0.5 * south,
            log_width=table["log_width"] + south * rng.normal(0, 0.0516, len(south)),
        ),
        linear_power,
    )
    lesser = found.sel(sample="a")
    assert abs(lesser["sample_offset"] - 0.06) < 3 * lesser["sample_offset_error"] < 0.015
    error = np.sqrt(0.5 / south.sum() + 0.5 / (~south).sum())
    assert lesser["sample_error_scale"] == pytest.approx(np.sqrt(2), rel=3 * error)
    assert np.mean((found["mu"] - before["mu"])[south]) == pytest.approx(0, abs=0.05)
    assert "survey a: offset" in calibration_summary(found)


@pytest.mark.parametrize("relation", ["inverse", "forward"])
def test_clusters_calibrate(snapshot, linear_power, relation):
    table, galaxies = spirals.clusters(snapshot, relation)
    found = calibrated(table, linear_power, relation=relation)
    for name, value in spirals.truth_of(galaxies, found).items():
        assert abs(found[name] - value) < 3 * found[f"{name}_error"], name
    assert found["scatter_error"] < 0.06 * found["scatter"]
    # Twenty velocities cannot give their rms to better than 1/√40.
    assert not found["velocity_rms_error"] < found["velocity_rms"] / np.sqrt(40)
    if relation == "forward":
        # The magnitude limit biases a whole cluster, here by several per cent.
        assert found["mu_calibration"].shape == (20, 1)
        true = spirals.of_rows(table, found)["true_distance"]
        ratio = np.average(found["corrected_distance"] / true, weights=found["mu_err"] ** -2)
        assert np.mean(found["corrected_distance"] / found["distance"]) > 1.03
        assert ratio == pytest.approx(1, abs=found["zero_point_error"].item())


def test_one_cluster_gives_the_slope_and_no_velocity(snapshot, linear_power):
    table, _ = spirals.clusters(snapshot, "inverse")
    mag = ("galaxy", spirals.true_absolute(table) + 33.5)
    table = table.assign(
        mag=mag, group=0 * table["group"] + 1, group_cz_cmb=0 * table["mag"] + 5000
    )
    found = calibrated(table, linear_power)
    assert abs(found["slope"] + 0.12) < 3 * found["slope_error"] < 0.01
    # One velocity of about 400 km/s in 5000 leaves the zero point unsure by 0.02 dex.
    assert found["zero_point_error"] == pytest.approx(0.02, rel=0.4)
    assert np.isnan(found["velocity_rms_error"])


def test_a_drift_is_found_and_distant_velocities_are_not_measured(clean, linear_power):
    table, _, _ = clean["inverse"]
    drifting = table.assign(mag=table["mag"] + 0.25 * np.cos(table["cz_cmb"] / 1000))
    found = calibrated(drifting, linear_power, cz_min=7000)
    assert found["relation_drift"] > 0.1
    summary = calibration_summary(found)
    assert "does not describe the data: the relation changes with redshift" in summary
    assert "velocity rms          not measured" in summary


def test_a_score_is_found_through_windows_or_else_refused(monkeypatch):
    rng = np.random.default_rng(2)
    values, low = rng.normal(1, 2, 20_000), rng.uniform(-6, 3, 20_000)
    seen = (low < values) & (values < low + 4)
    windows = values[seen], low[seen], low[seen] + 4
    x = np.array([-1.0, 1, 3])
    np.testing.assert_allclose(truncated_score(*windows)(x), (1 - x) / 4, atol=0.08)
    monkeypatch.setattr("pecvel.core.optimum._RESTARTS", 1)
    with pytest.raises(InputError, match="luminosity distribution did not converge"):
        truncated_score(*windows)
