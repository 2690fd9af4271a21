"""The rules of calibration and the growth rate, in one tiny run."""

import numpy as np
import pytest
import xarray as xr
import yaml

import blobs
from pecvel import growth as calls
from pecvel.catalogs.export import write_csv
from project import rules_in
from spirals import observed
from support import assert_described, choices, succeeds, toy_cosmology

FIT = {"smoothing": 10, "zero_point_drift": 0, "scan": False}
ALONE = {"damping": 15, "sky_offset": 0, "scan": False}
MOCKS = {"particles": 64, "box": 200, "observers": 1, "distances": 2500, "redshifts": 5000}


@pytest.fixture(scope="module")
def results(tmp_path_factory, snapshot):
    folder = tmp_path_factory.mktemp("rules")
    write_csv(observed(snapshot, "inverse", share=0.1)[0], folder / "raw.csv")
    write_csv(blobs.survey(0.6), folder / "d.csv")
    grid = blobs.GRID | {"path": blobs.write_grid(folder / "grid.npy").name}
    distances = {"distances": {"path": "d.csv"}}
    settings = {
        "cosmology": toy_cosmology(folder),
        "calibrations": {"tf": {"table": {"path": "raw.csv"}, "h": 0.7}},
        "comparisons": {"blobs": distances | {"density_grid": grid}, "alone": distances},
        "growth_alone": ALONE,
        "growth": FIT,
        "gravity": {"cell": 8},
        "growth_mocks": MOCKS | {"smoothings": []},
    }
    (folder / "my.yaml").write_text(yaml.safe_dump(settings))
    targets = ("calibrations", "growth", "results/paper/growth_mocks/seed1/fsigma8.nc")
    succeeds("pecvel", "run", *targets, "--configfile", "my.yaml", cwd=folder)
    return folder / "results/paper"


def test_a_calibration_is_that_of_python(results):
    folder = results.parents[1]
    expected = calls.calibrate(folder / "raw.csv", h=0.7, cosmology=toy_cosmology(folder))
    xr.testing.assert_allclose(xr.load_dataset(results / "calibrations/tf/catalog.nc"), expected)


def test_a_comparison_is_that_of_python_and_is_drawn(results):
    folder = results.parents[1]
    grid = calls.grid_gravity(folder / "grid.npy", **blobs.GRID)
    expected = calls.growth(folder / "d.csv", grid, cosmology=toy_cosmology(folder), **FIT)
    xr.testing.assert_allclose(xr.load_dataset(results / "growth/blobs/growth.nc"), expected)
    assert (results / "growth/blobs/velocities.pdf").read_bytes().startswith(b"%PDF")


def test_an_entry_without_gravity_is_fitted_alone_and_drawn(results):
    folder = results.parents[1]
    expected = calls.growth(folder / "d.csv", cosmology=toy_cosmology(folder), **ALONE)
    xr.testing.assert_allclose(xr.load_dataset(results / "growth/alone/growth.nc"), expected)
    assert (results / "growth/alone/likelihood.pdf").read_bytes().startswith(b"%PDF")


def test_a_box_gives_its_growth_rate_and_leaves_no_particles(results):
    found = xr.load_dataset(results / "growth_mocks/seed1/fsigma8.nc")
    assert_described(found)
    assert set(found.strategy.values) >= {"true", *choices("method")} - {"rescaled"}
    assert np.isfinite(found.fsigma8).all()
    # f is Ωm^0.55 to half a per cent.
    assert found.true_fsigma8 == pytest.approx(0.3**0.55 * 0.8102, rel=0.01)
    true = found.sel(strategy="true", smoothing=10, observer=0)
    assert abs(true.fsigma8 - found.true_fsigma8) < 3 * true.fsigma8_error < found.true_fsigma8
    assert [path.name for path in results.glob("growth_mocks/*/*.nc")] == ["fsigma8.nc"]


def test_the_claims_read_an_old_ensemble_and_do_not_rerun_it(tmp_path):
    (stale := tmp_path / "results/paper/figures/growth_bias.nc").parent.mkdir(parents=True)
    stale.touch()
    line = ("pecvel", "run", "results/paper/claims.nc", "--dry-run", "--forceall")
    plan = succeeds(*line, cwd=tmp_path)
    assert "growth_bias.nc" in plan.stdout + plan.stderr
    assert not any("growth" in rule for rule in rules_in(plan.stdout + plan.stderr))
