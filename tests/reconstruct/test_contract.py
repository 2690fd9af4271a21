"""What every estimator must do, on distances so precise that all are nearly unbiased."""

import numpy as np
import pytest
import xarray as xr

import blobs
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.schema import directions
from pecvel.reconstruct import reconstruct
from sky import H0, gaussian_survey, moving
from support import assert_described, choices, pecvel, toy_cosmology

COUNT, MU_ERR, FLOW = 600, 0.05, np.array([300.0, -200.0, 100.0])
GIVEN = {"sigma_v": 100, "error_scale": 1, "outlier_share": 0, "zero_point_drift": 0}
SMALL = {"radius": 150, "cell": 16, "realizations": 0}


@pytest.fixture(scope="module")
def tables():
    """A survey of a Gaussian flow, and the same with `FLOW` added."""
    rng = np.random.default_rng(0)
    truth = gaussian_survey(COUNT, 1, GIVEN["sigma_v"], cz=2500 * np.sqrt(rng.chisquare(3, COUNT)))[
        0
    ]
    toward, error = directions(truth), rng.normal(0, MU_ERR, COUNT)
    points, v = toward * truth.true_distance.values[:, None], truth.true_velocity.values
    return [moving(points, v + toward @ flow, error, MU_ERR) for flow in (0 * FLOW, FLOW)]


def slope_of(truth, estimate, region):
    """The slope of the truth on its estimate, and its error by a jackknife over regions."""
    products, squares = (np.bincount(region, estimate * other) for other in (truth, estimate))
    without = (products.sum() - products) / (squares.sum() - squares)
    return products.sum() / squares.sum(), without.std() * np.sqrt(len(without) - 1)


@pytest.mark.parametrize("estimator", choices("estimator"))
def test_an_estimator_keeps_the_contract(tables, estimator, tmp_path):
    options = GIVEN | SMALL | {"axes": "galactic", "cosmology": toy_cosmology(tmp_path)}
    table, rows = tables[0], np.random.default_rng(0).permutation(COUNT)
    found, flowing, same = (
        reconstruct(one, estimator=estimator, **options)
        for one in (*tables, table.assign(mu=table.mu + 0.5).isel(galaxy=rows))
    )
    assert found.estimator == estimator
    assert_described(found)

    # The truth scatters about a posterior mean, so its slope on that is 1. An even expansion
    # goes into H0 instead.
    toward, r, v = directions(table), table.true_distance.values, table.true_velocity.values
    v = v - r * (found.H0.item() / H0 - 1) * 100
    region = (toward > 0) @ [1, 2, 4] + 8 * abs(toward).argmax(axis=1)
    slope, error = slope_of(v, found.flow_velocity.values, region)
    assert abs(slope - 1) < 3 * error < 0.15
    assert abs(found.H0 - H0) < 3 * found.H0_error < 0.07 * H0

    # The data measure a uniform flow to this error, against which the prior counts for nothing.
    error = np.std(found.observed_velocity.values - found.flow_velocity.values) / np.sqrt(COUNT / 3)
    response = (flowing.bulk_flow - found.bulk_flow).sel(radius=50).values
    assert abs(response - FLOW).max() < 3 * error < 50

    assert abs(same.velocity - found.velocity).max() < 1
    assert abs(same.flow_velocity.values - found.flow_velocity.values[rows]).max() < 1
    assert abs(same.H0 * 10**0.1 - found.H0) < 0.02 * found.H0_error


def test_a_density_grid_removes_the_false_infall_to_a_wall(tmp_path, monkeypatch, linear_power):
    def wall(points):
        return 4 * np.exp(-((points[..., 0] - 35) ** 2) / (2 * 8**2)) - 0.3

    monkeypatch.chdir(tmp_path)
    rng, x = np.random.default_rng(2), blobs.CELL / 2 * np.arange(-25, 26)
    nodes = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1)
    xr.Dataset({"density": (list("xyz"), wall(nodes))}, dict.fromkeys("xyz", x)).to_netcdf("n.nc")
    points, error = blobs.galaxies(4000, rng, wall, 4), rng.normal(0, 0.35, 4000)
    write_csv(moving(points, rng.normal(0, 100, 4000), error, 0.35), "rest.csv")

    measured = points * 10 ** (error[:, None] / 5)
    inside = np.linalg.norm(measured, axis=1) < 70
    sides = [inside & (abs(measured[:, 0] - centre) < 6) for centre in (24, 48)]

    def infall(*grid):
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in (GIVEN | SMALL).items()]
        line = ("rest.csv", "--estimator=modified", *flags, "--cell=10", *grid, "--out=map.nc")
        pecvel("reconstruct", *line)
        v = xr.load_dataset("map.nc").flow_velocity.values
        return np.nanmean(v[sides[0]]) - np.nanmean(v[sides[1]])

    # A filter is less noisy than the plain means of the two sides' velocities.
    noise = 100 * np.linalg.norm(measured - points, axis=1)
    error = np.hypot(*(np.linalg.norm(noise[side]) / side.sum() for side in sides))
    assert abs(infall("--density-grid=n.nc")) < 3 * error < infall()
