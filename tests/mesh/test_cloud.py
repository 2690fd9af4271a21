import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from pecvel.mesh.cloud import ABOVE, BELOW, BLOCK, Slab, empty_clouds
from pecvel.mesh.gradient import gradients
from pecvel.mesh.grid import Grid

GRIDS = st.builds(Grid, st.sampled_from([4, 6, 10]), st.floats(1, 1000), st.sampled_from([0, 0.5]))
SEEDS = st.integers(0, 1000)


def scattered(grid, rng):
    """Positions inside, outside and on the faces of the box."""
    faces = [[0, 0, 0], [1, 1, 1], [-1e-9, 1 - 1e-8, 0.5]]
    return np.float32(grid.box * np.vstack([rng.uniform(-1, 2, (2 * BLOCK + 30, 3)), faces]))


@given(GRIDS, SEEDS)
def test_deposit_shares_each_weight_among_eight_nodes(grid, seed):
    rng = np.random.default_rng(seed)
    position = scattered(grid, rng)
    weight = rng.normal(size=len(position))
    cells = position.astype(float) / grid.spacing + grid.shift
    expected = np.zeros((grid.size,) * 3)
    for corner in itertools.product((0, 1), repeat=3):
        node = np.floor(cells).astype(int) + corner
        np.add.at(expected, tuple(node.T % grid.size), weight * np.prod(1 - abs(cells - node), 1))
    slab = Slab(grid)
    slab.deposit(position, weight)
    np.testing.assert_allclose(slab.total(), expected, atol=1e-4)


@given(GRIDS, SEEDS)
def test_deposit_conserves_mass(grid, seed):
    position, slab = scattered(grid, np.random.default_rng(seed)), Slab(grid)
    slab.deposit(position)
    np.testing.assert_allclose(slab.total().sum(), len(position), rtol=1e-6)


@pytest.mark.parametrize(("shape", "weights"), [((3, 5), 3), ((5, 3), 4), ((5, 3), 0)])
def test_shapes_that_the_kernel_would_misread_are_refused(shape, weights):
    with pytest.raises(ValueError, match="shape"):
        Slab(Grid(8, 8.0)).deposit(np.ones(shape), np.ones(weights))


def test_a_position_that_is_not_a_number_writes_inside_the_mesh():
    slab = Slab(Grid(8, 8.0))
    slab.deposit(np.float32([[np.nan, np.inf, -1e30], [4, 4, 4]]))
    assert slab.total()[4, 4, 4] == 1
    assert np.isnan(slab.total()).sum() == 8


@given(GRIDS, SEEDS)
def test_gradient_equals_a_gather_from_gradient_meshes(grid, seed):
    rng = np.random.default_rng(seed)
    field, position = rng.normal(size=(grid.size,) * 3), scattered(grid, rng)
    slab = Slab(grid)
    slab.padded[...] = np.pad(field, (BELOW, ABOVE), mode="wrap")
    position, found = position[-BLOCK:], np.empty((BLOCK, 3), np.float32)
    flat = position.ravel()
    gradients(slab.flat, slab.layout, flat, empty_clouds(), found.ravel(), flat)
    found *= grid.spacing
    cells = position.T.astype(float) / grid.spacing + grid.shift
    for axis in range(3):
        stencil = {-1: 8, 1: -8, -2: -1, 2: 1}
        slope = sum(w * np.roll(field, shift, axis) for shift, w in stencil.items()) / 12
        expected = map_coordinates(slope, cells, order=1, mode="grid-wrap")
        np.testing.assert_allclose(found[:, axis], expected, atol=2e-5)
