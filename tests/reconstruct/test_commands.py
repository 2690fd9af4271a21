"""The command and the workflow as a user runs them, and mocks of a real catalogue."""

import os

import numpy as np
import pytest
import xarray as xr
import yaml

from pecvel.catalogs.export import write_csv
from pecvel.catalogs.schema import directions
from pecvel.core import storage
from pecvel.reconstruct import reconstruct
from pecvel.reconstruct.figures import MAP_VIEWS as FIGURES
from pecvel.stages import replica
from sky import CF4_BYTES, gaussian_survey, serving
from support import refusal, succeeds, write_power_table

OPTIONS = {"radius": 150, "cell": 16, "sigma_v": 200, "realizations": 2, "folds": 0}


@pytest.fixture(scope="module")
def real():
    """Invented groups: none in the Galactic plane, and shallow and precise in the south."""
    table = gaussian_survey(5000, seed=4)[0]
    south = table.glat < 0
    table["mu_err"] = table.mu_err + 0.1 * ~south
    return table.isel(galaxy=(abs(table.glat) > 15) & ~(south & (table.cz_cmb > 5000)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, real):
    """Where the workflow has downloaded the groups from a loopback server, and used them."""
    folder, served = tmp_path_factory.mktemp("a folder"), tmp_path_factory.mktemp("served")
    columns = (real[name].values for name in ("id", "mu", "mu_err", "cz_cmb", "glon", "glat"))
    row = "{:7} {:6.3f} {:5.3f}{:24.0f}{:65.4f} {:8.4f}\n".format
    (served / "table4.dat").write_text("".join(map(row, *columns)))
    (served / "ReadMe").write_text(CF4_BYTES)
    with serving(served) as url:
        settings = {
            "cf4_url": url,
            "catalogs": {"groups": OPTIONS},
            "cosmology": {"power_table": str(write_power_table(folder / "power.txt"))},
            "initial_conditions": {"particles": 96, "box": 320.0},
            "simulation": {"steps": 3},
            "ranks": 1,
        }
        (folder / "small.yaml").write_text(yaml.safe_dump(settings))
        targets = ("catalogs", "results/paper/mocks/groups/observer0.nc")
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        succeeds("pecvel", "run", *targets, "--configfile=small.yaml", cwd=folder, env=environment)
    return folder


def test_the_workflow_and_the_command_make_the_same_map(folder):
    made = folder / "results/paper/catalogs/groups"
    assert all((made / f"{name}.png").stat().st_size for name in FIGURES)
    assert (made / "map.fits").exists()
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in OPTIONS.items()]
    table = "results/downloads/cf4/table4.dat"
    line = ("reconstruct", table, "--out=map.nc", "--configfile=small.yaml", *flags)
    printed = succeeds("pecvel", *line, cwd=folder).stdout
    ours, theirs = xr.load_dataset(folder / "map.nc"), xr.load_dataset(made / "map.nc")
    xr.testing.assert_allclose(ours, theirs)
    assert ours.velocity.dims == ("component", "x", "y", "z")
    assert f"{float(ours.H0):.2f} ±" in printed


@pytest.fixture(scope="module")
def mock(folder):
    return storage.read(folder / "results/paper/mocks/groups/observer0.nc").load()


def test_a_mock_copies_the_selection_and_the_errors(real):
    # Unclustered particles, so that cosmic variance hides nothing.
    count, box = 10**6, 320.0
    position = np.random.default_rng(0).uniform(0, box, (count, 3)).astype(np.float32)
    vector = ("particle", "component")
    particles = {"position": (vector, position), "velocity": (vector, 0 * position)}
    snapshot = xr.Dataset(particles, attrs={"box": box, "omega_m": 0.3})
    snapshot["id"] = ("particle", np.arange(count))
    mock = replica.run(replica.Settings(), snapshot, real, seed=1, h=0.7, observer=3)
    assert mock.sizes["galaxy"] == pytest.approx(real.sizes["galaxy"], rel=0.06)
    assert (abs(mock.glat) < 5).mean() < 0.01
    for side in (1, -1):
        theirs, ours = (c.isel(galaxy=side * c.glat > 30) for c in (real, mock))
        assert np.median(ours.cz_cmb) == pytest.approx(np.median(theirs.cz_cmb), rel=0.1)
        assert np.median(ours.mu_err) == pytest.approx(np.median(theirs.mu_err))
    pull = np.log(mock.distance / mock.true_distance) / mock.sigma_ln
    assert (np.mean(pull.values), np.std(pull.values)) == pytest.approx((0, 1), abs=0.06)


def test_a_mock_read_back_from_csv_gives_its_h0_and_field(folder, mock):
    write_csv(mock, folder / "mock.csv")
    found = reconstruct(
        folder / "mock.csv",
        cosmology={"power_table": str(folder / "power.txt")},
        **OPTIONS | {"cell": 8, "sigma_v": None, "realizations": 0, "axes": "galactic"},
        zero_point_drift=0,
    )
    assert abs(found.H0 - 100 * mock.h) < 3 * found.H0_error < 6 * mock.h
    near = mock.isel(galaxy=mock.true_distance < 60)
    direction = xr.DataArray(directions(near), dims=("galaxy", "component"))
    points = dict(zip("xyz", (direction * near.true_distance).T, strict=True))
    radial = (found.velocity.interp(points) * direction).sum("component")
    assert np.corrcoef(radial, near.true_velocity)[0, 1] > 0.4
    assert np.polyfit(radial, near.true_velocity, 1)[0] == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out=table.csv"], "would overwrite an input"),
        (["--out=map.nc", "--column=cz"], "ROLE=NAME"),
        (["--out=map.nc", "--estimator=best"], "'hybrid'"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_lost(tmp_path, arguments, cause):
    (tmp_path / "table.csv").write_text("precious")
    assert cause in refusal("pecvel", "reconstruct", "table.csv", *arguments, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
