"""Footprints and magnitude limits, inferred from a redshift survey or given as HEALPix maps."""

import json
from itertools import product

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from ducc0.healpix import Healpix_Base
from hypothesis import given
from hypothesis import strategies as st

from pecvel.catalogs.schema import directions, make_catalog
from pecvel.core.render import render
from pecvel.cosmology.distances import cosmological_cz
from pecvel.cosmology.frames import even_directions, sky_angles, solar_stretch, unit_vectors
from pecvel.errors import InputError
from pecvel.fields.gravity.counts import count_survey
from pecvel.fields.gravity.depths import best_labels
from pecvel.fields.gravity.footprint import find_footprint
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.healpix import pixel_of, read_depth, read_mask
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.growth import read, survey_gravity
from sky import public
from support import succeeds

OMEGA_M, UNSEEN, RAYS = 0.3111, -1.6375e30, even_directions(20_000)


def cap(toward, glon, glat, radius):
    return toward @ unit_vectors(glon, glat) > np.cos(np.radians(radius))


def ragged(toward):
    """Limits of 12 and 11.2 with a wavy border, a hole, no far south and no plane (−∞)."""
    glat = sky_angles(toward)[1]
    limit = np.where(toward[:, 0] > 0.15 * np.sin(np.radians(6 * glat)), 12.0, 11.2)
    return np.where(cap(toward, 20, 45, 22) | (glat < -50) | (abs(glat) < 6), -np.inf, limit)


@pytest.fixture(scope="module")
def uniform():
    """Unclustered galaxies to magnitude 13, with 0.006 (h/Mpc)³ of them in all."""
    rng = np.random.default_rng(1)
    count = round(0.006 * 4 / 3 * np.pi * 170**3)
    toward, r = rng.normal(size=(count, 3)), 170 * rng.random(count) ** (1 / 3)
    toward /= np.linalg.norm(toward, axis=1)[:, None]
    cz = cosmological_cz(r, OMEGA_M)
    mag = rng.normal(-22.0, 1.0, count) + 25 + 5 * np.log10(r * solar_stretch(cz, toward))
    glon, glat = sky_angles(toward)
    return make_catalog(glon=glon, glat=glat, cz_cmb=cz, mag=mag).isel(galaxy=mag < 13)


def write_map(path, values, ordering="RING", system="G", partial=False):
    """In healpy's layout: 1024 pixels a row, or else the numbers of the pixels that are seen."""
    columns = [fits.Column("T", "1024E", array=values.reshape(-1, 1024))]
    if partial:
        seen = np.flatnonzero(values != UNSEEN)
        columns = [fits.Column("PIXEL", "J", array=seen), fits.Column("T", "E", array=values[seen])]
    keys = {"ORDERING": ordering, "COORDSYS": system, "NSIDE": round((len(values) / 12) ** 0.5)}
    keys["INDXSCHM"] = "EXPLICIT" if partial else "IMPLICIT"
    header = fits.Header({key: value for key, value in keys.items() if value})
    fits.BinTableHDU.from_columns(columns, header).writeto(path)
    return path


def pixel_centres(ordering="RING", system="G", nside=32):
    """On Galactic axes."""
    own = Healpix_Base(nside, ordering).pix2vec(np.arange(12 * nside**2))
    frame = {"G": "galactic", "C": "icrs"}[system]
    return SkyCoord(*sky_angles(own), unit="deg", frame=frame).galactic.cartesian.xyz.value.T


def assert_uniform(counts, parts):
    """In each part of the sky, near and far, the counts are the expected ones."""
    for part, far in product(parts, (False, True)):
        cells = part & ((counts.cells.distance > 110) == far)
        expected = counts.view.expected[cells].sum()
        assert expected > 25
        assert abs(counts.number[cells].sum() - expected) < 3 * expected**0.5 + 0.02 * expected


@given(st.integers(0, 10**6))
def test_two_labels_are_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    cost, length, toll = rng.normal(0, 50, (2, 8)), rng.uniform(0, 40, 12), 1 - np.eye(2)
    pairs = np.array(np.triu_indices(8, 1))[:, rng.choice(28, 12, replace=False)]

    def total(label):
        return cost[label, range(8)].sum() + length @ (label[pairs[0]] != label[pairs[1]])

    least = min(total(np.array(label)) for label in product((0, 1), repeat=8))
    assert total(best_labels(cost, pairs, length, toll, rng.integers(0, 2, 8))) < least + 1.5


def test_holes_and_depths_are_found_despite_strays(uniform):
    toward, mag = directions(uniform), uniform["mag"].values
    stray = (np.random.default_rng(2).random(len(mag)) < 0.012) & (mag > ragged(toward))
    assert stray.sum() > 300
    counts = count_survey(uniform.isel(galaxy=(mag <= ragged(toward)) | stray), OMEGA_M, 160, 8)
    found = counts.footprint
    limit = np.where(found.covers(RAYS), found.limit[pixel_of(RAYS)], -np.inf)
    assert np.isclose(limit, ragged(RAYS), rtol=0, atol=0.01).mean() > 0.96
    assert found.latitude == pytest.approx(6, abs=0.2)
    view, share = counts.view, counts.view.volume / counts.cells.volume
    assert_uniform(counts, [view.dimming < 1.1, view.dimming > 1.3, share < 0.9])
    shell = 4 / 3 * np.pi * np.ptp(counts.cells.edges**3)
    assert view.volume.sum() == pytest.approx(shell * np.isfinite(ragged(RAYS)).mean(), rel=0.02)


def test_a_smooth_gradient_of_depth_is_followed(uniform):
    toward, mag = directions(uniform), uniform["mag"].values
    kept = mag < 12 + 0.3 * toward[:, 1]
    found = find_footprint(toward[kept], mag[kept])[0]
    assert np.std(found.limit[pixel_of(RAYS)] - 0.3 * RAYS[:, 1]) < 0.06


def test_a_given_limit_is_the_faintest(uniform):
    toward, mag = directions(uniform), uniform["mag"].values
    kept = mag <= ragged(toward)
    limit = find_footprint(toward[kept], mag[kept], 11.8)[0].limit
    np.testing.assert_allclose(np.unique(limit[np.isfinite(limit)]), [11.2, 11.8], atol=0.01)


def test_counts_that_a_redshift_cut_flattens_still_end_at_the_limit():
    rng = np.random.default_rng(4)
    found = find_footprint(RAYS[::4], rng.uniform(8, 12, len(RAYS) // 4))[0]
    np.testing.assert_allclose(found.limit[found.coverage > 0], 12, atol=0.01)


def test_zeros_that_stand_for_missing_magnitudes_are_left_out(uniform):
    marked = uniform["id"] % 100 == 0
    survey = uniform.assign(mag=uniform["mag"].where(~marked, 0))
    left_out = count_survey(survey, OMEGA_M, 170, 12).left_out["implausibly luminous"]
    assert left_out == pytest.approx(int(marked.sum()), rel=0.03)


def test_voids_are_not_holes(grid):
    assert float(grid["sky_fraction"]) == pytest.approx(1 - np.sin(np.radians(5)), abs=0.003)
    np.testing.assert_allclose(grid["magnitude_limit"].dropna("pixel"), 11.75, atol=0.005)
    assert "covers 91% of the sky, to magnitude 11.75" in grid.attrs["verdict"]


def test_a_flawed_survey_gives_the_whole_ones_flow(surveys, grid, linear_power, tmp_path):
    toward, mag = directions(surveys[1]), surveys[1]["mag"].values
    lost = cap(toward, 100, 40, 25) | ((toward[:, 0] < -0.2) & (mag > 11.2))
    flawed = make_gravity(GravitySettings(), surveys[1].isel(galaxy=~lost), linear_power)
    rays, r = RAYS[::20], np.full(1000, 50.0)
    whole, part = (Gravity(g).radial_velocity(rays, r, 10) for g in (grid, flawed))
    assert np.std(part - whole) < 0.4 * np.std(whole)
    assert abs(flawed["galaxy_sigma8"] - grid["galaxy_sigma8"]) < 2 * grid["galaxy_sigma8_error"]
    points = (unit_vectors([100, 180, 0], [40, -30, -30]) * 100).T
    hole, shallow, deep = (
        flawed["information"].sel(x=x, y=y, z=z, method="nearest") for x, y, z in points.T
    )
    assert 0 == hole < shallow < 0.8 * deep
    render("pecvel.growth.figures.footprint", flawed, [tmp_path / "footprint.png"])


def test_a_mask_and_a_depth_map_leave_a_uniform_sky_uniform(uniform, tmp_path):
    def completeness(toward):
        return np.where(cap(toward, 200, -30, 8), 0, 0.7 + 0.3 * toward[:, 2])

    def depth(toward):
        return 12 + 0.5 * toward[:, 0]

    mask = write_map(tmp_path / "m.fits", completeness(pixel_centres(system="C")), system="C")
    limits = write_map(tmp_path / "d.fits", depth(pixel_centres("NESTED")), "NESTED")
    kept = np.random.default_rng(3).random(uniform.sizes["galaxy"]) < completeness(
        directions(uniform)
    )
    maps = read_mask(mask), read_depth(limits)
    counts = count_survey(uniform.isel(galaxy=kept), OMEGA_M, 160, 8, None, *maps)
    x, _, z = counts.view.direction.T
    assert_uniform(counts, [x > 0.4, x < -0.4, z > 0.4, z < -0.4])
    assert not counts.footprint.covers(unit_vectors([200], [-30]))
    np.testing.assert_allclose(
        counts.footprint.limit[pixel_of(RAYS[:5000])], depth(RAYS[:5000]), atol=0.03
    )


@pytest.mark.parametrize(("ordering", "system"), list(product(["RING", "NESTED"], "GC")))
@pytest.mark.parametrize("partial", [False, True])
def test_a_map_is_read_in_any_layout(tmp_path, ordering, system, partial):
    y = pixel_centres(ordering, system)[:, 1]
    path = write_map(tmp_path / "m.fits", np.where(y > 0, y, UNSEEN), ordering, system, partial)
    rays = RAYS[abs(RAYS[:, 1]) > 0.05]
    expected = np.where(rays[:, 1] > 0, rays[:, 1], np.nan)
    np.testing.assert_allclose(read_mask(path)(rays), expected, atol=0.035)


@pytest.mark.parametrize(
    ("value", "keys", "message"),
    [
        (100, {}, "from 0 to 1"),
        (0, {}, "not all 0"),
        (UNSEEN, {}, "unseen"),
        (1, {"system": None}, "COORDSYS"),
        (1, {"system": "E"}, "COORDSYS"),
        (1, {"ordering": None}, "ORDERING"),
    ],
)
def test_an_unfit_mask_is_refused(tmp_path, value, keys, message):
    with pytest.raises(InputError, match=message):
        read_mask(write_map(tmp_path / "m.fits", np.full(3072, float(value)), **keys))


def test_maps_reach_the_grid_from_python_and_are_inputs_of_the_workflow(surveys, tmp_path):
    x = pixel_centres()[:, 0]
    maps = {
        "survey_mask": write_map(tmp_path / "m.fits", np.where(x > 0, 1.0, 0.0)),
        "survey_depth": write_map(tmp_path / "d.fits", np.full(len(x), 11.6)),
    }
    grid = survey_gravity(surveys[1], cell=12, **maps)
    assert float(grid["sky_fraction"]) == pytest.approx(0.456, abs=0.01)
    np.testing.assert_allclose(grid["magnitude_limit"].dropna("pixel"), 11.6, atol=0.005)
    (tmp_path / "t.csv").touch()
    entry = {table: {"path": "t.csv"} for table in ("distances", "redshift_survey")}
    entry |= {key: path.name for key, path in maps.items()}
    (tmp_path / "my.yaml").write_text(json.dumps({"comparisons": {"a": entry}}))
    line = ("run", "growth", "--dry-run", "--printshellcmds", "--configfile=my.yaml")
    result = succeeds("pecvel", *line, cwd=tmp_path)
    plan = result.stdout + result.stderr
    assert "m.fits, d.fits" in plan
    assert '"survey_depth": "d.fits"' in plan
    assert "growth/a/footprint.pdf" in plan


def test_an_unclustered_survey_of_two_depths_is_refused(uniform, linear_power):
    survey = uniform.isel(galaxy=uniform["mag"].values <= ragged(directions(uniform)))
    with pytest.raises(InputError, match="not clustered"):
        make_gravity(GravitySettings(cell=10), survey, linear_power)


def test_2mrs_loses_only_its_plane_and_its_bulge():
    survey = read(public("2mrs/2MRS_group_member_catalog.dat"))
    found, inside = find_footprint(directions(survey), survey["mag"].values)
    # Huchra et al. (2012) leave out |b| < 5°, and |b| < 8° within 30° of the centre.
    hidden = np.sin(np.radians([5, 8])) @ [5 / 6, 1 / 6]
    assert found.coverage.mean() == pytest.approx(1 - hidden, abs=0.006)
    assert inside.mean() > 0.999
    assert np.nanmin(found.limit) == pytest.approx(11.75, abs=0.01)
