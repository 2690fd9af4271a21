"""The statistics that compare mock galaxies with a real survey, and the fit to them."""

import numpy as np
import pytest
import xarray as xr
import yaml
from scipy import stats

from pecvel import plot
from pecvel.catalogs.schema import make_catalog
from pecvel.errors import InputError
from pecvel.mocks.galaxies.comparison import STATISTICS, compare_galaxies, whole_sky, yardstick_for
from pecvel.mocks.galaxies.fit import fit_galaxies, gauss_newton
from pecvel.mocks.galaxies.page import page
from pecvel.mocks.galaxies.population import Population
from pecvel.mocks.galaxies.settings import PRIORS, CheckSettings, GalaxySettings
from pecvel.mocks.galaxies.statistics import SEPARATIONS, Volume
from random_halos import halo_box, masses
from sky import POWER

CHECK = CheckSettings(observers=4)
# One rich cluster more or less would move the counts of so small a survey by several per cent.
MASSES = masses(110, 2e12).clip(max=5e13)
HALOS = halo_box(MASSES, 110, field=20_000)
RULE = yardstick_for([HALOS], CHECK)
TRUE = GalaxySettings(
    **{name: centre for name, (centre, _) in PRIORS.items()}
    | {"phi_star": 0.016, "velocity_bias": 0.7}
)


@pytest.fixture(scope="module")
def survey():
    other = halo_box(MASSES, 110, field=20_000, seed=1)
    return whole_sky(Population(other, TRUE, 5), np.zeros(3), RULE)


@pytest.mark.parametrize("latitude", [0, 30])
def test_correlation_of_gaussian_clumps_is_their_closed_form(latitude):
    rng, density, width = np.random.default_rng(1), 1.5e-3, 2.0

    def clumps():
        centres = rng.uniform(-90, 90, (round(density * 180**3), 3))
        points = np.repeat(centres, rng.poisson(2, len(centres)), axis=0)
        return points + rng.normal(0, width, points.shape)

    siblings = np.diff(stats.maxwell.cdf(SEPARATIONS, scale=np.sqrt(2) * width))
    expected = siblings / (density * 4 * np.pi / 3 * np.diff(SEPARATIONS**3))
    volume = Volume(80, latitude)
    found = np.array([volume.correlation(clumps()) for _ in range(20)])
    assert np.all(abs(found.mean(axis=0) - expected) < 3.5 * stats.sem(found))
    assert stats.sem(found).max() < 0.05


def test_a_survey_is_cut_before_it_is_measured_and_its_groups_are_not_read(survey):
    cz, mag, glat = (survey[name].values for name in ("cz_cmb", "mag", "glat"))
    inside = (abs(glat) > 10) & (mag < 11.75) & (cz > RULE.shells[0]) & (cz < RULE.shells[-1])
    whole = RULE.measure(survey.assign(group=("galaxy", np.ones(len(cz), int))))
    for name, values in RULE.measure(survey.isel(galaxy=inside)).items():
        np.testing.assert_array_equal(whole[name], values)
    assert whole["counts"].sum() == inside.sum() < 0.9 * len(cz)
    assert whole["counts"] @ whole["bright_share"] == pytest.approx(np.sum(inside & (mag < 10.75)))
    assert whole["membership"].sum() == pytest.approx(1)


def test_a_planted_cluster_is_counted_with_its_dispersion(survey):
    # The cluster has the north to itself.
    south = survey[["glon", "glat", "cz_cmb", "mag"]].isel(galaxy=survey["glat"] < 30)
    cz = 3000 + np.linspace(-150, 150, 500)
    cluster = make_catalog(glon=np.linspace(0, 1, 500), glat=70, cz_cmb=cz, mag=11.7)
    sparse = south.isel(galaxy=slice(None, None, 3))
    sparse["glon"] = "galaxy", np.random.default_rng(1).permutation(sparse["glon"].values)
    found = RULE.measure(xr.concat([sparse, cluster.drop_vars("id")], "galaxy"))
    assert found["membership"][-1] * found["counts"].sum() == pytest.approx(500)
    assert found["dispersion"][-1] == pytest.approx(np.std(cz, ddof=1))


def test_what_is_no_deep_all_sky_survey_is_refused(survey):
    with pytest.raises(InputError, match="all-sky survey with K magnitudes"):
        RULE.measure(survey.assign(mag=survey["mag"] + 4))
    with pytest.raises(InputError, match="enlarge the box"):
        yardstick_for([HALOS.assign_attrs(box=80)], CHECK)


@pytest.mark.parametrize("truth", [(0.5, -0.8), (0.5, 3.0)])
def test_gauss_newton_finds_a_curved_model_within_its_bounds(truth):
    x, noise = np.linspace(-1, 1, 200), np.random.default_rng(1).normal(0, 0.01, (12, 200))

    def model(parameters):
        mocks = np.exp(0.3 * parameters[0] + 0.3 * parameters[1] * x) + noise - noise.mean(axis=0)
        mocks[0, 0] = np.nan
        return mocks

    data = np.exp(0.3 * truth[0] + 0.3 * truth[1] * x)
    data[1] = np.nan
    best, covariance, _, bins = gauss_newton(model, data, np.full(2, -2), np.full(2, 2))
    assert bins == 198
    assert best[1] == pytest.approx(min(truth[1], 2), abs=0.01)
    if truth[1] < 2:
        assert best[0] == pytest.approx(truth[0], abs=0.01)
        assert np.sqrt(covariance[0, 0]) == pytest.approx(0.041 / 0.3 / np.sqrt(198), rel=0.1)


def test_the_fit_finds_a_survey_made_with_other_parameters(survey, monkeypatch):
    free = {name: PRIORS[name] for name in ("phi_star", "velocity_bias")}
    monkeypatch.setattr("pecvel.mocks.galaxies.fit.PRIORS", free)
    result = fit_galaxies(CHECK, survey, HALOS, seeds=[1], fixed=TRUE.model_dump())
    fitted = GalaxySettings.parse(yaml.safe_load(page(result).split("```")[1][4:])["galaxies"])
    for name in free:
        error, start = float(result["error"].sel(parameter=name)), PRIORS[name][0]
        miss = abs(getattr(fitted, name) - getattr(TRUE, name))
        assert miss < min(3 * error, abs(start - getattr(TRUE, name)) / 2)


def test_the_comparison_pools_boxes_and_allows_for_missing_waves(survey):
    arguments = {"seeds": [1, 2], "galaxies": TRUE.model_dump()}
    result = compare_galaxies(CHECK, survey, POWER, HALOS, HALOS, **arguments)
    counts = result["counts_mock"]
    assert len(np.unique(counts, axis=0)) == 8
    assert float(counts.sum()) / 8 == pytest.approx(float(result["counts"].sum()), rel=0.1)
    added = result["counts_scatter"] ** 2 - counts.var("observer", ddof=1)
    np.testing.assert_allclose(np.sqrt(added) / counts.mean("observer"), result["missing_waves"])
    assert len(plot.figure(result).axes) == 2 * len(STATISTICS)
