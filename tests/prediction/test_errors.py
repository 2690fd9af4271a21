"""Errors, covariances and draws, against the truth and against a dense calculation."""

import numpy as np
import pytest
from scipy.stats import kstest

import dense
from pecvel import predict
from pecvel.catalogs.schema import directions
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import even_directions, unit_vectors
from pecvel.fields.wiener.correlations import Readings
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines, Stacked
from pecvel.fields.wiener.pooled import PooledPosterior
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.stored import LinearProblem
from pecvel.prediction import flow
from sky import RATE, SPECTRUM, C


def places(table, rows=slice(None)):
    return {name: table[name][rows] for name in ("glon", "glat", "cz_cmb")}


def moments(direction):
    """The weights (target, 4) of a least-squares mean and dipole."""
    return np.linalg.pinv(np.c_[np.ones(len(direction)), direction]).T


def test_errors_and_their_covariance_describe_the_truth(mapped, unseen):
    found = predict(mapped, places(unseen), covariance=True)
    error = unseen["true_velocity"] - found.velocity.values
    assert np.mean(abs(error) < found.velocity_err.values) == pytest.approx(0.68, abs=0.05)
    chi2 = error @ np.linalg.solve(found.covariance.values, error)
    assert chi2 / len(error) == pytest.approx(1, abs=0.12)
    assert error.std() < 0.85 * unseen["true_velocity"].std()
    pull = (found.distance - unseen["true_distance"]) / found.distance_err
    assert float((abs(pull) < 1).mean()) == pytest.approx(0.68, abs=0.05)
    np.testing.assert_allclose((1 + found.z_cosmo) * (1 + found.velocity / C), 1 + found.z_cmb)
    np.testing.assert_allclose(found.distance, comoving_distance(C * found.z_cosmo, 0.3))


def test_the_errors_of_a_mean_and_a_dipole_are_a_dense_calculations(mapped, unseen):
    targets = places(unseen, slice(400))
    found = predict(mapped, targets, covariance=True, leave_out=False)
    toward = np.r_[directions(mapped), unit_vectors(targets["glon"], targets["glat"])]
    s = np.r_[mapped.redshift_distance, comoving_distance(targets["cz_cmb"], 0.3)]
    nodes, data = (toward * s[:, None], toward, 0 * s), slice(mapped.sizes["galaxy"])
    joint = dense.Correlations(SPECTRUM, RATE).between(nodes, nodes) + 200**2 * np.eye(len(s))
    joint[data, data] += np.diag((100 * s[data] * mapped.sigma_ln.values) ** 2)
    joint[data, data] += np.outer(30 * s[data], 30 * s[data])
    wanted = np.linalg.inv(np.linalg.inv(joint)[data.stop :, data.stop :])
    for weight in (np.ones(400), 1 / np.hypot(s[data.stop :], 40)):
        sums = weight[:, None] * moments(weight[:, None] * toward[data.stop :])
        errors = (np.sqrt(np.diag(sums.T @ c @ sums)) for c in (found.covariance.values, wanted))
        np.testing.assert_allclose(*errors, rtol=0.1)
    np.testing.assert_allclose(np.diag(found.covariance), found.velocity_err**2)
    assert np.linalg.eigvalsh(found.covariance).min() > 100**2


@pytest.fixture(scope="module")
def joint():
    """Distances of two surveys, with correlated noise, cells of density, and a flow's amplitude."""
    rng, prior = np.random.default_rng(0), Prior(SPECTRUM, RATE, 80, 8)
    toward, r = even_directions(6000)[rng.permutation(6000)], 70 * rng.random(6000) ** 0.5 + 5
    objects = Sightlines(prior, toward[:2000], r[:2000], velocity=1)
    nodes = np.add.outer(r[2000:], [-2, 2]).ravel()
    stretch = {"velocity": np.tile([1, -1], 4000) / 400, "start": 2 * np.arange(4001)}
    cells = Sightlines(prior, toward[2000:], nodes, density=0.5, **stretch)
    known = Field(prior, prior.draw(rng))
    scale = np.zeros((6000, 2))
    scale[np.arange(2000), np.arange(2000) % 2] = 100 * r[:2000]
    terms = {
        "zero_point": Nuisance(scale, 0.3),
        "amplitude": Nuisance(np.r_[objects.read(known.meshes), np.zeros(4000)][:, None], 0.2),
    }
    shared = Noise.full(250**2 * np.eye(100) + 150**2)
    noise = Noise.stacked(shared, Noise(np.r_[250**2 + (15 * r[100:2000]) ** 2, np.full(4000, 4)]))
    data = Data(Stacked(objects, cells), np.zeros(6000), noise, terms, {"amplitude": known})
    return Posterior(prior, data, 0.01), known


def test_pooled_errors_are_those_of_exact_solves(joint):
    (posterior, known), toward = joint, even_directions(300)
    prior, data, r = posterior.prior, posterior.data, np.tile([15.0, 35, 60], 100)
    targets, sums = Sightlines(prior, toward, r, velocity=1), moments(toward)
    flows, exact = targets.read(known.meshes), []
    nodes, fine = (toward * r[:, None], toward, 0 * r), 1 - prior.levels[0].passed(dense.K)
    unresolved = dense.Correlations(SPECTRUM, RATE, fine).between(nodes, nodes)
    for weight in np.ascontiguousarray(sums.T):
        targets.spread(weight, meshes := prior.zeros())
        meshes = Field(prior, prior.correlate(meshes)).meshes
        amplitude = 0.2**2 * (weight @ flows)
        cross = data.operator.read(meshes) + amplitude * data.nuisances["amplitude"].templates[:, 0]
        whole = weight @ (targets.read(meshes) + amplitude * flows)
        whole += weight @ unresolved @ weight
        exact.append(whole - cross @ posterior.solve(cross[:, None])[:, 0])
    pooled = PooledPosterior(LinearProblem.of(prior, data, 0.3, np.arange(2000)), most=1000)
    covariance = pooled.covariance(Readings.radial(toward, r), flows[None])
    np.testing.assert_allclose(
        np.diag(sums.T @ covariance @ sums) ** 0.5, np.sqrt(exact), rtol=0.05
    )


def test_many_targets_get_nearly_the_errors_that_few_do(mapped, unseen, monkeypatch):
    few = predict(mapped, places(unseen, slice(300)), leave_out=False)
    monkeypatch.setattr(flow, "MOST_EXACT", 100)
    many = predict(mapped, places(unseen, slice(300)), leave_out=False)
    assert 0 < float((many.velocity_err / few.velocity_err - 1).std()) < 0.03


def test_draws_have_the_errors_and_correlations_and_a_repeat_is_the_same_object(mapped, unseen):
    targets = places(unseen, np.r_[:30, 0])
    targets["glon"] = targets["glon"] + 1e-4 * (np.arange(31) == 30)
    found = predict(mapped, targets, covariance=True, draws=3000)
    error = found.velocity_err.values
    correlation = found.covariance.values / np.outer(error, error)
    assert correlation[0, 30] == pytest.approx(1, abs=1e-6)
    assert np.linalg.eigvalsh(correlation).min() > 0
    np.testing.assert_allclose(np.corrcoef(found.velocity_draws), correlation, atol=0.08)
    pulls = ((found.velocity_draws - found.velocity) / found.velocity_err).values
    assert abs(pulls.mean(axis=1)).max() < 0.07
    np.testing.assert_allclose(pulls.std(axis=1), 1, atol=0.06)
    assert kstest(pulls[:, :30].ravel(), "norm").pvalue > 1e-3


def test_far_from_the_data_it_fades_to_the_prior(mapped):
    z = np.array([0.04, 0.1, 0.3, 1, 2.3, 7])
    found = predict(mapped, {"glon": 0 * z + 30, "glat": 0 * z + 40, "z_cmb": z})
    prior = np.hypot(200, 100 * RATE * SPECTRUM.displacement_variance() ** 0.5)
    assert abs(found.velocity[2:]).max() < 3
    np.testing.assert_allclose(found.velocity_err[2:], prior, rtol=0.01)
    assert found.velocity_err[0] < 0.95 * prior
    assert (np.diff(found.distance) > 0).all()


def test_the_redshift_at_a_distance_covers_the_true_one(mapped, unseen):
    table = {"glon": unseen["glon"], "glat": unseen["glat"]}
    found = predict(mapped, table | {"distance [Mpc/h]": unseen["true_distance"]})
    pull = (unseen["cz_cmb"] / C - found.z_cmb) / found.z_cmb_err
    assert float((abs(pull) < 1).mean()) == pytest.approx(0.68, abs=0.05)
    np.testing.assert_allclose((1 + found.z_cosmo) * (1 + found.velocity / C), 1 + found.z_cmb)
    rough = predict(mapped, table | {"mu": unseen["mu"], "mu_err": unseen["mu_err"]}, hubble=72)
    pull = (unseen["cz_cmb"] / C - rough.z_cmb) / rough.z_cmb_err
    assert float((abs(pull) < 1).mean()) == pytest.approx(0.68, abs=0.05)
    assert abs(float(pull.mean())) < 0.25
