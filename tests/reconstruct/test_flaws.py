"""Catalogues with the faults of real ones give the maps of clean ones, and say what was wrong."""

import numpy as np
import pytest
from scipy.stats import chi2

from pecvel.catalogs.schema import directions, make_catalog
from pecvel.core.render import render
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import even_directions, sky_angles
from pecvel.errors import InputError
from pecvel.reconstruct.summary import summary
from sky import FLAWS, H0, C, gaussian_survey, selected_survey, solar_doppler, solve, spoilt

FAST = {"cell": 16, "axes": "galactic"}
PLAIN = {"zero_point_drift": 0, "error_scale": 1, "outlier_share": 0}


@pytest.fixture(scope="module")
def survey():
    return gaussian_survey(3000, seed=5, mu_err=0.25)


@pytest.fixture(scope="module")
def clean(survey):
    return solve(survey[0], realizations=10, folds=0, **FAST)


def error_of(result, name):
    return np.sqrt(np.diagonal(result[name].values, axis1=-2, axis2=-1))


def test_a_clean_catalogue_passes(clean):
    assert clean.verdict.startswith("The model describes the data.")
    assert "stated errors are about right" in clean.verdict
    assert "No drift" in clean.verdict
    assert clean.verdict.splitlines()[1] in summary(clean)
    assert clean.outlier_share < 0.01
    assert clean.sky_fraction == 1


@pytest.mark.parametrize("flaw", FLAWS)
def test_outliers_and_wrong_errors_move_nothing(survey, clean, flaw):
    found = solve(spoilt(survey[0], flaw), **FAST)
    for name in ("H0", "sigma_v"):
        assert abs(found[name] - clean[name]) < clean[f"{name}_error"], name
    moved = abs(found.bulk_flow - clean.bulk_flow) / clean.bulk_flow_error
    assert moved.sel(radius=[25, 50, 100, 150]).max() < 1
    scale = {"halved errors": 2, "doubled errors": 0.5}.get(flaw, 1)
    assert found.error_scale / clean.error_scale == pytest.approx(scale, rel=0.03)
    assert found.outlier_share == pytest.approx(0.05 * (scale == 1), abs=0.012)
    assert ("Outliers are" if scale == 1 else "stated errors are wrong") in found.verdict


def test_errors_that_are_wrong_but_imposed_fail_the_verdict(survey):
    found = solve(spoilt(survey[0], "halved errors"), sigma_v=200, **FAST, **PLAIN)
    assert found.verdict.startswith("The model does not describe the data: they scatter more")


def test_each_survey_has_its_own_error_factor(survey):
    table = survey[0].assign(survey=("galaxy", np.array(["a", "b", "c"])[np.arange(3000) % 3]))
    table["mu_err"] = table.mu_err / np.array([1, 2, 0.5])[np.arange(3000) % 3]
    found = solve(table, **FAST)
    assert np.all(abs(found.sample_error_scale - [1, 2, 0.5]) < 3 * found.sample_error_scale_error)


def test_a_drift_is_found_and_makes_no_outflow(survey, clean, tmp_path):
    table, field = survey
    s = comoving_distance(table.cz_cmb.values, 0.3)
    drifting = table.assign(mu=table.mu - 5 / np.log(10) * 0.15 * (s / 100) ** 2)
    found, rigid = (
        solve(drifting, realizations=10, folds=0, **FAST),
        solve(drifting, **FAST, **PLAIN),
    )
    radii = [75, 100, 125]
    truth, there = field.sphere_flows(radii)[1], found.sel(radius=radii)
    assert np.all(abs(there.monopole - truth) < 2.5 * there.monopole_error)
    assert np.any(abs(rigid.monopole.sel(radius=radii) - truth) > 2.5 * there.monopole_error)
    # What the data measure is the drift less the monopole.
    r = np.array([40, 100])
    seen = (
        found.drift.interp(drift_distance=r).values[0]
        - found.monopole.sel(radius=r).values / r / 100
    )
    true = -0.15 * (r / 100) ** 2 - field.sphere_flows(r)[1] / r / 100
    assert np.diff(seen) == pytest.approx(np.diff(true), abs=0.02)
    assert found.zero_point_drift > 2 * clean.zero_point_drift
    assert found.H0_error > clean.H0_error
    render(
        "pecvel.reconstruct.figures.monopole",
        found.assign_coords(sample=["$"]),
        [tmp_path / "drift.png"],
    )


def test_the_systematic_error_covers_an_offset_across_the_sky(survey, clean):
    table = survey[0]
    found = solve(table.assign(mu=table.mu + 0.2 * (table.glat > 30)), realizations=1, **FAST)
    assert found.sky_offset > 2 * clean.sky_offset
    for name, where in (
        ("ml_flow", {}),
        ("mv_flow", {"mv_radius": 100}),
        ("bulk_flow", {"radius": 100}),
    ):
        moved, own = (found[name] - clean[name]).sel(where).values, clean.sel(where)
        assert 2 * error_of(own, f"{name}_covariance")[2] < abs(moved[2]), name
        systematic = found[f"{name}_systematic"].sel(where).values
        assert moved @ np.linalg.solve(systematic, moved) < chi2.ppf(0.99, 3), name


def test_a_relations_errors_reach_the_flow_as_they_would_move_it(survey):
    table, options = survey[0], {"sigma_v": 200, **FAST, **PLAIN}
    mode = 0.1 * directions(table)[:, :1]
    base, moved = solve(table, **options), solve(table.assign(mu=table.mu + mode[:, 0]), **options)
    found = solve(table.assign(mu_calibration=(("galaxy", "calibration_mode"), mode)), **options)
    added = (found.ml_flow_systematic - base.ml_flow_systematic).values[0, 0] ** 0.5
    assert added == pytest.approx(abs(moved.ml_flow - base.ml_flow).values[0], rel=0.03)


def test_chances_under_lcdm_are_uniform_and_a_large_flow_is_unlikely():
    options = {"sigma_v": 200, "cell": 25, "axes": "galactic", **PLAIN}
    results = [solve(gaussian_survey(300, seed)[0], **options) for seed in range(16)]
    for chances in zip(
        *((r.ml_flow_p_statistical, r.bulk_flow_p_statistical[1]) for r in results), strict=True
    ):
        assert np.mean(chances) == pytest.approx(0.5, abs=3 * (12 * 16) ** -0.5)
    table = gaussian_survey(300, 0)[0]
    moving = solve(table.assign(cz_cmb=table.cz_cmb + 1500 * directions(table)[:, 0]), **options)
    assert moving.ml_flow_p < 1e-3
    assert "a bulk flow is larger than ΛCDM allows" in moving.verdict


def test_cold_neighbours_do_not_set_everyones_dispersion(survey):
    cz = np.random.default_rng(1).uniform(300, 600, 300)
    near = gaussian_survey(300, seed=5, sigma_v=20, mu_err=0.05, cz=cz)[0]
    both = make_catalog(**{n: np.r_[survey[0][n], near[n]] for n in near if n != "id"})
    found = solve(both, cell=10)
    assert abs(found.sigma_v - 200) < 3 * found.sigma_v_error
    assert found.sigma_v_local < 100


@pytest.mark.parametrize(
    ("relation", "estimator"), [("forward", "mean-distance"), ("corrected", "distance")]
)
def test_the_estimator_suits_the_distances(relation, estimator):
    table, field = selected_survey(3000, 1, relation)
    found = solve(table, relation=relation, cz_max=9000, **FAST)
    assert found.estimator == estimator
    assert abs(found.H0 - H0) < 2 * found.H0_error < 0.08 * H0
    assert abs(found.sigma_v - 200) < 3 * found.sigma_v_error
    assert found.error_scale == pytest.approx(1, abs=0.08)
    assert found.bulk_flow.sel(radius=40).values == pytest.approx(field.bulk_flow(40)[0], abs=100)
    assert pytest.approx(float(found.H0), rel=0.05) != solve(table, **FAST, **PLAIN).H0


def test_a_cut_that_a_corrected_table_does_not_record_is_found():
    table = selected_survey(3000, 1, "corrected")[0]
    told = solve(table, relation="corrected", cz_max=7000, **FAST)
    found = solve(table.isel(galaxy=table.cz_cmb < 7000), relation="corrected", **FAST)
    assert abs(found.H0 - told.H0) < 0.2 * told.H0_error
    with pytest.raises(InputError, match="too thin a shell"):
        solve(table, relation="corrected", cz_min=4000, cz_max=7000, **FAST)


def test_a_table_with_no_near_objects_keeps_its_errors():
    found = solve(gaussian_survey(6000, seed=3, mu_err=0.5)[0], cz_min=5000, cz_max=10_000, **FAST)
    assert found.error_scale == pytest.approx(1, abs=0.06)
    assert found.outlier_share < 0.02
    assert abs(found.H0 - H0) < 2 * found.H0_error


def test_a_small_survey_on_another_scale_is_kept_and_reported():
    table = gaussian_survey(300, seed=2, mu_err=0.12)[0]
    other = np.arange(300) < 8
    found = solve(table.assign(mu=table.mu - 0.9 * other, survey=("galaxy", 1 * other)), **FAST)
    assert not found.outlier.any()
    assert found.sample_H0[1] / found.sample_H0[0] == pytest.approx(10**0.18, rel=0.1)
    assert "zero points disagree" in found.verdict
    assert abs(found.H0 - H0) < 2 * found.H0_error


def at_rest(direction, z):
    """Exact moduli of galaxies with no velocity, as the moving Sun sees them."""
    glon, glat = sky_angles(direction)
    luminosity = comoving_distance(C * z, 0.3) * (1 + z) * solar_doppler(glon, glat) * 100 / H0
    return make_catalog(
        glon=glon, glat=glat, cz_cmb=C * z, mu=5 * np.log10(luminosity) + 25, mu_err=0.1
    )


def test_the_suns_motion_makes_no_flow_and_far_objects_measure_no_dispersion():
    found = solve(at_rest(even_directions(60), np.linspace(0.09, 0.1, 60)), sigma_v=250, **FAST)
    assert np.abs(found.ml_flow).max() < 0.5
    assert pytest.approx(H0, abs=0.01) == found.H0
    table = at_rest(even_directions(60), np.linspace(0.09, 0.1, 60))
    table["mu"] += np.random.default_rng(0).normal(0, 0.1, 60)
    printed = summary(solve(table, **FAST))
    assert "σ_v       not measured" in printed
    assert "map, 25 Mpc/h              not measured" in printed


def test_supernovae_out_to_high_redshift_are_fitted():
    rng = np.random.default_rng(3)
    table = at_rest(even_directions(500), np.exp(rng.uniform(np.log(0.03), np.log(2.2), 500)))
    found = solve(table.assign(mu=table.mu + rng.normal(0, 0.1, 500)), cell=25)
    assert abs(found.H0 - H0) < 3 * found.H0_error < 0.03 * H0
    assert found.error_scale == pytest.approx(1, abs=0.1)
    assert found.outlier_share < 0.02


def test_a_strip_of_sky_measures_no_bulk_flow():
    table = gaussian_survey(50, seed=2, mu_err=0.4)[0]
    rng = np.random.default_rng(0)
    strip = table.assign(glon=("galaxy", rng.uniform(0, 0.8, 50)))
    found = solve(strip, realizations=1, folds=0, **FAST)
    assert not {"ml_flow", "mv_flow"} & set(found.variables)
    assert "maximum likelihood         not measured" in summary(found)
    assert found.sky_fraction < 0.6


def test_minimum_variance_radii_are_a_setting(survey, clean):
    found = solve(survey[0], realizations=1, folds=0, mv_radii=[100, 30], **FAST)
    assert list(found.mv_radius) == [30, 100]
    same = (result.mv_flow.sel(mv_radius=100).values for result in (found, clean))
    np.testing.assert_allclose(*same, atol=3)
