"""What every method must do, on distances so precise that all are unbiased."""

import numpy as np
import pytest
import xarray as xr

import blobs
from pecvel.catalogs.export import write_csv
from pecvel.growth import grid_gravity, growth
from sky import H0, moving
from support import assert_described, choices, pecvel, toy_cosmology

BETA = 0.4
"""So small that V(s) is V(r) to a per cent, once terms in β² are set aside."""
OPTIONS = {"smoothing": 10, "zero_point_drift": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("blobs")


@pytest.fixture(scope="module")
def fit(folder):
    grid = grid_gravity(blobs.write_grid(folder / "grid.npy"), **blobs.GRID)
    options = OPTIONS | {"cosmology": toy_cosmology(folder), "scan": False}
    return lambda table, method: growth(table, grid, method=method, **options)


def assert_true(found):
    assert abs(found.beta - BETA) < 3 * found.beta_error < BETA / 3
    assert found.fsigma8 == pytest.approx(float(found.beta) * blobs.SIGMA8)
    assert abs(found.H0 - H0) < 3 * found.H0_error < 0.05 * H0


@pytest.mark.parametrize("method", choices("method"))
def test_a_method_keeps_the_contract(fit, method):
    table = blobs.survey(BETA)
    found = fit(table, method)
    assert found.fit_method == method
    assert_described(found)
    assert_true(found)

    # Against the reversed flow, the noise cancels and so do terms in β². What is left is bias.
    response = (found.beta - fit(blobs.survey(-BETA), method).beta) / 2
    assert abs(response - BETA) < found.beta_error / 2

    rows = np.random.default_rng(0).permutation(table.sizes["galaxy"])
    same = fit(table.assign(mu=table.mu + 0.5).isel(galaxy=rows), method)
    for name in ("fsigma8", "external_flow", "sigma_v"):
        assert np.all(abs(same[name] - found[name]) < 0.02 * found[f"{name}_error"]), name
    assert abs(same.H0 * 10**0.1 - found.H0) < 0.02 * found.H0_error


def test_a_distance_at_the_very_edge_of_the_grid_is_no_obstacle(fit):
    # Poor distances, which put some galaxies just inside the edge and some beyond it.
    rng = np.random.default_rng(2)
    points = blobs.galaxies(3000, rng)
    table = moving(points, rng.normal(0, 150, 3000), rng.normal(0, 0.6, 3000), 0.6)
    assert np.isfinite(fit(table, "distance").beta)


def test_the_command_takes_a_density_grid(tmp_path, monkeypatch, linear_power):
    monkeypatch.chdir(tmp_path)
    write_csv(blobs.survey(BETA), "d.csv")
    grid = ("--density-grid", blobs.write_grid("grid.npy"), "--grid-cell", blobs.CELL)
    grid += ("--grid-reach", 100, "--galaxy-sigma8", blobs.SIGMA8, "--noise-power", 100)
    pecvel("growth", "d.csv", *grid, "--smoothing", 10, "--no-scan", "--out", "g.nc")
    assert_true(xr.load_dataset("g.nc"))
