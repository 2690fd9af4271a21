import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import NdBSpline

from pecvel.mesh import spline

GRID = spline.centred_grid(12, 3.0)
SEEDS = st.integers(0, 1000)


def random_rays(rng):
    direction = rng.normal(size=(20, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    start = np.append(0, np.cumsum(rng.integers(0, 4, 20)))
    per_node = np.float32([rng.uniform(0, 11, start[-1]), *rng.normal(size=(2, start[-1]))])
    return spline.Rays(
        np.float32(direction), np.float32(rng.normal(size=(20, 3))), start, *per_node
    )


@given(SEEDS)
def test_rays_read_scipys_derivatives_of_the_spline(seed):
    rng = np.random.default_rng(seed)
    mesh, rays, found = np.float32(rng.normal(size=(12,) * 3)), random_rays(rng), np.zeros(20)
    spline.read_rays(mesh, 3.0, rays, 2.0, 10.0, found)
    reference = NdBSpline((3.0 * np.arange(-8, 8),) * 3, mesh, 3)
    row = np.repeat(np.arange(20), np.diff(rays.start))
    points = rays.direction[row] * rays.radius[:, None]
    nodes = sum(
        rays.slope * rays.axis[row, axis] * reference(points, nu=order)
        + rays.curvature * reference(points, nu=2 * order)
        for axis, order in enumerate(np.eye(3, dtype=int))
    )
    expected = np.bincount(row, nodes * (rays.radius >= 2) * (rays.radius < 10), 20)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@given(SEEDS)
def test_spreading_is_the_adjoint_of_reading(seed):
    rng = np.random.default_rng(seed)
    mesh, rays, weights = (
        np.float32(rng.normal(size=(12,) * 3)),
        random_rays(rng),
        rng.normal(size=20),
    )
    read, spread = np.zeros(20), np.zeros_like(mesh)
    spline.read_rays(mesh, 3.0, rays, 0.0, 11.0, read)
    spline.spread_rays(spread, 3.0, rays, 0.0, 11.0, weights)
    np.testing.assert_allclose(np.vdot(spread, mesh), read @ weights, atol=1e-4)


def test_refinement_leaves_the_spline_as_it_is():
    coarse, x = spline.centred_grid(10, 12.0), np.linspace(-11, 11, 30)
    refined = spline.evaluation(GRID, x) @ spline.refinement(coarse, GRID)
    np.testing.assert_allclose(refined, spline.evaluation(coarse, x), atol=1e-6)


@given(SEEDS, st.integers(1, 9))
def test_matrices_apply_along_each_axis(seed, rows):
    rng = np.random.default_rng(seed)
    cube = rng.normal(size=(5, 5, 5))
    x, y, z = rng.normal(size=(3, rows, 5)) * (rng.random((3, rows, 5)) < 0.3)
    expected = np.einsum("ia,jb,kc,abc", x, y, z, cube)
    np.testing.assert_allclose(spline.along_axes(cube, x, y, z), expected, atol=1e-12)
