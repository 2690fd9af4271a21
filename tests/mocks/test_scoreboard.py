"""Mock surveys of a small simulation, and their scores."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm

from pecvel import plot
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.schema import directions
from pecvel.cosmology.distances import comoving_distance
from pecvel.errors import InputError
from pecvel.mocks.scoring import board as summary
from pecvel.mocks.scoring.page import page
from pecvel.mocks.scoring.target import Target
from pecvel.stages import initial_conditions, mock, scoreboard, scoreboard_view, scores, simulation
from pecvel.stages import truth as truth_stage

BOX = 400.0
REFERENCE = {"scatter": 0.391, "selection_scale": 45, "depth": 200, "cz_max": None}


@pytest.fixture(scope="module")
def snapshot(linear_power):
    lattice = initial_conditions.Settings(particles=128, box=BOX)
    start = initial_conditions.run(lattice, linear_power, seed=1)
    return simulation.run(simulation.Settings(steps=5), start).load()


@pytest.fixture(scope="module")
def truth(snapshot):
    return truth_stage.run(truth_stage.Settings(), snapshot)


@pytest.fixture(scope="module")
def observe(snapshot, truth):
    def run(observer=0, table=snapshot, **settings):
        return mock.run(mock.Settings(**settings), table, truth, seed=1, h=0.7, observer=observer)

    return run


@pytest.mark.parametrize("indicator", ["inverse", "forward", "plane"])
def test_a_mock_has_the_size_cuts_and_scatter_asked_for(observe, indicator):
    catalog = observe(indicator=indicator, cz_min=500, latitude_min=10, declination_max=30)
    assert catalog.sizes["galaxy"] == pytest.approx(10_000, rel=0.25)
    assert 500 < catalog["cz_cmb"].min() < catalog["cz_cmb"].max() < 16_000
    assert np.abs(catalog["glat"]).min() >= 10
    assert catalog["mag"].max() < 11.75
    ratio = catalog["corrected_distance"] / catalog["true_distance"]
    assert float(ratio.mean()) == pytest.approx(1, abs=3 * float(ratio.std()) / ratio.size**0.5)
    pull = 5 * np.log10(catalog["distance"] / catalog["true_distance"]).values / 0.43
    if indicator == "forward":
        # The error is in the magnitude, so the limit cuts it off. This makes it normal again.
        highest = pull + (11.75 - catalog["mag"].values) / 0.43
        pull = norm.ppf(norm.cdf(pull) / norm.cdf(highest))
    assert pull.std() == pytest.approx(1, abs=3 / np.sqrt(2 * pull.size))


def test_galaxies_are_particles_seen_with_exact_redshifts_and_distances(observe, snapshot):
    catalog = observe(position=(390, 5, 200), scatter=0.02, sigma_v=0)
    hosts = snapshot.sortby("id").isel(particle=catalog["id"].values)
    offset = directions(catalog) * catalog["true_distance"].values[:, None]
    np.testing.assert_allclose((offset - hosts["position"] + [390, 5, 200] + 1) % BOX, 1, atol=1e-3)
    beta = np.sum(hosts["velocity"].values * directions(catalog), axis=1) / 299_792.458
    cosmological = (1 + catalog["cz_cmb"].values / 299_792.458) / (1 + beta)
    r = comoving_distance(299_792.458 * (cosmological - 1), 0.3111)
    np.testing.assert_allclose(r, catalog["true_distance"], atol=1e-3)
    residual = catalog["mu"] - 5 * np.log10(r * cosmological * (1 + beta) ** 2 / 0.7) - 25
    assert abs(residual.mean()) < 1e-3


def test_a_mock_does_not_depend_on_the_order_of_the_snapshots_rows(observe, snapshot):
    reverse = snapshot.isel(particle=slice(None, None, -1))
    xr.testing.assert_equal(observe(galaxies=500), observe(table=reverse, galaxies=500))


def test_the_measured_bias_is_that_of_the_weights(observe):
    assert float(observe(galaxies=500)["true_bias"]) == pytest.approx(1, abs=1e-5)
    # For weak clustering (1 + δ_s)^α adds α times the smoothing window, here about 0.9.
    assert 1.35 < float(observe(galaxies=500, bias_exponent=0.5)["true_bias"]) < 1.7


def test_a_mock_survives_csv(observe, tmp_path):
    catalog = observe(galaxies=500)
    write_csv(catalog, tmp_path / "mock.csv")
    table = read_catalog(tmp_path / "mock.csv")
    for name in ("glon", "glat", "cz_cmb", "mu", "mu_err", "mag", "log_width"):
        np.testing.assert_allclose(table[name], catalog[name])


@pytest.mark.parametrize(
    ("settings", "cause"), [({"galaxies": 10**6}, "particles for only"), ({"depth": 250}, "twice")]
)
def test_a_survey_too_large_for_the_simulation_is_refused(observe, settings, cause):
    with pytest.raises(InputError, match=cause):
        observe(**settings)


def test_the_target_reads_a_plane_wave_with_the_right_smoothing_and_bulk_flow(truth):
    k, observer = 2 * np.pi / 100, np.array([395.0, 10.3, 77.0])
    wave = xr.zeros_like(truth["velocity"])
    wave[0] = (
        300 * np.cos(k * truth["x"]) * np.sinc(k * BOX / truth.sizes["x"] / 2 / np.pi) ** 2
    ).values[:, None, None]
    target = Target(truth.assign(velocity=wave), observer, 80, [8.0])
    x, r = target.points[:, 0], np.linalg.norm(target.points, axis=1)
    radial = 300 * np.cos(k * (x + 395)) * x / r
    np.testing.assert_allclose(target.truth[0], radial * np.exp(-32 * k**2), atol=2.5)
    flow = [
        300 * np.cos(k * 395) * 3 * (np.sin(25 * k) - 25 * k * np.cos(25 * k)) / (25 * k) ** 3,
        0,
        0,
    ]
    np.testing.assert_allclose(target.true_bulk_flow([25])[0], flow, atol=3)
    np.testing.assert_allclose(target.radial_bulk_flow(radial, [25])[0], flow, atol=3)


def test_the_jackknife_of_a_mean_is_its_standard_error():
    errors = np.random.default_rng(0).normal(size=8)
    found = summary.measured(
        "m", summary.SCORES["mean_error"], xr.Dataset({"error": ("observer", errors)})
    )
    assert float(found["m_uncertainty"]) == pytest.approx(errors.std(ddof=1) / 8**0.5)


@pytest.fixture(scope="module")
def board(observe, truth, linear_power):
    settings = scores.Settings(radius=80, cell=7, smoothings=(8,))
    options = {"seed": 1, "survey": "reference", "misinform": True}
    catalogs = [observe(index, galaxies=20_000, **REFERENCE) for index in (0, 3, 5)]
    each = [scores.run(settings, catalog, truth, linear_power, **options) for catalog in catalogs]
    # A survey without the wrong assumptions, whose estimators have shorter names, comes first.
    plain = [one.isel(estimator=slice(18)).assign_attrs(survey="plain") for one in each]
    plain = [one.assign_coords(estimator=one["estimator"].astype("U32")) for one in plain]
    return scoreboard.run(scoreboard.Settings(), *plain, *each)


def test_filters_rank_as_in_an_independent_study(board):
    rms, slope = (board[key].sel(survey="reference").to_series() for key in ("rms_error", "slope"))
    assert rms["distance"] > 3 * rms["redshift"]
    assert slope["distance"] < 0.3
    assert slope["modified"] < 0.85 < slope["modified-true-density"]
    assert rms["coupled"] < 0.8 * rms["redshift"]
    assert slope["coupled"] == pytest.approx(1, abs=0.1)


def test_the_coupled_filter_has_no_outflow_and_shrugs_off_a_wrong_selection(board):
    mean = board["mean_error"].sel(survey="reference").to_series()
    wrong = board["misinformed_mean_error"].squeeze().to_series()
    assert abs(mean["coupled"] - mean["true"]) < 15 < mean["first-order-coupled"] - mean["coupled"]
    assert abs(wrong["coupled, selection 25% too deep"] - mean["coupled"]) < 5
    assert abs(wrong["first-order-coupled, selection 25% too deep"] - mean["coupled"]) > 30


def test_the_page_and_figures_are_made_from_the_board(board, tmp_path):
    assert r"| `true`\* |" in page(board)
    assert "| `hybrid` |" in page(board)
    for name in ("scoreboard", "scoreboard_profiles"):
        view = scoreboard_view.run(scoreboard_view.Settings(), board, name=name, survey="reference")
        plot.save(view, name, tmp_path / "figure.pdf")
        assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
