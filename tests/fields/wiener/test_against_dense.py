"""The fast filter, with its default mesh, against tests/dense.py."""

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array

from dense import Correlations, DenseFilter, gaussian
from pecvel.catalogs.schema import directions
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Sightlines, Stacked
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.survey import Survey, survey_depth

RATE, RADII = 0.5234, [25, 50, 100, 150]
RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(150, 3))
POINTS *= RNG.uniform(0, 150, (150, 1)) / np.linalg.norm(POINTS, axis=1, keepdims=True)


def flowing(spectrum, catalog):
    """A survey of `catalog`, with a random flow added to its redshift coordinates."""
    prior = Prior(spectrum, RATE, 200, 4, survey_depth(catalog))
    flow = Field(prior, prior.draw(np.random.default_rng(1)))
    speed = flow.radial_velocity(directions(catalog) * catalog["true_distance"].values[:, None])
    moved = catalog.assign(redshift_distance=catalog["redshift_distance"] + speed / 100)
    return Survey(moved, prior, selection=lambda r: np.exp(-r / 45))


def assert_agreement(field, dense, smoothing):
    expected = dense.velocity(POINTS, gaussian(smoothing))
    assert (field.smoothed(smoothing).velocity(POINTS) - expected).std() < 0.02 * expected.std()
    np.testing.assert_allclose(field.bulk_flow(RADII), dense.bulk_flow(RADII), atol=10)


def test_ordinary_filter_with_a_zero_point_and_an_external_flow(spectrum, still_survey):
    survey = flowing(
        spectrum, still_survey(60_000).where(lambda c: c["true_distance"] > 15, drop=True)
    )
    s, d, sigma = (survey.catalog[n].values for n in ("redshift_distance", "distance", "sigma_ln"))
    reading = survey.direction * survey.response[:, None]
    shifts = 0.1**2 * np.outer(s, s) + 200**2 * reading @ reading.T
    noise = np.diag((s * sigma) ** 2 + (250 * survey.response) ** 2) + shifts
    nodes = survey.direction * s[:, None], reading, 0 * s
    dense = DenseFilter(
        spectrum, RATE, nodes, eye_array(len(s)), s * np.log(s / d), lambda _: noise
    )

    model = data_model("redshift", survey, RNG)
    terms = {"scale": Nuisance(model.leverage[:, None], 0.1), "flow": Nuisance(reading, 200)}
    solution = Posterior(survey.prior, model.data.marginalising(**terms)).mean

    assert_agreement(solution.field, dense, 0)
    assert solution.nuisances["scale"] == pytest.approx(0.1**2 * s @ dense.weights, abs=2e-4)
    np.testing.assert_allclose(solution.nuisances["flow"], 200**2 * dense.weights @ reading, atol=3)


@pytest.mark.parametrize(("estimator", "bias"), [("modified", 0), ("first-order-coupled", 1)])
def test_line_of_sight_filters_are_equations_59_to_61(spectrum, still_survey, estimator, bias):
    catalog = still_survey(3200, scale=45.0)
    survey = flowing(spectrum, catalog)
    d, sigma, count = catalog["distance"].values[:, None], float(catalog["sigma_ln"][0]), 31
    r = d * np.exp(sigma * np.linspace(-4.5, 4.5, count))
    weight = r**3 * np.exp(-r / 45 - 0.5 * (np.log(r / d) / sigma) ** 2)
    weight /= weight.sum(axis=1, keepdims=True)
    mean = np.sum(weight * r, axis=1)
    offset, unit = r - mean[:, None], np.repeat(survey.direction, count, axis=0)
    response = np.repeat(survey.response, count)[:, None]
    nodes = unit * r.reshape(-1, 1), unit * response, bias * offset.ravel()
    rows = csr_array((weight.ravel(), np.arange(r.size), count * np.arange(len(r) + 1)))
    motion = Correlations(spectrum, RATE).along(0) + 250**2
    total = np.sum(weight * offset**2, axis=1) + survey.response**2 * motion
    values = survey.catalog["redshift_distance"].values - mean
    dense = DenseFilter(spectrum, RATE, nodes, rows, values, lambda c: np.diag(total - np.diag(c)))

    field = Posterior(survey.prior, data_model(estimator, survey, RNG).data).mean.field

    assert_agreement(field, dense, 5)


def test_galaxy_counts_and_velocities_filter_together(spectrum):
    """Counts in 60 cells, each the mean density over five points, and 40 velocities."""
    prior, rng = Prior(spectrum, RATE, 200, 4), np.random.default_rng(2)
    x = np.repeat(rng.uniform(-60, 60, (60, 3)), 5, axis=0) + rng.normal(0, 15, (300, 3))
    x = np.vstack([x, rng.uniform(-60, 60, (40, 3))])
    r, is_count = np.linalg.norm(x, axis=1), np.arange(340) < 300
    unit, cells = x / r[:, None], np.kron(np.eye(60), np.full(5, 0.2))
    operator = Stacked(
        Mixed(cells, Sightlines(prior, unit[:300], r[:300], density=1)),
        Sightlines(prior, unit[300:], r[300:], velocity=1),
    )
    variance = np.append(np.full(60, 3.0), np.full(40, 300.0**2))
    values = operator.read(Field(prior, prior.draw(rng)).meshes) + rng.normal(0, variance**0.5)
    rows = np.block([[cells, np.zeros((60, 40))], [np.zeros((40, 300)), np.eye(40)]])
    nodes = x, unit * ~is_count[:, None], 1.0 * is_count
    total = np.append(np.full(60, 3.0), np.full(40, 300.0**2))
    resolved = [
        operator.read(Field(prior, prior.correlate(s)).meshes) @ e
        for e, s in unit_sources(prior, operator)
    ]
    dense = DenseFilter(
        spectrum, RATE, nodes, rows, values, lambda c: np.diag(total + resolved - np.diag(c))
    )

    assert_agreement(
        Posterior(prior, Data(operator, values, Noise(variance)), 0.01).mean.field, dense, 8
    )


def unit_sources(prior, operator):
    for weights in np.eye(len(operator)):
        sources = prior.zeros()
        operator.spread(weights, sources)
        yield weights, sources
