"""Noise with nuisance terms, against dense algebra; and what a field gives on spheres."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from pecvel.cosmology.frames import even_directions
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.scatter.zero_points import Drift
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance, Whitening
from pecvel.fields.wiener.prior import Prior
from sky import RATE, SPECTRUM


def mixed_noise(rng, correlated):
    """Twelve shuffled rows, of which some are `correlated`, and their dense covariance."""
    root, variance = rng.normal(size=(correlated, 20)), rng.uniform(0.1, 5, 14 - correlated)
    rows = rng.permutation(14)[:12]
    noise = Noise.stacked(Noise(variance), Noise.full(root @ root.T)).only(rows)
    return noise, block_diag(np.diag(variance), root @ root.T)[np.ix_(rows, rows)]


def test_correlated_noise_solves_and_draws_as_its_matrix_says():
    rng = np.random.default_rng(0)
    noise, matrix = mixed_noise(rng, 8)
    np.testing.assert_allclose(noise.solve(matrix), np.eye(12), atol=1e-10)
    draws = np.array([noise.draw(rng) for _ in range(4000)]) @ np.linalg.cholesky(
        np.linalg.inv(matrix)
    )
    np.testing.assert_allclose(np.cov(draws.T), np.eye(12), atol=4.5 * np.sqrt(2 / 4000))


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.ones((2, 3)), "must be square"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[0, 0], [0, 1]], "diagonal must be positive"),
        ([[1, np.nan], [0, 1]], "must be finite"),
    ],
)
def test_a_matrix_that_is_no_covariance_is_refused(matrix, cause):
    with pytest.raises(InputError, match=cause):
        Noise.full(matrix)


@given(st.integers(0, 1000), st.floats(0, 100), st.integers(0, 14))
def test_whitening_inverts_the_dense_covariance(seed, width, correlated):
    rng = np.random.default_rng(seed)
    own, matrix = mixed_noise(rng, correlated)
    dense, values = rng.normal(size=(12, 3)), rng.normal(size=12)
    # The last term repeats the others' sum, as a zero point repeats a drift's.
    summed = dense.sum(axis=1, keepdims=True)
    noise = Whitening(own, {"a": Nuisance(dense, width), "b": Nuisance(csr_array(summed), 2)})
    matrix += width**2 * dense @ dense.T + 4 * summed @ summed.T
    np.testing.assert_allclose(noise.adjoint(noise.apply(matrix)), np.eye(12), atol=1e-7)
    np.testing.assert_allclose(noise.covariance(np.eye(12)), matrix, atol=1e-9)
    assert noise.log_determinant() == pytest.approx(np.linalg.slogdet(matrix)[1])
    expected = width**2 * dense.T @ np.linalg.solve(matrix, values)
    np.testing.assert_allclose(noise.named(noise.fit(values))["a"], expected, atol=1e-7)


@given(st.floats(30, 4000))
def test_a_drift_has_unit_variance_and_surveys_share_none(reach):
    at = np.linspace(0, reach, 40)
    shapes = Drift(2, reach, 1).shapes(np.tile(at, 2), np.repeat([0, 1], 40)).toarray()
    covariance = shapes @ shapes.T
    np.testing.assert_allclose(np.diag(covariance), 1, atol=0.05)
    assert not covariance[:40, 40:].any()


def test_the_monopole_is_the_mean_radial_velocity_and_has_the_linear_rms():
    prior, rng, radii = Prior(SPECTRUM, RATE, 100, 12), np.random.default_rng(0), [40, 90]
    fields = [Field(prior, prior.draw(rng)) for _ in range(150)]
    found = np.array([field.sphere_flows(radii)[1] for field in fields])
    direct = [fields[0].radial_velocity(r * even_directions(3000)).mean() for r in radii]
    assert found[0] == pytest.approx(direct, abs=2)
    assert np.sqrt(np.mean(found**2, 0)) == pytest.approx(
        LinearTheory(SPECTRUM, RATE, 0.31).monopole_rms(radii), rel=0.17
    )
    with pytest.raises(InputError, match=r"shape \(n, 3\), not \(3, 5\)"):
        fields[0].velocity(np.ones((3, 5)))
