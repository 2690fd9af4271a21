"""The likelihood of velocities alone, against dense matrices and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, ndtri

from dense import Correlations, gaussian
from pecvel import read_catalog
from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.schema import directions
from pecvel.cosmology.distances import velocity_response
from pecvel.fields.wiener.noise import Noise
from pecvel.growth.alone import modes
from pecvel.growth.alone.correlation import RadialCorrelation
from pecvel.growth.alone.curve import FSIGMA8, Curve
from pecvel.growth.alone.damping import clustering_of, damping_for
from pecvel.growth.alone.likelihood import VelocityLikelihood
from pecvel.growth.alone.measurement import measure_alone
from pecvel.growth.alone.settings import AloneSettings
from sky import POWER, SPECTRUM, gaussian_survey, moving

DAMPING = 9.0
PLAIN = {"zero_point_drift": 0, "sky_offset": 0, "error_scale": 1, "outlier_share": 0}


def dense_flow(s, direction):
    """The covariance for fσ8 = 1."""
    readings = s[:, None] * direction, direction, np.zeros(len(s))
    unit = Correlations(SPECTRUM, 1 / SPECTRUM.sigma(8), gaussian(DAMPING) ** 2)
    return unit.between(readings, readings)


def dense_log(values, covariance):
    chi2 = values @ np.linalg.solve(covariance, values)
    return -(chi2 + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def places(count):
    rng = np.random.default_rng(count)
    direction = rng.normal(size=(count, 3))
    return rng.uniform(0, 150, count), direction / np.linalg.norm(direction, axis=1)[:, None]


def test_the_covariance_is_that_of_linear_theory():
    s, direction = places(200)
    every, expected = np.arange(200), dense_flow(s, direction)
    found = RadialCorrelation(SPECTRUM, DAMPING, s, direction).between(every, every)
    assert found == pytest.approx(expected, abs=1e-3 * expected.max())


@given(st.integers(0, 10**6), st.floats(0, 2))
def test_the_reduced_likelihood_is_that_of_the_whole_matrix(seed, fsigma8):
    rng = np.random.default_rng(seed)
    flow, terms, shared = (rng.normal(size=(30, columns)) for columns in (8, 3, 2))
    noise, widths = np.diag(rng.uniform(1, 2, 30)) + shared @ shared.T, rng.uniform(0, 2, 3)
    whole = noise + fsigma8**2 * flow @ flow.T + terms * widths**2 @ terms.T
    values, inverse = rng.multivariate_normal(np.zeros(30), whole), np.linalg.inv(whole)
    found = VelocityLikelihood(values, Noise.full(noise), flow, terms)
    log = found.log(fsigma8, *widths[:, None, None])
    assert log.item() == pytest.approx(dense_log(values, whole), abs=1e-3)
    assert found.chi2(fsigma8, widths) == pytest.approx(values @ inverse @ values, rel=1e-4)
    amplitudes = widths**2 * (values @ inverse @ terms)
    assert found.terms(fsigma8, widths)[0] == pytest.approx(amplitudes, abs=1e-4)
    left_out = np.array([inverse @ values, np.ones(30)]) / np.diag(inverse)
    assert np.array(found.left_out(fsigma8, widths)) == pytest.approx(left_out, abs=1e-3)


def test_the_curve_is_that_of_a_dense_likelihood_with_shared_errors():
    count, shared, rng = 500, 0.05, np.random.default_rng(2)
    table = gaussian_survey(count, 2, mu_err=0.12, cz=rng.uniform(3000, 11_000, count))[0]
    patch = (table.glon.values // 40).astype(int)
    matrix = 0.12**2 * np.eye(count) + shared**2 * (patch[:, None] == patch)
    table = table.assign(mu=table.mu + rng.normal(0, shared, 9)[patch])
    table = read_catalog(table.assign(id=("galaxy", np.arange(count))), covariance=matrix)
    settings = AloneSettings(damping=DAMPING, cz_min=0, scan=False, **PLAIN)
    found = measure_alone(settings, table, POWER)
    assert found.modes < 0.6 * count

    s, rows = found.redshift_distance.values, found.id.values.astype(int)
    lever = s / velocity_response(found.cz_cmb.values, 0.3)
    fixed = ((np.log(10) / 5) ** 2 * matrix[np.ix_(rows, rows)] + 0.3**2) * np.outer(lever, lever)
    flow, trials = dense_flow(s, directions(found)), np.linspace(0.1, 1.2, 221)
    speeds, log = np.geomspace(60, 500, 12), []
    for speed in speeds:
        root = np.linalg.inv(np.linalg.cholesky(fixed + speed**2 * np.eye(len(s))))
        strength, mixing = np.linalg.eigh(root @ flow @ root.T)
        white, total = (
            found.observed_velocity.values @ root.T @ mixing,
            1 + np.outer(trials**2, strength),
        )
        volume = np.log(np.diag(root)).sum() - (np.log(speed / 250) / 0.7) ** 2 / 2
        log.append(volume - np.sum(white**2 / total + np.log(total), axis=1) / 2)
    expected = logsumexp(log, axis=0) - logsumexp(log, axis=0).max()
    assert abs(found.fsigma8 - trials[expected.argmax()]) < found.fsigma8_error / 5
    assert found.fsigma8_error == pytest.approx(np.ptp(trials[expected > -0.5]) / 2, rel=0.1)
    ours = found.log_likelihood.interp(trial_fsigma8=trials).values
    assert np.exp(ours) == pytest.approx(np.exp(expected), abs=0.1)
    chance = np.exp(logsumexp(log, axis=1) - logsumexp(log))
    assert abs(found.sigma_v - chance @ speeds) < found.sigma_v_error / 5


def test_the_modes_do_not_grow_with_the_objects_and_say_when_they_are_too_few(monkeypatch):
    def found(count):
        flow = RadialCorrelation(SPECTRUM, 20, *places(count))
        return modes.flow_modes(flow, np.full(count, 1e-5 / count))

    few, many = found(1000), found(8000)
    assert many.complete
    assert many.patterns.shape[1] < 1.3 * few.patterns.shape[1] < 300
    monkeypatch.setattr(modes, "MOST_PIVOTS", 10)
    assert not found(1000).complete


def test_a_normal_curve_has_its_own_errors_and_limits():
    normal = Curve(-(((FSIGMA8 - 0.5) / 0.04) ** 2) / 2)
    assert normal.fsigma8 == pytest.approx((0.5, 0.04), abs=1e-3)
    assert normal.sigmas_against(0.38) == pytest.approx(3)
    assert normal.blurred(0.06).fsigma8.error == pytest.approx(np.hypot(0.04, 0.06 * 0.5), abs=1e-3)
    half = Curve(-((FSIGMA8 / 0.2) ** 2) / 2)
    assert half.interval == pytest.approx((0, 0.2), abs=2e-3)
    assert half.quantile(0.95) == pytest.approx(0.2 * ndtri(0.975), abs=1e-3)


def test_the_damping_grows_with_the_clustering_but_not_with_a_patchy_depth():
    def found(points):
        table = moving(points, 0 * points[:, 0], 0, 0.1)
        return clustering_of(prepare(table, 0.3, None, None))

    s, direction = places(4000)
    even = (20 + 0.7 * s[:, None]) * direction
    pairs = np.repeat(even[::2], 2, axis=0) + np.random.default_rng(1).normal(0, 1, even.shape)
    assert abs(found(even)) < 0.1
    assert abs(found(even * np.where(even[:, 2:] > 0, 0.6, 1))) < 0.1
    assert damping_for(found(pairs)) > damping_for(found(even)) + 3
