import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.linalg import cg

from pecvel.fields.wiener import directions
from pecvel.fields.wiener.directions import Directions


def covariance(rng, size, largest):
    """A survey's kind of spectrum, applied in float32 as the meshes do."""
    axes = np.linalg.qr(rng.normal(size=(size, size)))[0]
    matrix = (axes * largest * np.arange(1, size + 1) ** -1.5) @ axes.T
    single = np.float32(matrix)
    return np.eye(size) + matrix, lambda x: x + single @ np.float32(x)


@settings(max_examples=100)
@given(st.integers(0, 1000), st.integers(1, 120), st.floats(0, 4), st.sampled_from([1, 5, 256]))
def test_every_solve_meets_the_tolerance_of_a_dense_one(seed, size, exponent, kept):
    rng = np.random.default_rng(seed)
    whole, multiply = covariance(rng, size, 10**exponent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(directions, "MOST_KEPT", kept)
        solver = Directions(size)
    for b in rng.normal(size=(6, size)) @ np.linalg.cholesky(whole).T:
        x, _ = solver.solve(multiply, b, 0.01)
        assert np.linalg.norm(x - np.linalg.solve(whole, b)) < 0.01
        assert np.linalg.norm(whole @ x - b) < 0.012


@pytest.mark.parametrize("size", [10, 40, 100])
@pytest.mark.parametrize("largest", [1e3, 1e5])
def test_more_solves_than_a_small_survey_has_directions(size, largest):
    rng, tolerance = np.random.default_rng(size), 3e-4 * size**0.5
    whole, multiply = covariance(rng, size, largest)
    solver = Directions(size)
    for b in rng.normal(size=(41, size)) @ np.linalg.cholesky(whole).T:
        x, _ = solver.solve(multiply, b, tolerance)
        assert np.linalg.norm(x - np.linalg.solve(whole, b)) < tolerance


def test_kept_directions_save_iterations():
    rng, size, plain = np.random.default_rng(1), 600, []
    whole, multiply = covariance(rng, size, 3000)
    sides, solver = rng.normal(size=(8, size)) @ np.linalg.cholesky(whole).T, Directions(size)
    cg(np.float32(whole), np.float32(sides[0]), rtol=0, atol=0.01, callback=plain.append)
    counts = [solver.solve(multiply, b, 0.01)[1] for b in sides]
    assert counts[0] < 0.7 * len(plain)
    assert counts[-1] < counts[0] / 3


@pytest.mark.parametrize("multiply", [lambda x: np.nan * x, lambda x: -3 * x])
def test_a_matrix_that_is_no_covariance_gives_no_solution(multiply):
    assert Directions(5).solve(multiply, np.ones(5), 0.01)[0] is None
