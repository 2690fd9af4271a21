"""The scoreboard on the real sky, for universes whose flow is known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy.io import fits

import blobs
import pecvel
from pecvel.catalogs.schema import directions
from pecvel.config.tree import Config
from pecvel.core import storage
from pecvel.cosmology.frames import supergalactic_rotation
from pecvel.errors import InputError
from pecvel.prediction.real_sky.fields import of_column, of_stored
from pecvel.prediction.real_sky.page import page
from pecvel.prediction.real_sky.published import GridFlow
from pecvel.prediction.real_sky.sample import make_sample
from pecvel.prediction.real_sky.settings import (
    FoldSettings,
    JudgeSettings,
    PublishedColumn,
    PublishedGrid,
)
from sky import POWER, gaussian_survey, moving, solve
from support import assert_described
from support import pecvel as run

OBSERVED = ["glon", "glat", "cz_cmb", "mu", "mu_err"]
POINTS = np.random.default_rng(0).normal(0, 30, (50, 3))
R = np.linalg.norm(POINTS, axis=1, keepdims=True)
FIXED = {"sigma_v": 100, "error_scale": 0.5, "zero_point_drift": 0, "outlier_share": 0}


def sample_of(table):
    return make_sample(JudgeSettings(), pecvel.read_catalog(table), POWER)


def shell(rng, count, near=40, far=60):
    points = rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True), rng.uniform(near, far, count)


def scored(folder, points, v, error, mu_err, **velocities):
    table = moving(points, v, error, mu_err)[OBSERVED].to_pandas().assign(**velocities)
    table.to_csv(path := folder / "judges.csv", index=False)
    return pecvel.score(path, {name: {"path": path, "column": name} for name in velocities})


def test_the_scores_are_those_of_a_known_flow(tmp_path):
    rng, count = np.random.default_rng(1), 2000
    toward, s = shell(rng, count)
    flow, dipole = rng.normal(0, 200, count), toward @ [200, 0, 0]
    v, error = flow + dipole + rng.normal(0, 150, count), rng.normal(0, 0.02, count)
    given = {"true": flow + dipole, "doubled": 2 * flow, "noise": rng.normal(0, 200, count)}
    # The shell is one of redshift. The edges of one in distance would tell of the velocities.
    board = scored(tmp_path, toward * (s - v / 100)[:, None], v, error, 0.02, **given)
    assert_described(board)
    free, plain = (board.sel(dipole=d, reading="redshift") for d in ("free", "none"))
    rest, whole = 150**2 + 46**2, 150**2 + 46**2 + 200**2 + 200**2 / 3
    for name, variance in {"true": rest, "dipole": rest + 200**2}.items():
        # For independent objects, the variance of a gain is 4N(1 − left/whole).
        one, error = plain.sel(field=name), np.sqrt(4 * count * (1 - variance / whole))
        assert abs(one.gain - count * np.log(whole / variance)) < 3 * error
        assert float(one.gain_error) == pytest.approx(error, rel=0.3)
    true = plain.sel(field="true", other_field="dipole")
    error = np.sqrt(4 * count * (1 - rest / (rest + 200**2)))
    assert float(true.difference_error) == pytest.approx(error, rel=0.3)
    second = plain.sel(field="dipole")
    assert (float(second.behind), float(second.behind_error)) == pytest.approx(
        (float(true.gain - second.gain), float(true.difference_error))
    )
    amplitude, doubt = (free[n].sel(field=list(given)) for n in ("amplitude", "amplitude_error"))
    assert all(abs(amplitude - [1, 0.5, 0]) < 3 * doubt)
    assert float(doubt[0]) == pytest.approx(np.sqrt(rest / count) / 200, rel=0.35)
    assert float(true.sigma_v) == pytest.approx(150, rel=0.1)
    assert plain.gain.sel(field="noise") < 0
    places = [page(board).index(f"`{name}`") for name in ("true", "dipole", "no flow", "noise")]
    assert places == sorted(places)


def test_neither_a_fitted_dipole_nor_a_matched_drift_earns_a_gain(tmp_path):
    rng, count = np.random.default_rng(4), 1000
    toward, r = shell(rng, count, 20, 140)
    drift = 0.02 * np.cos(r / 40)
    error = rng.normal(0, 0.05, count) + 5 * np.log10(1 + drift)
    points, v = toward * r[:, None], rng.normal(0, 100, count)
    board = scored(tmp_path, points, v, error, 0.05, outflow=-100 * r * drift)
    gain = board.gain.sel(dipole="none", reading="redshift")
    # With one zero point, that outflow would gain about 200.
    assert abs(gain.sel(field="outflow")) < 15
    # A dipole that had seen the distances which it predicts could only gain.
    assert gain.sel(field="dipole") < 0


def test_a_map_gains_nothing_from_the_errors_of_the_distances_that_it_holds():
    # All that this map can learn is the errors of its own distances, which a copy repeats.
    table = gaussian_survey(500, 1, mu_err=1e-6, cz=np.linspace(3000, 9000, 500))[0]
    points = directions(table) * table.true_distance.values[:, None]
    error = np.random.default_rng(2).normal(0, 0.1, 500)
    table = moving(points, np.zeros(500), error, 0.1)[OBSERVED].to_pandas()
    result = solve(pecvel.read_catalog(table), **FIXED)
    sample = sample_of(table.assign(glat=table.glat + 0.003, cz_cmb=table.cz_cmb + 30))
    fair, leaking = (
        of_stored(FoldSettings(folds=4), sample, field, field="map", seed=1)
        for field in (result, result[["velocity", "density"]])
    )
    assert (fair.folds, fair.matched, leaking.covered) == (4, 1, 1)
    assert fair.kept == pytest.approx(0.75, abs=0.03)
    assert np.corrcoef(-error, leaking.velocity[1])[0, 1] > 0.5
    assert abs(np.corrcoef(-error, fair.velocity[1])[0, 1]) < 0.15


def test_a_density_is_read_in_the_geometry_that_its_authors_publish(tmp_path):
    nodes = np.moveaxis(np.indices((32, 30, 34)), 0, -1) * 8.0 + [-128, -120, -130]
    cube = blobs.density(nodes @ supergalactic_rotation()).transpose(2, 0, 1)
    fits.writeto(path := str(tmp_path / "delta.fits"), cube)
    geometry = {"axes": "supergalactic", "cell": 8, "origin": (-128, -120, -130), "order": "zxy"}
    flow = GridFlow.published(PublishedGrid(density=path, **geometry), 0.5)
    expected = 0.5 * blobs.radial_velocity(POINTS)
    assert abs(flow.velocity(POINTS / R, R)[:, 0] - expected).max() < 0.03 * abs(expected).max()
    assert flow.density(POINTS / R, R)[:, 0] == pytest.approx(1 + blobs.density(POINTS), abs=0.01)
    assert not flow.velocity(POINTS / R, R + 300).any()


@pytest.fixture
def stretching():
    """A stored flow of (x, 2y, 3z) km/s per Mpc/h on supergalactic axes, in an unusual order."""
    nodes = xr.Dataset(coords=dict.fromkeys("xyz", np.linspace(160, -160, 41)))
    parts = xr.broadcast(nodes.x, 2 * nodes.y, 3 * nodes.z)
    velocity = xr.concat(parts, "component").transpose("z", "x", "component", "y")
    return xr.Dataset({"velocity": velocity}, attrs={"axes": "supergalactic"})


def test_a_velocity_is_the_same_in_any_layout(stretching, tmp_path):
    cube = stretching.velocity.sortby(list("xyz"))
    np.save(first := str(tmp_path / "first.npy"), cube.transpose("component", *"xyz"))
    np.save(last := str(tmp_path / "last.npy"), cube.transpose(*"zyx", "component") / 52)
    geometry = {"axes": "supergalactic", "cell": 8}
    flows = [
        GridFlow.stored(stretching),
        GridFlow.published(PublishedGrid(velocity=first, **geometry), 0.5),
        GridFlow.published(PublishedGrid(velocity=last, order="zyx", unit=52, **geometry), 0.5),
    ]
    expected = (POINTS @ supergalactic_rotation().T) ** 2 @ [1, 2, 3] / R[:, 0]
    for flow in flows:
        assert flow.velocity(POINTS / R, R)[:, 0] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda grid: grid.rename(velocity="v"), "has no velocity"),
        (lambda grid: grid.assign_coords(x=grid.x + 160), "with the observer inside"),
        (lambda grid: grid.assign_coords(y=grid.y**3), "equal steps"),
        (lambda grid: grid.assign_attrs(axes="equatorial"), "not equatorial"),
        (lambda grid: grid.assign_coords(z=grid.z.assign_attrs(units="Mpc")), "not Mpc"),
        (lambda grid: grid.assign(velocity=grid.velocity.assign_attrs(units="m/s")), "not m/s"),
        (lambda grid: grid.assign(density=abs(grid.velocity.sum("component"))), "subtract 1"),
    ],
)
def test_a_grid_that_would_be_misread_is_refused(stretching, spoil, cause):
    with pytest.raises(InputError, match=cause):
        GridFlow.stored(spoil(stretching))


def test_a_column_follows_its_rows_through_cuts_and_groups(tmp_path):
    table = gaussian_survey(80, 1, cz=np.linspace(4000, 9000, 80))[0][OBSERVED].to_pandas()
    table = table.assign(group=np.r_[0, 0, 7, 7, np.zeros(76, int)])
    table.loc[0, "mu"] = np.nan
    sample, values = sample_of(table), np.r_[10.0 * np.arange(79), np.nan]
    source = PublishedColumn(path=str(tmp_path / "given.csv"), column="v")
    pd.DataFrame({"a": 1.5, "b": 2.5, "v": values}).to_csv(source.path, index=False)
    assert list(of_column(source, sample, field="a").velocity[0]) == [10, 25, *values[4:79], 0]
    pd.DataFrame({"a": 1.5, "b": 2.5, "v": values[1:]}).to_csv(source.path, index=False)
    with pytest.raises(InputError, match="has 79 rows, and the table of the distances 80"):
        of_column(source, sample, field="a")


def test_a_file_that_is_no_field_is_refused_and_still_opens(galaxies, tmp_path):
    storage.write(galaxies.assign(note="text"), path := tmp_path / "table.nc")
    for _ in range(3):
        with pytest.raises(InputError, match="the field wrong: it is no map"):
            pecvel.score(path, {"wrong": path})


def test_the_command_ranks_a_map_between_the_truth_and_no_flow(map_file, unseen, tmp_path):
    pd.DataFrame(unseen).to_csv(path := tmp_path / "unseen.csv", index=False)
    truth = ("--velocities", f"truth={path}", "true_velocity")
    printed = run("score", path, map_file, *truth, "--out", out := tmp_path / "scores.nc")
    board = xr.load_dataset(out)
    gain = board.gain.sel(dipole="none", reading="line of sight")
    assert gain.sel(field="truth") > gain.sel(field="map") > max(gain.sel(field="dipole"), 0)
    assert printed == page(board)
    assert pecvel.plot(board).axes
    with pytest.raises(InputError, match=r"unseen\.csv"):
        run("score", path, map_file, "--out", path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"maps": ["absent"]}, "catalogs has no entry 'absent'"),
        ({"stored": {"../up": "map.nc"}}, "may hold only letters"),
        ({"velocities": {"dipole": {"path": "a", "column": 1}}}, "two fields are called 'dipole'"),
        ({"grids": {"a": {"axes": "galactic", "cell": 4}}}, "give density, velocity or both"),
        ({"grids": {"a": {"density": "a.npy", "cell": 4}}}, "axes"),
    ],
)
def test_a_scoreboard_that_cannot_be_made_is_refused(entry, cause):
    with pytest.raises(InputError, match=cause):
        Config.parse({"real_sky": {"a": {"distances": {"path": "a.csv"}} | entry}})
