"""Surveys of one sky of galaxies, in a box of halos at random places."""

import numpy as np
import pytest
import xarray as xr

from pecvel.catalogs.export import write_csv
from pecvel.catalogs.groups import find_groups
from pecvel.catalogs.populations import early_types_with, tully_fisher_with
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.schema import heliocentric_stretch
from pecvel.config.tree import Config
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.mocks.skies.ensemble import jackknife, within_box
from pecvel.mocks.skies.settings import PRESETS, SkySettings
from pecvel.mocks.skies.surveys import observe_box
from random_halos import OMEGA_M, halo_box, masses

BOX, H, C = 200.0, 0.7, 299_792.458
FLAWS = {"outlier_share": 0.1, "drift": 0.2, "southern_offset": -0.15, "stated_errors": 0.5}


def like(name, **changes):
    return PRESETS[name].model_dump() | changes


@pytest.fixture(scope="module")
def halos():
    return halo_box(masses(BOX, 2e12), BOX, field=200_000)


def observe(halos, surveys, observer=0):
    settings = SkySettings.parse({"surveys": surveys})
    made = observe_box(settings, halos, seed=3, h=H, observers=[observer], role="judging")
    return {one.attrs["survey"]: one for one in made}


@pytest.fixture(scope="module")
def sky(halos):
    more = {"flawed": like("galaxy-tf", flaws=FLAWS), "many": like("galaxy-sn", share=0.2)}
    return observe(halos, PRESETS | more)


def modulus_error(mock):
    true = mock.true_distance * heliocentric_stretch(mock) * (1 + mock.true_velocity / C) / H
    return (mock.mu - 5 * np.log10(true) - 25).values


def shared(first, second):
    _, ours, theirs = np.intersect1d(first.id, second.id, return_indices=True)
    return first.isel(galaxy=ours), second.isel(galaxy=theirs)


def test_surveys_see_the_same_galaxies_at_exact_redshifts(sky):
    spirals, redshifts = shared(sky["galaxy-tf"], sky["galaxy-2mrs"])
    assert spirals.sizes["galaxy"] == sky["galaxy-tf"].sizes["galaxy"]
    for name in ("glon", "glat", "cz_cmb", "group", "true_distance"):
        xr.testing.assert_equal(spirals[name], redshifts[name])
    cosmological = (C + redshifts.cz_cmb) / (1 + redshifts.true_velocity / C) - C
    np.testing.assert_allclose(
        comoving_distance(cosmological, OMEGA_M), redshifts.true_distance, atol=1e-3
    )
    assert "mu" not in redshifts
    assert (redshifts.role, redshifts.box_seed) == ("judging", 3)


def test_groups_come_from_the_finder_and_what_an_observer_has(sky, tmp_path):
    write_csv(sky["galaxy-2mrs"], tmp_path / "survey.csv")
    table = read_catalog(tmp_path / "survey.csv")
    assert not any(name.startswith("true_") for name in table.variables)
    assert np.array_equal(find_groups(table, OMEGA_M), sky["galaxy-2mrs"].group)
    redshifts, early = sky["galaxy-2mrs"], sky["galaxy-fp"]
    means = redshifts.cz_cmb.to_series().groupby(redshifts.group.values).mean()
    expected = np.where(early.group > 0, means[early.group.values], early.cz_cmb)
    np.testing.assert_allclose(early.group_cz_cmb, expected)


def test_two_depths_share_the_sky_as_in_2mpp(sky):
    deep = sky["galaxy-2mpp"]
    assert 12.49 < deep.mag.max() < 12.5
    north = deep.isel(galaxy=(abs(deep.glon - 123) < 30) & (deep.glat > 0) & (deep.glat < 39))
    assert 11.45 < north.mag.max() < 11.5
    assert abs(deep.glat).min() >= 5


def test_spirals_avoid_clusters_and_early_types_favour_them(sky):
    spirals, every, early = (
        float((sky[f"galaxy-{name}"].true_halo_mass > 1e14).mean()) for name in ("tf", "2mrs", "fp")
    )
    assert spirals < 0.35 * every < 0.25 * early
    assert sky["galaxy-fp"].true_early.all()
    assert not sky["galaxy-tf"].true_early.any()


@pytest.mark.parametrize("name", ["galaxy-tf", "galaxy-fp", "many"])
def test_the_stated_errors_are_the_true_ones(sky, name):
    pull = modulus_error(sky[name]) / sky[name].mu_err.values
    assert pull.mean() == pytest.approx(0, abs=3.5 / len(pull) ** 0.5)
    assert pull.std() == pytest.approx(1, abs=2.5 / len(pull) ** 0.5)


def test_dwarfs_scatter_more(sky):
    error, absolute = modulus_error(sky["galaxy-tf"]), sky["galaxy-tf"].true_absolute_mag.values
    assert error[absolute < -23].std() == pytest.approx(0.38, rel=0.07)
    dwarf = absolute > -21
    expected = 0.38 + 0.07 * (absolute[dwarf].mean() + 23)
    assert error[dwarf].std() == pytest.approx(expected, rel=0.1)


def test_the_raw_observables_give_the_stated_distances(sky):
    spirals, early, types = sky["flawed"], sky["galaxy-fp"], early_types_with(0.52)
    modulus = tully_fisher_with(0.38).modulus(spirals.mag, spirals.log_width)
    np.testing.assert_allclose(modulus - 5 * np.log10(H), spirals.mu, atol=1e-5)
    angle = early.log_radius - 2 * np.log10(heliocentric_stretch(early))
    distance = types.plane("dispersion").distance(angle, early.log_brightness, early.log_dispersion)
    np.testing.assert_allclose(5 * np.log10(distance / H) + 25, early.mu, atol=1e-5)
    mag = types.zero_point - 5 * angle - 2.5 * early.log_brightness
    np.testing.assert_allclose(mag, early.mag, atol=1e-5)


def test_flaws_are_all_that_sets_a_flawed_survey_apart(sky):
    from astropy.coordinates import SkyCoord

    clean, flawed = sky["galaxy-tf"], sky["flawed"]
    np.testing.assert_allclose(flawed.mu_err, clean.mu_err / 2)
    south = SkyCoord(clean.glon, clean.glat, unit="deg", frame="galactic").icrs.dec < 0
    shift = (flawed.mu - clean.mu - 0.2 * clean.cz_cmb / 1e4 + 0.15 * south).values
    outlier = flawed.true_outlier.values
    np.testing.assert_allclose(shift[~outlier], 0, atol=1e-5)
    assert outlier.mean() == pytest.approx(0.1, abs=0.015)
    assert 1.5 < abs(shift[outlier]).min() < abs(shift[outlier]).max() < 4
    assert np.mean(shift[outlier] > 0) == pytest.approx(0.5, abs=0.07)


def test_a_galaxy_keeps_its_error_whoever_looks_and_to_whatever_limit(sky, halos):
    other = observe(halos, {"x": like("galaxy-fp", mag_limit=11.5, grouped_by=None)}, 1)["x"]
    ours, theirs = shared(sky["galaxy-fp"], other)
    assert ours.sizes["galaxy"] > 300
    np.testing.assert_allclose(modulus_error(ours), modulus_error(theirs), atol=1e-4)


@pytest.fixture(scope="module")
def smooth_sky():
    """One without rich clusters, each of which moves a shell's counts by several per cent."""
    halos = halo_box(masses(BOX, 2e12).clip(max=2e13), BOX, field=200_000)
    return observe(halos, PRESETS | {"many": like("galaxy-sn", share=0.2)})


@pytest.mark.parametrize("name", ["galaxy-2mrs", "galaxy-tf", "many"])
def test_the_true_selection_has_the_shape_of_the_counts(smooth_sky, name):
    mock, edges = smooth_sky[name], np.array([25, 50, 65, 80]) + 0.25  # Midway between its radii.
    counts = np.histogram(mock.true_distance, edges)[0]
    expected = np.histogram(mock.radius, edges, weights=mock.radius**2 * mock.true_selection)[0]
    expected *= counts.sum() / expected.sum()
    # Beside Poisson's noise there is that of the groups, about 1.5% in a shell.
    assert np.all(abs(counts - expected) < 3 * np.sqrt(expected + (0.015 * expected) ** 2))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"boxes": {"judging": [4, 5]}}, "seed 4 is listed twice"),
        ({"galaxy_surveys": {"x": like("galaxy-tf")}}, "must name a redshift survey"),
        ({"galaxy_surveys": {"x": {"flaws": {"drift": 0.1}}}}, "give an indicator"),
        ({"galaxy_surveys": {"x": {"shallow_limit": 12}}}, "brighter than mag_limit"),
        ({"galaxy_surveys": {"cf4": {}}}, "rename one"),
    ],
)
def test_settings_that_cannot_hold_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Config.parse(settings)


def test_the_jackknife_leaves_out_whole_boxes():
    values, seeds = np.random.default_rng(0).normal(size=(4, 3)), np.repeat([8, 5, 6, 7], 3)
    observers = xr.Dataset({"x": ("observer", values.ravel())}, {"box_seed": ("observer", seeds)})
    mean, error = jackknife(lambda means: means.x, observers)
    assert float(mean) == pytest.approx(values.mean())
    assert float(error) == pytest.approx(values.mean(axis=1).std(ddof=1) / 2)


@pytest.mark.parametrize("box", [250, 400, 1000])
def test_the_prior_of_a_box_has_the_velocities_of_its_waves(linear_power, box):
    whole, kept = Spectrum.of(linear_power), Spectrum.of(within_box(linear_power, box))
    smoothing, n = box / 25, np.arange(-16, 17)
    k = 2 * np.pi / box * np.sqrt(sum(np.ix_(n**2, n**2, n**2))).ravel()
    k, line = k[k > 0], np.linspace(0, 4 / smoothing, 4000)
    lattice = np.sum(whole(k) * np.exp(-((k * smoothing) ** 2)) / k**2) / box**3
    full, cut = (
        np.trapezoid(power(line) * np.exp(-((line * smoothing) ** 2)), line) / (2 * np.pi**2)
        for power in (whole, kept)
    )
    assert full - cut == pytest.approx(full - lattice, rel=0.1)
