from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.stats import multivariate_normal

from dense import Correlations, gaussian
from pecvel.cosmology.frames import supergalactic_rotation
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.wiener import directions
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.evidence import signal_evidence
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior

RATE = 0.5234


@pytest.fixture(scope="module")
def prior(spectrum):
    return Prior(spectrum, RATE, radius=72, cell=12, depth=150)


@pytest.fixture(scope="module")
def field(prior):
    return Field(prior, prior.draw(np.random.default_rng(0)))


def sightlines(prior, rng, count):
    x = rng.normal(0, 30, (count, 3))
    r = np.linalg.norm(x, axis=1)
    return Sightlines(prior, x / r[:, None], r, velocity=1), r


@pytest.mark.parametrize(("radius", "cell"), [(60, 4), (200, 4), (100, 10)])
def test_correlations_are_those_of_infinite_space_however_small_the_box(spectrum, radius, cell):
    prior, x = Prior(spectrum, RATE, radius, cell, depth=400), np.array([[1.0, 0, 0]])
    sources = prior.zeros()
    Sightlines(prior, x, [0.9 * radius], velocity=1).spread(np.ones(1), sources)
    gaps = np.array([10, 30, 100, 1.8 * radius, 400])
    points = (0.9 * radius - gaps)[:, None] * x
    found = Field(prior, prior.correlate(sources)).smoothed(2 * cell).velocity(points)[:, 0]
    exact = Correlations(spectrum, RATE, gaussian(2 * cell))
    np.testing.assert_allclose(found, exact.along(gaps), atol=0.01 * exact.along(0))


def test_random_fields_have_the_bulk_flows_of_linear_theory(prior, spectrum):
    rng = np.random.default_rng(1)
    flows = np.array([Field(prior, prior.draw(rng)).bulk_flow([30, 70]) for _ in range(150)])
    expected = LinearTheory(spectrum, RATE, 0.31).bulk_flow_rms([30, 70])
    np.testing.assert_allclose(np.sqrt(np.mean(flows**2, axis=(0, 2))), expected, rtol=0.1)


def test_grid_points_bulk_flow_and_density_describe_one_field(field):
    x = np.arange(-41.5, 42)
    velocity, density = field.on_grid(x)
    points = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1)
    some = np.s_[::13, ::17, ::19]
    np.testing.assert_allclose(
        field.velocity(points[some]).T, velocity[:, *some].reshape(3, -1), atol=0.05
    )
    np.testing.assert_allclose(field.density(points[some]), density[some].ravel(), atol=1e-3)
    inside = np.linalg.norm(points, axis=-1) < 40
    np.testing.assert_allclose(field.bulk_flow(40)[0], velocity[:, inside].mean(axis=1), atol=1)
    divergence = sum(np.gradient(velocity[axis], axis=axis) for axis in range(3))
    assert np.std(density + divergence / (100 * RATE)) < 0.03 * density.std()


def test_intervals_from_realisations_cover_68_percent_of_gaussian_fields(prior):
    rng = np.random.default_rng(2)
    operator, r = sightlines(prior, rng, 400)
    variance, points = 250**2 + (15 * r) ** 2, rng.uniform(-40, 40, (300, 3))
    scale = {"scale": Nuisance(100 * r[:, None], 0.05)}
    posterior = Posterior(prior, Data(operator, np.zeros(400), Noise(variance), scale))
    draws = [posterior.realization(rng) for _ in range(60)]
    error = np.sqrt(np.mean([draw.field.velocity(points) ** 2 for draw in draws], axis=0))
    misses, scale_misses = [], []
    for _ in range(40):
        truth, true_scale = Field(prior, prior.draw(rng)), rng.normal(0, 0.05)
        values = operator.read(truth.meshes) + 100 * r * true_scale + rng.normal(0, variance**0.5)
        estimate = posterior.filter(values)
        misses.append(estimate.field.velocity(points) - truth.velocity(points))
        scale_misses.append(estimate.nuisances["scale"][0] - true_scale)
    assert np.mean(np.abs(misses) < error) == pytest.approx(0.68, abs=0.03)
    assert np.std([d.nuisances["scale"] for d in draws]) == pytest.approx(
        np.std(scale_misses), rel=0.4
    )


@given(st.floats(-3, 3))
def test_a_free_nuisance_term_leaves_the_field_alone(prior, shift):
    rng = np.random.default_rng(3)
    operator, r = sightlines(prior, rng, 30)
    data = Data(
        operator, rng.normal(0, 400, 30), Noise(np.full(30, 1e5)), {"h": Nuisance(r[:, None], 1e6)}
    )
    posterior = Posterior(prior, data, tolerance=1e-3)
    before, after = posterior.mean, posterior.filter(data.values + 100 * shift * r)
    np.testing.assert_allclose(after.field.bulk_flow(30), before.field.bulk_flow(30), atol=0.5)
    assert after.nuisances["h"] - before.nuisances["h"] == pytest.approx(100 * shift, abs=0.02)


def test_failure_to_converge_is_an_error(prior, monkeypatch):
    monkeypatch.setattr(directions, "MOST_ITERATIONS", 2)
    rng = np.random.default_rng(4)
    data = Data(sightlines(prior, rng, 100)[0], rng.normal(0, 300, 100), Noise(np.ones(100)))
    with pytest.raises(InputError, match="did not converge"):
        Posterior(prior, data).filter(data.values)


def test_what_lies_beyond_the_meshes_is_refused(spectrum, field):
    with pytest.raises(InputError, match="beyond the prior's depth"):
        field.velocity([[0, 0, 1e4]])
    with pytest.raises(InputError, match="resolved to 72"):
        field.bulk_flow(100)
    with pytest.raises(InputError, match="use larger cells"):
        Prior(spectrum, RATE, radius=1000, cell=1)


@pytest.mark.parametrize(("count", "speed"), [(6, 300), (300, 100), (300, 1500)])
def test_evidence_and_weights_are_those_of_the_dense_covariance(spectrum, count, speed):
    rng, prior = np.random.default_rng(5), Prior(spectrum, RATE, 200, 50)
    operator, r = sightlines(prior, rng, count)
    shared = rng.normal(size=(count, 4))
    noise = speed**2 * (np.eye(count) + shared @ shared.T / 4)
    data = Data(operator, np.zeros(count), Noise.full(noise), {"h": Nuisance(r[:, None], 3.0)})
    rows = (Posterior(prior, data).field_of(row).meshes for row in np.eye(count))
    signal, rest = np.array([operator.read(row) for row in rows]), noise + 9 * np.outer(r, r)
    signal = (signal + signal.T) / 2
    values = np.linalg.cholesky(signal + rest) @ rng.normal(size=count)
    posterior, factors = Posterior(prior, replace(data, values=values)), [0, 0.5, 1, 2]

    found, error = posterior.evidence(rng, factors)
    dense = [multivariate_normal(cov=factor * signal + rest).logpdf(values) for factor in factors]
    assert np.all(abs(found - dense) < 0.02 + 4 * error)
    # Plain probes, with no direction summed exactly, would have this error.
    plain = np.linalg.norm(np.log1p(eigh(signal, rest, eigvals_only=True))) / np.sqrt(2 * 8)
    assert error[2] < plain
    weights = np.linalg.solve(signal + rest, shared)
    np.testing.assert_allclose(posterior.solve(shared), weights, atol=1e-3 * abs(weights).max())


def test_the_probes_of_an_evidence_give_an_honest_error():
    # Far more directions are measured than the Krylov space of the data holds.
    rng, strength = np.random.default_rng(6), 300 / np.arange(1, 501) ** 0.8
    axes = np.linalg.qr(rng.normal(size=(500, 500)))[0]
    matrix, white = axes * strength @ axes.T, axes @ rng.normal(0, np.sqrt(1 + strength))
    exact = multivariate_normal(cov=np.eye(500) + matrix).logpdf(white) + 250 * np.log(2 * np.pi)
    runs = [signal_evidence(matrix.dot, white, np.ones(1), 8, rng) for _ in range(30)]
    found, error = np.squeeze(runs).T
    assert abs(found.mean() - exact) < 3 * found.std() / np.sqrt(30)
    assert found.std() == pytest.approx(np.sqrt(np.mean(error**2)), rel=0.4)


def test_a_saved_field_reads_alike_on_either_axes(spectrum, tmp_path):
    prior = Prior(spectrum, RATE, 72, 12, 150, axes="supergalactic")
    field, turn = Field(prior, prior.draw(np.random.default_rng(0))), supergalactic_rotation()
    field.save(tmp_path / "field.nc")
    loaded, galactic = Field.load(tmp_path / "field.nc"), np.array([[10.0, -40, 25], [90, 0, 70]])
    assert loaded.axes == "supergalactic"
    own = field.velocity(galactic @ turn.T)
    np.testing.assert_array_equal(loaded.velocity(galactic @ turn.T), own)
    np.testing.assert_allclose(loaded.velocity(galactic, "galactic"), own @ turn, atol=0.01)
    with pytest.raises(InputError, match="not 'ecliptic'"):
        loaded.density(galactic, "ecliptic")
