"""`pecvel basins` and its Python calls, on the map of a Gaussian universe."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import pecvel
import support
from pecvel.basins.streamlines import watershed
from pecvel.basins.summary import summary
from pecvel.core import storage
from pecvel.errors import InputError
from sky import small_map


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    storage.write(small_map()[0], path := tmp_path_factory.mktemp("basins") / "map.nc")
    return path


@pytest.fixture(scope="module")
def basins(made):
    return pecvel.find_basins(made, realizations=10, places={"far": (0, 0, 900)})


@pytest.mark.parametrize(("kind", "sign"), [("attractor", 1), ("repeller", -1)])
def test_likely_fates_are_the_true_ones(basins, kind, sign):
    inside, x = basins["in_data"].values, basins["x"].values
    points = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1)
    flow = np.zeros(points.shape)
    within = np.linalg.norm(points, axis=-1) < x[-1]
    flow[within] = small_map()[1].smoothed(5).velocity(points[within], basins.attrs["axes"])
    true = watershed(sign * np.moveaxis(flow, -1, 0), inside)
    chance = basins[f"{kind}_basin_probability"].values
    sure = inside & (chance > 0.45)
    fate, end = basins[f"{kind}_basin"].values[sure], true.end_of[sure]
    ours, theirs = basins[f"{kind}_position"].values, x[0] + (x[1] - x[0]) * true.ends
    near = np.linalg.norm(ours[fate - 1] - theirs[end], axis=1) < 25
    assert np.sum(fate > 0) > 50
    assert np.mean(np.where(fate == 0, end < 0, near & (end >= 0))) > chance[sure].mean() - 0.15


def test_volumes_and_probabilities_add_up(basins):
    support.assert_described(basins)
    samples, cell = basins["attractor_samples"].values[:, basins["in_data"].values], 10**3
    listed = float((basins["attractor_volume"] * basins["attractor_probability"]).sum())
    assert listed + basins["attractor_leaving_volume"] == pytest.approx(
        cell * np.sum(samples >= 0) / 10
    )
    assert basins["place_attractor"].sel(place="far", attractor_fate=0) == 1
    chances = pecvel.basin_probabilities(basins, basins.glon, basins.glat, basins.distance)
    np.testing.assert_allclose(chances.sum("attractor_fate"), 1, rtol=1e-6)
    np.testing.assert_array_equal(chances.idxmax("attractor_fate"), basins["object_attractor"])


def test_an_attractor_lies_in_its_own_basin(basins):
    from pecvel.cosmology.frames import sky_angles, supergalactic_rotation

    place = basins["attractor_position"].values[0] @ supergalactic_rotation()
    chances = pecvel.basin_probabilities(basins, *sky_angles(place), np.linalg.norm(place))
    assert chances.idxmax("attractor_fate") == 1


def test_the_command_gives_the_same(made, basins, tmp_path):
    options = ("--realizations", 10, "--place", "far", 0, 0, 900, "--figures", tmp_path)
    printed = support.pecvel("basins", made, "--out", tmp_path / "basins.nc", *options)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "basins.nc"), basins)
    assert "far         leaves the data 100%" in printed
    assert (tmp_path / "basins.png").exists()
    with pytest.raises(InputError, match="would overwrite"):
        support.pecvel("basins", made, "--out", made)
    with pytest.raises(InputError, match="not a map"):
        pecvel.find_basins(tmp_path / "basins.nc")


def test_an_old_map_of_few_objects_has_no_basins(tmp_path):
    old = Path(__file__).parents[1] / "released/map.nc"
    storage.write(found := pecvel.find_basins(old, realizations=1, gap=1), tmp_path / "basins.nc")
    assert found.sizes["attractor"] == 0
    assert "observer    leaves the data 100%" in summary(found)
    assert pecvel.plot(tmp_path / "basins.nc").axes[0].get_title() == "attractors"
