"""A redshift survey's cells as data, and the map that joins them with distances."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

from pecvel.catalogs.schema import directions
from pecvel.core.measured import Measured
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.cell_data import CellData, Softening, cell_data
from pecvel.fields.gravity.clustering import Clustering
from pecvel.fields.gravity.counts import count_survey
from pecvel.fields.redshift_posterior import RedshiftPosterior, dispersion
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.reconstruct.joint import SurveyTerm
from pecvel.reconstruct.mapping import make_joint_map, make_map
from pecvel.reconstruct.settings import MapSettings

QUICK = MapSettings(
    radius=150, cell=8, smoothing=0, axes="galactic", realizations=0, zero_point_drift=0
)
UNBIASED = Clustering(1.0, 0.0, np.ones_like)


def test_the_joint_posterior_is_the_dense_one_with_a_free_amplitude(grid, linear_power):
    rng, prior = np.random.default_rng(0), Prior.of(LinearTheory.of(linear_power), 200, 50)
    whole = CellData.of(grid)
    survey = SurveyTerm(whole.thinned(len(whole.bias) // 40), Measured(1, 0), 0.3)
    toward = whole.direction[rng.choice(len(whole.bias), 30)]
    rows = Sightlines(prior, toward, rng.uniform(10, 100, 30), velocity=1)
    distances = Data(rows, rng.normal(0, 300, 30), Noise(np.full(30, 150.0**2)))
    flow, cells = survey.cells.mean(prior, 1e-3), survey.cells.data(prior)
    posterior = Posterior(prior, both := survey.after(distances, flow), 1e-3)

    unit = np.eye(len(both.values))
    signal = np.array([both.operator.read(posterior.field_of(row).meshes) for row in unit])
    trend, width = cells.nuisances["trend"]
    template = np.r_[rows.read(flow.meshes), 0 * cells.values]
    noise = block_diag(150**2 * np.eye(30), np.diag(cells.variance) + width**2 * trend @ trend.T)
    inverse = np.linalg.inv(signal + noise + 0.3**2 * np.outer(template, template))
    excess = 0.3**2 * template @ inverse @ both.values
    expected = (signal @ inverse @ both.values + excess * template)[:30]
    np.testing.assert_allclose(rows.read(posterior.mean.field.meshes), expected, atol=1)
    found = survey.variables(grid, posterior)
    assert found["amplitude"] == pytest.approx(1 + excess, abs=2e-3)
    error = 0.3 * np.sqrt(1 - 0.3**2 * template @ inverse @ template)
    assert found["amplitude_error"] == pytest.approx(error, rel=0.01)
    drawn = [rows.read(posterior.realization(rng).field.meshes) for _ in range(100)]
    total = (signal + 0.3**2 * np.outer(template, template))[:30]
    variance = np.diag(total[:, :30] - total @ inverse @ total.T)
    assert np.mean(np.var(drawn, axis=0) / variance) == pytest.approx(1, abs=0.15)


def test_a_rich_group_is_spread_out_and_keeps_its_mass(surveys):
    counts = count_survey(surveys[1].assign(group=0 * surveys[1].id), 0.3111, 140, 6)
    position, home = counts.position.copy(), np.array([[0, 40.0, 40]])
    position[:200], lone = home, np.arange(len(position))
    cell = counts.cells.locate(np.array([90.0]), np.array([45.0]), np.linalg.norm(home, axis=1))
    counts = replace(counts, position=position, cell=np.where(lone < 200, cell, counts.cell))
    apart, together = (
        cell_data(replace(counts, group=group), UNBIASED, 1.5, Softening()).contrast
        for group in (lone, np.maximum(lone - 199, 0))
    )
    volume = counts.view.volume[counts.observed]
    assert together @ volume == pytest.approx(apart @ volume)
    centres = (counts.view.direction * counts.cells.distance[:, None])[counts.observed]
    each = (counts.view.volume / np.maximum(counts.view.expected, 1e-9))[cell[0]]
    wider = (together - apart) * volume @ np.sum((centres - home) ** 2, axis=1) / (200 * each)
    radius = np.cbrt(3 / (4 * np.pi) * 199 * each)
    assert wider == pytest.approx(3 * (Softening().spread * radius) ** 2, rel=0.15)


def test_the_joint_map_beats_both_of_its_halves(surveys, grid, linear_power):
    distances = surveys[0]
    near = distances.isel(galaxy=distances.true_distance.values < 100)
    points = directions(near) * near.true_distance.values[:, None]
    where = {axis: ("galaxy", points[:, i]) for i, axis in enumerate("xyz")}

    def error(made):
        radial = np.sum(made.velocity.interp(where).values.T * directions(near), axis=1)
        # The mock's own random motion of 150 km/s cannot be predicted.
        return np.sqrt(np.mean((radial - near.true_velocity.values) ** 2) - 150**2)

    joint = make_joint_map(QUICK, grid, linear_power, distances, seed=1)
    survey = make_joint_map(QUICK, grid, linear_power, seed=1)
    assert error(joint) < error(survey) < error(make_map(QUICK, distances, linear_power, seed=1))
    assert abs(joint.amplitude - 1) < 3 * joint.amplitude_error < 3 * survey.amplitude_error
    assert abs(joint.H0 - 100 * distances.h) < 3 * joint.H0_error
    assert joint.verdict.startswith("The model describes")
    with pytest.raises(InputError, match="does not hold a redshift survey's cells"):
        make_joint_map(QUICK, grid.drop_dims("cell"), linear_power, seed=1)


def test_the_joint_map_reads_no_truth_of_a_mock(surveys, grid, linear_power):
    mock = surveys[0].isel(galaxy=slice(None, None, 25))
    truth = [name for name in mock if name.startswith("true_")]
    assert {"true_distance", "true_velocity"} <= set(truth)
    coarse = QUICK.model_copy(update={"cell": 30, "folds": 0, "mv_radii": []})
    told, blind = (
        make_joint_map(coarse, grid, linear_power, table, seed=1)
        for table in (mock, mock.drop_vars(truth))
    )
    assert told.estimator == "given-gravity"
    np.testing.assert_array_equal(told.velocity, blind.velocity)
    assert told.H0 == blind.H0


def test_motions_that_grow_with_density_spill_galaxies_as_a_monte_carlo_does():
    def density(r):
        return 1 + 8 * np.exp(-((r - 50) ** 2) / 8)

    def shift(r):
        return -(r - 50) * np.exp(-((r - 50) ** 2) / 50)

    rng = np.random.default_rng(1)
    r = rng.uniform(30, 70, 3_000_000)
    r = r[rng.uniform(0, 9, len(r)) < density(r)]
    s, at = r + shift(r) + rng.normal(0, dispersion(density(r)) / 100), np.array([44.0, 48, 53, 57])
    nodes = RedshiftPosterior(np.eye(3)[[0, 0, 0, 0]], at)
    weights = nodes.weights(density(nodes.r), shift(nodes.r), dispersion(density(nodes.r)) / 100)
    drawn = [r[abs(s - centre) < 0.15].mean() for centre in at]
    np.testing.assert_allclose(np.sum(weights * nodes.r, axis=1), drawn, atol=0.15)
