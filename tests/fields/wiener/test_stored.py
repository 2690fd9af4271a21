"""A problem that a map has stored is the same problem when it is read."""

import numpy as np
import pytest
import xarray as xr

from pecvel.core import storage
from pecvel.cosmology.frames import even_directions
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Sightlines, Stacked
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.stored import problem_variables, stored_problem
from sky import RATE, SPECTRUM

PRIOR = Prior(SPECTRUM, RATE, 100, 20)
POINTS = 50 * even_directions(20)


def posterior(objects, averages):
    """Of some of 120 correlated objects, rows that average them all, and rows of two nodes."""
    rng = np.random.default_rng(0)
    toward, r = even_directions(120), rng.uniform(10, 90, 120)
    cells = Sightlines(
        PRIOR, toward[::4], r[:60], velocity=rng.normal(size=60), density=300, start=2 * np.r_[:31]
    )
    mixing = np.vstack([np.eye(120)[objects], rng.normal(size=(2, 120))[:averages] / 10])
    rows = np.r_[objects, 120 : 120 + averages, 122:152]
    noise = Noise.stacked(Noise.full(9e4 * np.eye(120) + 2e4), Noise(np.full(32, 1e5)))
    terms = {"amplitude": Nuisance(300 * rng.normal(size=(152, 1))[rows], 0.5)}
    data = Data(
        Stacked(Mixed(mixing, Sightlines(PRIOR, toward, r, velocity=1)), cells),
        rng.normal(0, 400, 152)[rows],
        noise.only(rows),
        terms,
        {"amplitude": Field(PRIOR, PRIOR.draw(rng))},
    )
    return Posterior(PRIOR, data)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "map.nc"
    variables = problem_variables(posterior(np.arange(120), 2), 0.3, 2 * np.arange(120))
    storage.write(xr.Dataset(variables), path)
    with storage.read(path) as stored:
        return stored_problem(stored)


def test_it_has_the_same_mean(read):
    wanted = posterior(np.arange(120), 2).mean.field.velocity(POINTS)
    np.testing.assert_allclose(read[1].velocity(POINTS), wanted, atol=1e-3)
    np.testing.assert_allclose(read[0].posterior().mean.field.velocity(POINTS), wanted, atol=0.5)


def test_leaving_objects_out_is_never_having_had_them_or_their_averages(read):
    found = read[0].without(2 * np.arange(40)).posterior().mean.field.velocity(POINTS)
    wanted = posterior(np.arange(40, 120), 0).mean.field.velocity(POINTS)
    np.testing.assert_allclose(found, wanted, atol=0.5)
    assert np.abs(found - read[1].velocity(POINTS)).max() > 30
