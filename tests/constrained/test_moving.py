"""Constraints that are taken from an evolved universe, and must give it back."""

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter

from pecvel.constrained.draw import make_draw
from pecvel.constrained.settings import DrawSettings
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.cell_data import CellData
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.stored import problem_variables
from pecvel.mocks.truth import truth_of
from pecvel.stages import constrained_simulation

BOX, SIZE, RADIUS = 300.0, 48, 100
NODES = np.moveaxis(np.mgrid[:SIZE, :SIZE, :SIZE] - SIZE // 2, 0, -1) * BOX / SIZE
R = np.linalg.norm(NODES, axis=-1)
SEEN, JUDGED = (R > 0) & (R < RADIUS), R < 0.7 * RADIUS
DRIFT = np.array([200.0, 0, -100])


@pytest.fixture(scope="module")
def truth(snapshot):
    return truth_of(snapshot, SIZE)


def velocities(truth, prior):
    toward = NODES[SEEN] / R[SEEN, None]
    radial = np.sum((truth["velocity"].values[:, SEEN].T + DRIFT) * toward, axis=1)
    noisy = radial + (noise := Noise(np.full(len(radial), 150.0**2))).draw(np.random.default_rng(0))
    return Data(Sightlines(prior, toward, R[SEEN], velocity=1), noisy, noise)


def counts(truth, prior):
    contrast, ones = gaussian_filter(truth["density"].values, 0.5)[SEEN] - 1, np.ones(SEEN.sum())
    nodes = np.tile(R[SEEN, None], 2)
    return CellData(NODES[SEEN] / nodes[:, :1], nodes, 0 * nodes, ones, contrast, ones).data(prior)


def evolved(truth, linear_power, observe, moved):
    theory = LinearTheory.of(linear_power)
    prior = Prior.of(theory, 1.2 * RADIUS, BOX / SIZE)
    posterior = Posterior(prior, observe(truth, prior), tolerance=1e9)
    made = xr.Dataset(problem_variables(posterior, theory.omega_m, np.arange(0)))
    draw = make_draw(DrawSettings(box=BOX), made, seed=1, moved=moved)
    settings = constrained_simulation.Settings(particles=64, steps=4)
    return truth_of(constrained_simulation.run(settings, draw).load(), SIZE)


def smooth(fields):
    return gaussian_filter(fields["density"].values, 0.6)[JUDGED]


@pytest.mark.parametrize("observe", [velocities, counts])
def test_moved_constraints_put_structures_back_in_their_places(truth, linear_power, observe):
    moved, unmoved = (evolved(truth, linear_power, observe, way) for way in (True, False))
    better, worse = (np.corrcoef(smooth(one), smooth(truth))[0, 1] for one in (moved, unmoved))
    assert better > worse + 0.05
    assert smooth(moved).std() == pytest.approx(smooth(truth).std(), rel=0.3)
    if observe is velocities:
        flow = (moved["velocity"] - truth["velocity"]).values[:, JUDGED].mean(axis=1)
        # The data are read as linear, so second-order flows of some 30 km/s are counted twice.
        assert np.linalg.norm(flow - DRIFT) < np.linalg.norm(DRIFT) / 3
