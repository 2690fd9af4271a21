"""The toy model's fields, and the Monte Carlo catalogues."""

import numpy as np
import pytest
from scipy.integrate import quad

from pecvel.catalogs.observables import ForwardSurvey, InverseSurvey, mock_catalog
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.errors import InputError
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior, RedshiftCut

TOY = ToyModel()


@pytest.mark.parametrize("scale", [1, 10])
def test_peak_infall(scale):
    r = np.linspace(0, 200, 200_001)
    velocity = ToyModel(scale=scale).velocity(r)
    assert (velocity.max(), velocity.min()) == pytest.approx(
        (22.907 * scale, -22.907 * scale), rel=1e-4
    )
    assert r[velocity.argmax()] == pytest.approx(80 - 1.130 * scale, abs=1e-3 * scale)


@pytest.mark.parametrize("angle", [0, 7, 90, 180])
@pytest.mark.parametrize("r", [20, 77, 130])
def test_any_line_of_sight_against_three_dimensional_geometry(angle, r):
    def contrast(u):
        return 2 / (1 + (u / 10) ** (2 + u / 10))

    direction = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    offset = r * direction - [80, 0]
    radius = np.linalg.norm(offset)
    speed = -100 * 0.5 * quad(lambda u: contrast(u) * u**2, 0, radius)[0] / radius**2
    model = ToyModel(angle=angle, amplitude=2, growth_rate=0.5)
    assert model.density(r) == pytest.approx(1 + contrast(radius))
    assert model.velocity(r) == pytest.approx(speed * offset @ direction / radius, rel=1e-5)


def test_fraction_that_passes_the_magnitude_limit():
    r = np.linspace(0.01, 200, 4000)
    parent = DistancePrior(TOY.density)
    assert TOY.prior(r).sum() / parent(r).sum() == pytest.approx(0.0314, abs=1e-4)


def test_toy_catalogue():
    catalog = toy_catalog(TOY, np.random.default_rng(15))
    r = catalog.true_distance.values
    assert catalog.identical(toy_catalog(TOY, np.random.default_rng(15)))
    assert r.size == 20_000
    assert r.max() <= 200 < catalog.corrected_distance.max()
    assert catalog.mag.max() < 12
    assert (r.mean(), r.std()) == pytest.approx((85.08, 37.21), abs=0.8)
    assert catalog.true_velocity.values == pytest.approx(TOY.velocity(r), abs=1e-9)
    assert catalog.redshift_distance.values == pytest.approx(r + TOY.velocity(r) / 100)


@pytest.mark.parametrize(
    ("survey", "selection"), [(ForwardSurvey(), None), (InverseSurvey(), TOY.prior.selection)]
)
def test_tully_fisher_catalogues_follow_the_theory(survey, selection):
    parent = DistancePrior(TOY.density, r_max=200)
    catalog = mock_catalog(survey, parent, 40_000, np.random.default_rng(16), sigma_v=300)
    r = catalog.true_distance.values
    assert catalog.true_velocity.std().item() == pytest.approx(300, rel=0.02)
    assert np.mean(catalog.corrected_distance.values / r) == pytest.approx(1, abs=0.0025)
    prior = DistancePrior(TOY.density, selection, r_max=200)
    posterior = true_given_observed(catalog.distance, catalog.sigma_ln, prior)
    pull = (r - posterior.mean()) / np.sqrt(posterior.variance())
    assert (pull.mean(), pull.std()) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"scale": 0}, "scale must be positive"), ({"amplitude": -2}, "density negative")],
)
def test_bad_model(options, message):
    with pytest.raises(InputError, match=message):
        ToyModel(**options)


@pytest.mark.parametrize(
    ("limit", "parent", "count", "message"),
    [
        (12, DistancePrior(), 10, "finite r_max"),
        (12, DistancePrior(lambda r: 0, r_max=9), 10, "no support"),
        (12, DistancePrior(redshift_cut=RedshiftCut(250), r_max=9), 10, "cut the catalogue"),
        (12, DistancePrior(r_max=9), 0, "count must be an integer"),
        (-5, DistancePrior(r_max=200), 10, "pass the magnitude limit"),
    ],
)
def test_bad_catalogue(limit, parent, count, message):
    with pytest.raises(InputError, match=message):
        mock_catalog(InverseSurvey(mag_limit=limit), parent, count, np.random.default_rng(0))
