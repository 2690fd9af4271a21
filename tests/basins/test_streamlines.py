"""Flows whose basins are known, or can be found by SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.ndimage import map_coordinates

from pecvel.basins.census import LEAVES, RARE, census
from pecvel.basins.streamlines import Watershed, watershed

SIDE = 31
NODES = np.mgrid[:SIDE, :SIDE, :SIDE].astype(float)
EVERYWHERE = np.ones((SIDE,) * 3, bool)


def test_a_cubic_lattice_of_attractors_has_cubic_basins():
    """Φ = Σ cos(2π(x − 5.5)/10), whose ridges at 0.5, 10.5, 20.5 and 30.5 lie between nodes."""
    velocity = -np.sin(2 * np.pi * (NODES - 5.5) / 10)
    shed = watershed(velocity, EVERYWHERE)
    assert len(shed.ends) == 27
    inner = (slice(1, -1),) * 3
    wanted = np.moveaxis(10 * np.floor((NODES - 0.5) / 10) + 5.5, 0, -1)
    np.testing.assert_allclose(shed.ends[shed.end_of[inner]], wanted[inner], atol=0.03)
    assert shed.sizes().max() == 1000

    # Upstream, only the cube between the eight inner repellers' neighbours stays in the region.
    upstream = watershed(-velocity, EVERYWHERE)
    assert np.unique(upstream.ends.round(1)).tolist() == [10.5, 20.5]
    assert upstream.sizes().tolist() == [1000] * 8


def test_streamlines_that_cross_a_gap_in_the_data_have_left_them():
    shed = watershed(15.2 - NODES, NODES[0] != 20)
    assert np.all(shed.end_of[20:] == -1)
    assert np.all(shed.end_of[1:20, 1:-1, 1:-1] == 0)


@settings(max_examples=6)
@given(st.integers(0, 1000))
def test_random_flows_end_where_an_integrator_takes_them(seed):
    rng = np.random.default_rng(seed)
    centres, depths = rng.uniform(7, 23, (5, 3)), rng.uniform(1, 2, (5, 1))

    toward = centres - np.moveaxis(NODES, 0, -1)[..., None, :]
    pull = depths * (9 + np.sum(toward**2, axis=-1, keepdims=True)) ** -1.5
    velocity = np.moveaxis(np.sum(pull * toward, axis=-2), -1, 0)

    def flow(_, x):
        return np.ravel([map_coordinates(v, x.reshape(-1, 3).T, order=1) for v in velocity], "F")

    shed = watershed(velocity, EVERYWHERE)
    starts = rng.integers(1, SIDE - 1, (200, 3))
    paths = solve_ivp(flow, (0, 2e4), starts.ravel(), rtol=1e-5)
    ours = shed.ends[shed.end_of[*starts.T]]
    assert np.mean(np.linalg.norm(paths.y[:, -1].reshape(-1, 3) - ours, axis=1) < 0.5) > 0.97


def test_the_census_joins_near_attractors_and_counts_how_often_they_exist():
    def shed(ends, end_of):
        return Watershed(np.array(ends, float), np.array(end_of, np.int32).reshape(1, 1, -1))

    one = shed([[0, 0, 0]], [0, 0, 0, 0, -1])
    two = shed([[9, 0, 0], [1, 0, 0], [-1, 0, 0]], [1, 1, 2, 0, 0])
    stray = shed([[0, 0, 0], [0, 20, 0]], [0, 0, 0, 0, 1])
    found = census([one] * 14 + [two] * 5 + [stray], match=3)
    fates = found.fate[[0, 14, 19], 0, 0].tolist()
    assert fates == [[1, 1, 1, 1, LEAVES], [1, 1, 1, 2, 2], [1, 1, 1, 1, RARE]]
    np.testing.assert_array_equal(found.volume[[0, 14]], [[4, np.nan], [3, 2]])
    assert found.position[14, 0] == pytest.approx([1 / 3, 0, 0])
