"""Noise with nuisance terms, against dense algebra; and what a field gives on spheres."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from pecvel.cosmology.correlations import monopole_rms
from pecvel.cosmology.frames import even_directions
from pecvel.errors import InputError
from pecvel.fields.scatter.zero_points import Drift
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.whitening import Nuisance, Whitening
from sky import RATE, SPECTRUM


@given(st.integers(0, 1000), st.floats(0, 100))
def test_whitening_inverts_the_dense_covariance(seed, width):
    rng = np.random.default_rng(seed)
    variance, dense, values = rng.uniform(0.1, 5, 12), rng.normal(size=(12, 3)), rng.normal(size=12)
    # The last term repeats the others' sum, as a zero point repeats a drift's.
    summed = dense.sum(axis=1, keepdims=True)
    noise = Whitening(variance, {"a": Nuisance(dense, width), "b": Nuisance(csr_array(summed), 2)})
    matrix = np.diag(variance) + width**2 * dense @ dense.T + 4 * summed @ summed.T
    np.testing.assert_allclose(noise.adjoint(noise.apply(matrix)), np.eye(12), atol=1e-7)
    np.testing.assert_allclose(noise.covariance(np.eye(12)), matrix, atol=1e-9)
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
        monopole_rms(SPECTRUM, RATE, radii), rel=0.17
    )
    with pytest.raises(InputError, match=r"shape \(n, 3\), not \(3, 5\)"):
        fields[0].velocity(np.ones((3, 5)))
