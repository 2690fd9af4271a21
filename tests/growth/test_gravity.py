"""Gravity from a redshift survey, and from a user's grid."""

import numpy as np
import pytest
import xarray as xr
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammainc

from pecvel.catalogs.schema import directions
from pecvel.errors import InputError
from pecvel.fields.gravity.cells import SkyCells
from pecvel.fields.gravity.counts import count_survey
from pecvel.fields.gravity.files import read_gravity
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings

X, CENTRE, WIDTH = 4.0 * np.arange(-20, 21), np.array([12.0, -8.0, 4.0]), 8.0


def void():
    squared = sum((x - c) ** 2 for x, c in zip(np.ix_(X, X, X), CENTRE, strict=True))
    return -np.exp(-squared / (2 * WIDTH**2))


@given(st.floats(6, 12), st.floats(60, 130), st.floats(0, 30))
def test_cells_tile_the_sky_and_find_their_own_centres(width, radius, latitude):
    cells = SkyCells(width, radius, latitude)
    shell = 4 * np.pi / 3 * (radius**3 - cells.edges[0] ** 3) * (1 - np.sin(np.radians(latitude)))
    assert cells.volume.sum() == pytest.approx(shell)
    found = cells.locate(cells.glon, cells.glat, cells.distance)
    assert np.array_equal(found, np.arange(len(cells)))


def test_the_grid_predicts_the_simulated_velocities(surveys, grid):
    galaxies = surveys[0].isel(galaxy=surveys[0]["true_distance"].values < 100)
    predicted = Gravity(grid).radial_velocity(directions(galaxies), galaxies.true_distance.values)
    assert np.corrcoef(predicted, galaxies["true_velocity"])[0, 1] > 0.55
    # The tracers are the particles themselves.
    assert abs(grid["galaxy_sigma8"] - 0.8102) < 3 * grid["galaxy_sigma8_error"] < 0.2


def test_a_group_is_counted_at_one_redshift(surveys):
    survey = surveys[1].copy(deep=True)
    survey["group"] = ("galaxy", (np.arange(survey.sizes["galaxy"]) < 41).astype(int))
    finger = {"glon": 100.0, "glat": 50.0, "cz_cmb": np.linspace(4000, 8000, 41)}
    for name, values in finger.items():
        survey[name][:41] = values
    counts = count_survey(survey, 0.3111, 200, 6)
    assert len(set(counts.cell[:41])) == 1
    found = count_survey(survey.drop_vars("group"), 0.3111, 200, 6)
    assert len(set(found.cell[:41])) == 1
    ungrouped = count_survey(survey.assign(group=0 * survey.group), 0.3111, 200, 6)
    assert len(set(ungrouped.cell[:41])) > 5


def test_a_wider_band_toward_the_bulge_is_masked(surveys):
    survey = surveys[1]
    hidden = (abs((survey["glon"] + 180) % 360 - 180) < 30) & (abs(survey["glat"]) < 12)
    counts = count_survey(survey.isel(galaxy=~hidden.values), 0.3111, 200, 6)
    cell = counts.cells.locate(np.array([5.0, 90.0]), np.full(2, 8.0), np.full(2, 80.0))
    assert counts.observed[cell].tolist() == [False, True]


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        (lambda s: s["id"] % 20 == 0, "too few"),
        (lambda s: s["id"] % 97 < 97 * 100 ** (10.8 - s["mag"]), "not complete"),
    ],
)
def test_an_unfit_survey_is_refused(surveys, linear_power, keep, message):
    with pytest.raises(InputError, match=message):
        make_gravity(GravitySettings(), surveys[1].isel(galaxy=keep(surveys[1])), linear_power)


@pytest.mark.parametrize("kind", ["npy", "nc", "fits"])
def test_a_users_void_repels_as_gauss_says(tmp_path, kind):
    path = tmp_path / f"void.{kind}"
    if kind == "npy":
        np.save(path, void())
    elif kind == "nc":
        cube = xr.Dataset({"density": (list("xyz"), void())}, dict.fromkeys("xyz", X))
        cube.transpose("z", "x", "y").to_netcdf(path)
    else:
        keys = {f"{k}{i}": v for k, v in {"CDELT": 4.0, "CRPIX": 21}.items() for i in (1, 2, 3)}
        fits.writeto(path, void().T, fits.Header(keys))
    field = Gravity(read_gravity(path, cell=4.0 if kind == "npy" else None))
    r, toward = np.array([3.0, 25.0, 40.0]), np.tile(CENTRE / np.linalg.norm(CENTRE), (3, 1))
    offset = r - np.linalg.norm(CENTRE)
    missing = (2 * np.pi * WIDTH**2) ** 1.5 * gammainc(1.5, offset**2 / (2 * WIDTH**2))
    expected = 100 * float(field.grid["beta"]) * missing * offset / (4 * np.pi * abs(offset) ** 3)
    np.testing.assert_allclose(field.radial_velocity(toward, r), expected, rtol=0.01)
    with pytest.raises(InputError, match="beyond the edge"):
        field.radial_velocity(toward, 5 * r)
    assert field.density_or_mean(np.array([[500.0, 0, 0]])) == 1


@pytest.mark.parametrize(
    ("values", "cell", "message"),
    [
        (void(), None, "states no geometry"),
        (1 + void(), 4, "no contrast"),
        (void() * np.nan, 4, "not finite"),
        (void()[0], 4, "three axes"),
    ],
)
def test_an_unfit_grid_is_refused(tmp_path, values, cell, message):
    np.save(tmp_path / "grid.npy", values)
    with pytest.raises(InputError, match=message):
        read_gravity(tmp_path / "grid.npy", cell)
