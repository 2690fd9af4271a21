"""Results of a small mock universe, as version 0.1.0 stored them, open and serve as inputs."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from pecvel import growth
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.core import storage
from pecvel.cosmology.power import Spectrum
from pecvel.reconstruct import reconstruct
from support import pecvel, periodic, write_power_table

HERE = Path(__file__).parent
SMALL = {"radius": 150, "cell": 20, "realizations": 0}


def stored(kind):
    return xr.load_dataset(HERE / f"{kind}.nc")


@pytest.fixture
def cosmology(tmp_path):
    """The one with which the files were made."""
    return {"power_table": str(write_power_table(tmp_path / "power.txt"))}


@pytest.mark.parametrize("path", sorted(HERE.glob("*.nc")), ids=lambda path: path.stem)
def test_it_opens_whole(path):
    with storage.read(path) as ours:
        xr.testing.assert_identical(ours.load(), xr.load_dataset(path))
        assert storage.settings_of(ours)


@pytest.mark.parametrize("kind", ["catalog", "calibration"])
def test_distances_are_read_and_mapped(kind, cosmology):
    old, table = stored(kind), read_catalog(HERE / f"{kind}.nc")
    for name in ("id", "glon", "glat", "cz_cmb", "mu", "mu_err"):
        np.testing.assert_array_equal(table[name], old[name])
    found = reconstruct(HERE / f"{kind}.nc", cosmology=cosmology, **SMALL)
    if kind == "calibration":
        assert np.isnan(found.H0)
    else:
        assert abs(found.H0 - 67.66) < 3 * found.H0_error < 12


def test_a_grid_gives_the_growth_rate_that_it_gave(cosmology):
    grid = growth.grid_gravity(HERE / "gravity.nc")
    xr.testing.assert_equal(grid, stored("gravity"))
    as_then = {"zero_point_drift": 0, "error_scale": 1, "outlier_share": 0, "scan": False}
    as_then["method"] = "redshift-space"
    now = growth.growth(HERE / "catalog.nc", grid, cosmology=cosmology, **as_then)
    then = stored("growth")
    # The galaxies are the same, so only a change of method can part the two.
    for name in ("fsigma8", "H0", "external_flow"):
        assert np.all(abs(now[name] - then[name]) < then[f"{name}_error"] / 4), name


def test_a_grid_is_the_density_of_the_modified_filter(cosmology):
    options = SMALL | {"estimator": "modified", "cosmology": cosmology, "cz_max": 5500}
    found = reconstruct(HERE / "catalog.nc", density_grid=HERE / "gravity.nc", **options)
    assert abs(found.H0 - 67.66) < 3 * found.H0_error < 12


@pytest.mark.parametrize("view", ["velocities", "scan"])
def test_a_growth_fit_is_drawn(view, tmp_path):
    pecvel("draw", f"pecvel.growth.figures.{view}", HERE / "growth.nc", tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_initial_conditions_give_the_snapshot_that_they_gave(tmp_path):
    start = ("--initial-conditions", HERE / "initial_conditions.nc")
    pecvel("simulate", *start, "--ranks", 1, "--out", tmp_path / "a.nc")
    now, then = xr.load_dataset(tmp_path / "a.nc").sortby("id"), stored("snapshot").sortby("id")
    assert abs(periodic(now.position - then.position, then.box)).max() < 1e-3
    assert abs(now.velocity - then.velocity).max() < 0.1


def test_a_snapshot_is_searched_for_halos(tmp_path):
    pecvel("halos", HERE / "snapshot.nc", "--ranks", 1, "--out", tmp_path / "halos.nc")
    found, particles = xr.load_dataset(tmp_path / "halos.nc"), stored("snapshot")
    assert found.particles.sum() + found.sizes["field"] == particles.sizes["particle"]


def test_the_linear_power_has_its_amplitude():
    assert Spectrum.of(stored("linear_power")).sigma(8) == pytest.approx(0.8102, rel=1e-3)
