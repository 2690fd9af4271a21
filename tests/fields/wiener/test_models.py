import numpy as np
import pytest

from pecvel.cosmology.frames import even_directions
from pecvel.errors import InputError
from pecvel.fields.radial import fit_selection
from pecvel.fields.wiener.estimators import ESTIMATORS
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Nuisance
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import Weights
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.survey import Survey, survey_depth
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.mocks.particles import shallower_half

RNG = np.random.default_rng(0)
OBSERVABLE = [
    name
    for name, estimator in ESTIMATORS.items()
    if not (estimator.needs_truth or estimator.needs_gravity)
]


@pytest.fixture(scope="module")
def survey_of(spectrum):
    return lambda c, **told: Survey(c, Prior(spectrum, 0.52, 160, 10, survey_depth(c)), **told)


@pytest.fixture(scope="module")
def small(still_survey):
    return still_survey(100_000)


@pytest.mark.parametrize("name", OBSERVABLE)
def test_no_estimator_reads_the_truth(survey_of, small, name):
    blind = small.drop_vars([key for key in small if key.startswith("true_")])
    a, b = (data_model(name, survey_of(c), np.random.default_rng(1)).data for c in (small, blind))
    np.testing.assert_array_equal(a.values, b.values)


@pytest.mark.parametrize(
    "name", ["hybrid", "redshift", "mean-distance", "sampled-distance", "modified", "true"]
)
def test_noise_is_the_scatter_of_the_data(survey_of, small, name):
    data = data_model(name, survey_of(small), RNG).data
    assert np.mean(data.values**2 / data.variance) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("indicator", ["inverse", "forward"])
@pytest.mark.parametrize("name", ["hybrid", "mean-distance", "modified", "coupled"])
def test_a_redshift_cut_with_no_velocities_gives_no_flow(survey_of, still_survey, name, indicator):
    """Ignoring the cut in P(r|d) would give an infall of over 1,000 km/s at the edge."""
    catalog = still_survey(1_500_000, 1, indicator, cz_max=9000.0, scale=150.0, sigma_v=0.0)
    survey = survey_of(catalog)
    field = Posterior(survey.prior, data_model(name, survey, RNG).data).mean.field
    shells = [field.radial_velocity(r * even_directions(200)).mean() for r in (30, 50, 70, 85)]
    np.testing.assert_allclose(shells, 0, atol=60)


@pytest.mark.parametrize("name", ["mean-distance", "modified", "coupled"])
def test_a_shallower_half_of_the_sky_is_not_taken_for_a_flow(survey_of, still_survey, name):
    even = still_survey(600_000)
    uneven = shallower_half(even, 10.5)

    def flow(survey):
        return Posterior(survey.prior, data_model(name, survey, RNG).data).mean.field.bulk_flow(60)

    assert len(survey_of(even).parts()) == 1
    one_selection = flow(survey_of(uneven, selection=lambda r: np.exp(-r / 45)))
    assert np.linalg.norm(flow(survey_of(uneven))) < np.linalg.norm(one_selection) / 2


def test_the_selection_is_recovered_from_distances_alone():
    rng, d = np.random.default_rng(2), np.array([30.0, 60, 120, 240])
    # r² exp(−r/45) is a gamma distribution.
    measured = rng.gamma(3, 45, 100_000) * rng.lognormal(0, 0.18, 100_000)
    fitted = fit_selection(measured, np.full(measured.shape, 0.18), UNIFORM)
    exact = true_given_observed(d, 0.18, DistancePrior(selection=lambda r: np.exp(-r / 45)))
    np.testing.assert_allclose(
        true_given_observed(d, 0.18, fitted).mean(), exact.mean(), rtol=0.005
    )


def test_a_density_field_enters_as_on_one_line_of_sight():
    def clump(r):
        return 1 + 3 * np.exp(-((r - 80) ** 2) / 200)

    d, sigma = np.array([60.0, 80, 100]), np.full(3, 0.15)
    weights = Weights(np.eye(3), d, sigma, UNIFORM, 5.0, lambda x: clump(np.linalg.norm(x, axis=1)))
    exact = true_given_observed(d, sigma, DistancePrior(clump))
    np.testing.assert_allclose(weights.mean, exact.mean(), atol=0.05)
    np.testing.assert_allclose(weights.variance, exact.variance(), rtol=0.02)


@pytest.mark.parametrize("name", ["hybrid", "coupled"])
def test_a_wrong_distance_scale_is_found_as_the_zero_point(survey_of, small, name):
    def zero_point(factor):
        longer = small.assign(
            {key: small[key] * factor for key in ("distance", "corrected_distance")}
        )
        survey = survey_of(longer)
        model = data_model(name, survey, RNG)
        term = Nuisance(model.zero_points(np.ones((len(model.leverage), 1))), 1.0)
        return Posterior(survey.prior, model.data.marginalising(x=term)).mean.nuisances["x"][0]

    assert zero_point(1.03) - zero_point(1.0) == pytest.approx(np.log(1.03), abs=0.002)


def test_estimators_that_cannot_get_what_they_need_are_refused(survey_of, small):
    cases = {
        "too few": ("coupled", small.isel(galaxy=slice(50))),
        "already corrected": ("modified", small.assign_attrs(relation="corrected")),
        "unknown estimator": ("best", small),
    }
    for cause, (name, catalog) in cases.items():
        with pytest.raises(InputError, match=cause):
            data_model(name, survey_of(catalog), RNG)
