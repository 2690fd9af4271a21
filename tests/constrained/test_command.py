"""`pecvel simulate --constrain`, the Python call, and the ensemble of the workflow."""

import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pecvel
import support
from examples import dry_run
from pecvel.constrained.ensemble import make_ensemble, view_of
from pecvel.constrained.page import page
from pecvel.core.settings import Model
from pecvel.cosmology.frames import supergalactic_rotation
from pecvel.errors import InputError
from pecvel.mocks.truth import truth_of
from support import assert_described, periodic, write_power_table

SMALL = {"particles": 24, "steps": 2, "ranks": 1}


@pytest.fixture(scope="module")
def simulated(map_file):
    noise = map_file.with_name("noise.bin")
    return pecvel.simulate(constrain=map_file, seed=4, white_noise=noise, **SMALL)


def test_a_seed_picks_the_draw_in_the_maps_box_and_cosmology(simulated, map_file, tmp_path):
    (config := tmp_path / "a.yaml").write_text("seed: 4\nconstrained: {particles: 24, steps: 2}")
    line = ("simulate", "--constrain", map_file, "--ranks", 1, "--configfile", config, "--out")
    support.pecvel(*line, tmp_path / "same.nc")
    support.pecvel(*line, tmp_path / "other.nc", "--seed", 5)
    xr.testing.assert_equal(same := xr.load_dataset(tmp_path / "same.nc"), simulated)
    assert not xr.load_dataset(tmp_path / "other.nc").equals(simulated)
    assert (same.box, same.omega_m, same.axes) == (375, 0.3, "supergalactic")
    np.testing.assert_array_equal(same.observer, [187.5] * 3)


@pytest.mark.ranks
def test_it_is_the_same_on_three_ranks(simulated, map_file, tmp_path):
    options = SMALL | {"ranks": 3, "seed": 4, "white_noise": tmp_path / "noise.bin"}
    ours = pecvel.simulate(constrain=xr.load_dataset(map_file), **options).sortby("id")
    gap = periodic((ours["position"] - simulated.sortby("id")["position"]).values, 375)
    assert np.abs(gap).max() < 0.01
    files = tmp_path / "noise.bin", map_file.with_name("noise.bin")
    np.testing.assert_allclose(*(np.fromfile(file, "f4") for file in files), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"box": 100}, "100 Mpc/h is too small for this map, which needs at least"),
        ({"box": 5000}, "the limit is 400³"),
        ({"cosmology": {"sigma8": 0.9}}, "made with sigma8 = 0.8102, not 0.9"),
        ({"power_table": "power.txt"}, "made with power_table = None"),
        ({"paired": True}, "--paired would undo --constrain"),
        ({"initial_conditions": "start.nc"}, "--constrain is fixed by --initial-conditions"),
        ({"constrain": None, "white_noise": "noise.bin"}, "give --constrain too"),
        ({"constrain": xr.Dataset({"a": 1})}, "is not a map"),
        ({"out": "a", "white_noise": "a"}, "would overwrite"),
    ],
)
def test_what_contradicts_the_map_is_refused(map_file, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        pecvel.simulate(**SMALL | {"constrain": map_file} | options)
    assert not list(tmp_path.iterdir())


def test_a_map_is_not_overwritten(map_file):
    with pytest.raises(InputError, match="would overwrite"):
        support.pecvel("simulate", "--constrain", map_file, "--out", map_file)


def test_a_power_table_is_known_by_its_numbers(map_file, tmp_path):
    settings = '{"linear_power": {"power_table": "gone.txt"}, "reconstruct": {"radius": 150}}'
    made = xr.load_dataset(map_file).assign_attrs(settings=settings)
    same, other = (write_power_table(tmp_path / f"{x}.txt", x) for x in (0.8102, 0.82))
    assert pecvel.simulate(constrain=made, power_table=str(same), **SMALL).box == 375
    with pytest.raises(InputError, match="another power than that in"):
        pecvel.simulate(constrain=made, power_table=str(other), **SMALL)


def test_a_map_of_version_0_1_0_still_constrains():
    old = Path(__file__).parents[1] / "released/map.nc"
    assert np.isfinite(pecvel.simulate(constrain=old, **SMALL)["velocity"]).all()


def test_an_ensemble_finds_a_cluster_that_was_planted_at_coma(map_file):
    made = xr.load_dataset(map_file).assign_attrs(landmarks=1)
    coma, rng, views = np.array([0.6, 70.3, 10.2]), np.random.default_rng(0), []
    centre = 100 + coma @ supergalactic_rotation()
    for members in (1000, 3000):
        position = np.r_[rng.uniform(0, 200, (200_000, 3)), rng.normal(centre, 1, (members, 3))]
        columns = {"position": np.float32(position), "velocity": np.float32(0 * position + members)}
        attrs = {"box": 200.0, "observer": np.full(3, 100.0), "axes": "galactic"}
        particles = xr.Dataset({k: (("particle", "component"), v) for k, v in columns.items()})
        places = ("halo", "component"), [centre + 1, centre - 2, centre + 20]
        halos = xr.Dataset({"position": places, "mass": ("halo", [1e13, members * 1e11, 1e16])})
        snapshot = particles.assign_attrs(attrs)
        views.append(view_of(Model(), made, snapshot, halos, truth_of(snapshot, 8)))
    ensemble = make_ensemble(Model(), made, *views)
    assert_described(ensemble)
    expected = 1 + np.array([1000, 3000]) / (200_000 / 200**3 * 4 / 3 * np.pi * 8**3)
    np.testing.assert_allclose(ensemble["cluster_density"].sel(cluster="Coma"), expected, rtol=0.03)
    np.testing.assert_allclose(ensemble["velocity"], 2000, rtol=1e-4)
    np.testing.assert_allclose(ensemble["velocity_error"], 2000 / np.sqrt(2), rtol=1e-4)
    assert float(ensemble["x"][4]) == 0
    assert "| 3 | 2.0 (1.0 to 3.0) |" in next(r for r in page(ensemble).split("\n") if "Coma" in r)
    assert "Coma" in [text.get_text() for text in pecvel.plot(ensemble).axes[0].texts]


def test_the_workflow_plans_each_draw_and_the_basins(planner, tmp_path):
    (tmp_path / "table.csv").touch()
    settings = "catalogs: {a: {path: table.csv}}\nconstrained: {draws: 3, white_noise: true}"
    (tmp_path / "a.yaml").write_text(settings)
    line = ["run", "constrained", "basins", "--configfile", "a.yaml"]
    planned, said = planner.submit(dry_run, tmp_path, line).result()
    assert planned, said
    log = (tmp_path / "dry-run.log").read_text()
    assert set(re.findall(r"seed(\d)/white_noise.bin", log)) == {"1", "2", "3"}
    assert {"find_basins", "tabulate_clusters"} <= set(re.findall(r"rule (\w+):", log))
