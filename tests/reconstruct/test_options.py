"""Options that cannot be honoured are refused early, and the rules know all their inputs."""

import numpy as np
import pytest
import yaml

from pecvel import growth as calls
from pecvel import resources
from pecvel.cli.growth import growth
from pecvel.config.tree import Config
from pecvel.core import storage
from pecvel.cosmology.linear_power import power_of
from pecvel.errors import InputError
from pecvel.reconstruct import reconstruct
from sky import gaussian_survey
from support import refusal, succeeds, write_power_table


@pytest.fixture
def noise(tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).normal(0, 0.5, (24, 24, 24)))
    return tmp_path / "noise.npy"


def test_a_map_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 8 * 10**9)
    with pytest.raises(InputError, match="GB of memory"):
        reconstruct("unread.csv", cell=1.1)


def test_unused_options_are_refused(tmp_path, noise):
    with pytest.raises(InputError, match="coupled alone"):
        reconstruct("unread.csv", bias=3)
    storage.write(calls.grid_gravity(noise, cell=16), tmp_path / "g.nc")
    with pytest.raises(InputError, match="its own cell, reach, noise"):
        calls.grid_gravity(tmp_path / "g.nc", noise_power=5)


def test_columns_are_refused_for_a_catalogue_that_is_already_read():
    table = gaussian_survey(50, seed=4)[0]
    for call in (calls.read, reconstruct):
        with pytest.raises(InputError, match="a Dataset has fixed names"):
            call(table, columns={"cz_helio": "cz_cmb"})


def test_a_power_table_that_changes_between_calls_is_read_again(tmp_path):
    cosmology = {"power_table": str(tmp_path / "power.txt")}
    found = []
    for sigma8 in (0.81, 0.82):
        write_power_table(tmp_path / "power.txt", sigma8)
        found.append(power_of(cosmology)["power"].values)
    np.testing.assert_allclose(found[1] / found[0], (0.82 / 0.81) ** 2)


def test_growth_checks_options_first_and_keeps_its_gravity(tmp_path, noise, monkeypatch):
    def unfitted(*_, **__):
        raise InputError("no fit")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(calls, "growth", unfitted)
    storage.write(gaussian_survey(50, seed=4)[0], tmp_path / "d.nc")
    line = ["d.nc", "--out=o.nc", f"--density-grid={noise}", "--grid-cell=16", "--gravity-out=g.nc"]
    with pytest.raises(InputError, match="method"):
        growth.main([*line, "--method=typo"], standalone_mode=False)
    assert not (tmp_path / "g.nc").exists()
    with pytest.raises(InputError, match="no fit"):
        growth.main(line, standalone_mode=False)
    assert "velocity" in storage.read(tmp_path / "g.nc")


def test_an_assumed_scale_gives_growth_no_h0(tmp_path, noise):
    table = gaussian_survey(300, seed=4)[0].assign_attrs(nominal_h=0.7)
    cosmology = {"power_table": str(write_power_table(tmp_path / "power.txt"))}
    grid = calls.grid_gravity(noise, cell=16, galaxy_sigma8=1)
    found = calls.growth(table, grid, cosmology=cosmology, scan=False)
    assert np.isnan([found["H0"], found["H0_error"]]).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"catalogs": {"a": {"density_grid": "g.nc"}}}, "modified alone"),
        (
            {"comparisons": {"a": {"distances": {"path": "d"}, "density_grid": {"path": "g.npy"}}}},
            "needs galaxy_sigma8",
        ),
        ({"catalogs": {"a/b": {}}}, "may hold only"),
        ({"surveys": {"a/b": {}}}, "may hold only"),
        ({"planes": {"a/b": {"path": "p"}}}, "may hold only"),
    ],
)
def test_bad_entries_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Config.parse(settings)


@pytest.mark.parametrize("target", ["catalogs", "calibrations", "growth"])
def test_a_target_with_no_entries_says_so(tmp_path, target):
    assert "no entry under" in refusal("pecvel", "run", target, "--dry-run", cwd=tmp_path)


def test_grids_and_descriptions_are_inputs(tmp_path):
    for name in ("a.csv", "grid.nc", "b/b.dat", "b/ReadMe"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    settings = {
        "catalogs": {"a": {"path": "a.csv", "estimator": "modified", "density_grid": "grid.nc"}},
        "calibrations": {"b": {"table": {"path": "b/b.dat"}}},
    }
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings))
    line = ("run", "catalogs", "calibrations", "--dry-run", "--configfile=my.yaml")
    result = succeeds("pecvel", *line, cwd=tmp_path)
    plan = result.stdout + result.stderr
    assert "input: grid.nc" in plan
    assert "linear_power.nc, results/paper/catalogs/a/density.nc" in plan
    assert "input: b/b.dat, b/ReadMe" in plan
