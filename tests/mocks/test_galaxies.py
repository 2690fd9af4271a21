"""Galaxies in halos, against closed forms."""

import numpy as np
import pytest
import xarray as xr
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad

from pecvel.errors import InputError
from pecvel.mocks.galaxies.hosts import field_density
from pecvel.mocks.galaxies.magnitudes import apparent_mag
from pecvel.mocks.galaxies.population import Population
from pecvel.mocks.galaxies.settings import GalaxySettings
from random_halos import OMEGA_M, halo_box, masses
from support import periodic

MODEL = GalaxySettings(
    phi_star=0.012,
    m_star=-23.3,
    alpha=-1.1,
    bright_tail=0,
    scatter=0.8,
    satellites=0.8,
    satellite_slope=0.9,
    field_exponent=0,
    extent=1,
)
UNIVERSE = FlatLambdaCDM(100, OMEGA_M)
DENSITY = OMEGA_M * UNIVERSE.critical_density0.to_value(units.Msun / units.Mpc**3)
SMALL = halo_box(masses(60, 2e12), 60, field=5000)


def changed(**changes):
    return MODEL.model_copy(update=changes)


def brighter(limit):
    """The density of galaxies brighter than `limit`, for a Schechter function."""

    def integrand(magnitude):
        x = 10 ** (-0.4 * (magnitude - MODEL.m_star))
        return 0.4 * np.log(10) * MODEL.phi_star * x ** (MODEL.alpha + 1) * np.exp(-x)

    return quad(integrand, -28, limit)[0]


@pytest.mark.parametrize(
    ("least", "field", "exponent"),
    [(2e12, 80_000, 0), (2e12, 3000, 1), (2e13, 80_000, 0), (1e13, 0, 0), (5e10, 0, 0)],
)
def test_luminosity_function_holds_at_any_resolution(least, field, exponent):
    box, edges = 120, np.array([-24.5, -24, -23.5, -23, -22, -21, -20])
    halos = halo_box(masses(box, least), box, field)
    galaxies = Population(halos, changed(field_exponent=exponent), 1).brighter_than(-20)
    found = np.histogram(galaxies["absolute_mag"], [-30, *edges])[0]
    expected = box**3 * np.diff([0, *map(brighter, edges)])
    assert np.all(abs(found - expected) < 3.5 * np.sqrt(expected))
    assert len(np.unique(galaxies["id"])) == found.sum() == galaxies.sizes["galaxy"]
    assert len(np.unique(galaxies["position"], axis=0)) == found.sum()


def test_the_bright_tail_stretches_the_giants_alone():
    halos = halo_box(masses(300, 2e13), 300, field=1000)
    plain, tailed = (
        Population(halos, changed(scatter=0, bright_tail=tail), 1).brighter_than(-23)
        for tail in (0, 0.5)
    )
    magnitude = plain["absolute_mag"].values
    shift = tailed["absolute_mag"].values[np.isin(tailed["id"], plain["id"])] - magnitude
    giant = magnitude < -25.55
    assert giant.sum() > 3
    np.testing.assert_allclose(shift[giant], 0.5 * (magnitude[giant] + 25.05), atol=0.01)
    assert abs(shift[magnitude > -24]).max() < 0.001


def test_heavier_halos_have_brighter_centrals_with_the_stated_scatter():
    halos = halo_box(masses(120, 2e12), 120, field=1000)
    exact, scattered = (
        Population(halos, changed(scatter=scatter), 1).brighter_than(-19) for scatter in (0, 0.8)
    )
    exact, scattered = (g.isel(galaxy=(g.halo >= 0) & ~g.satellite) for g in (exact, scattered))
    assert exact.sizes["galaxy"] == halos.sizes["halo"]
    assert stats.spearmanr(exact["halo_mass"], exact["absolute_mag"]).statistic < -0.99999
    before, after = (np.log([*map(brighter, g["absolute_mag"].values)]) for g in (exact, scattered))
    assert np.std(after - before) == pytest.approx(0.8, rel=0.04)


@pytest.fixture(scope="module")
def clusters():
    """300 halos each of two masses, and their galaxies."""
    halos = halo_box(np.repeat([1e14, 8e14], 300), 300, field=1000)
    model = changed(scatter=0, velocity_bias=0.9, extent=1.2, concentration=4)
    galaxies = Population(halos, model, 2).brighter_than(-22)
    galaxies = galaxies.isel(galaxy=galaxies["halo"] >= 0)
    hosts = halos.swap_dims(halo="id").sel(id=galaxies["halo"].values)
    offset = periodic(galaxies["position"].values - hosts["position"].values, 300)
    motion = galaxies["velocity"].values - hosts["velocity"].values
    np.testing.assert_array_equal(galaxies["halo_velocity"], hosts["velocity"])
    vectors = ("galaxy", "component")
    return galaxies.assign(offset=(vectors, offset), motion=(vectors, motion))


def members(clusters, mass, satellite=True):
    return clusters.isel(galaxy=(clusters.halo_mass == mass) & (clusters.satellite == satellite))


def radius_200(mass):
    return (3 * mass / (4 * np.pi * 200 * DENSITY)) ** (1 / 3)


@pytest.mark.parametrize("mass", [1e14, 8e14])
def test_satellite_counts_are_poisson_about_the_stated_mean(clusters, mass):
    centrals = members(clusters, mass, satellite=False)
    volume = 0.8 * mass / DENSITY * (mass / 1e14) ** -0.1 * np.exp(-1e12 / mass)
    above = [brighter(magnitude) for magnitude in centrals["absolute_mag"].values]
    mean = volume * (brighter(-22) - np.array(above))
    found = (members(clusters, mass)["halo"].values == centrals["halo"].values[:, None]).sum(1)
    assert abs(found.sum() - mean.sum()) < 3 * np.sqrt(mean.sum())
    assert np.mean((found - mean) ** 2 / mean) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("mass", [1e14, 8e14])
def test_satellites_follow_an_isotropic_nfw_profile(clusters, mass):
    def enclosed(x):
        return np.log1p(4 * x) - 4 * x / (1 + 4 * x)

    offset = members(clusters, mass)["offset"].values / (1.2 * radius_200(mass))
    x = np.linalg.norm(offset, axis=1)
    assert x.max() < 1.001
    assert stats.kstest(enclosed(x) / enclosed(1), "uniform").pvalue > 0.01
    assert stats.kstest(offset[:, 2] / x, "uniform", (-1, 2)).pvalue > 0.01
    assert abs(members(clusters, mass, satellite=False)["offset"]).max() < 1e-4


@pytest.mark.parametrize("mass", [1e14, 8e14])
def test_motions_are_virial(clusters, mass):
    potential = constants.G * mass * units.Msun / (radius_200(mass) * units.Mpc)
    sigma = np.sqrt(potential / 2).to_value("km/s")
    assert members(clusters, mass)["motion"].std() == pytest.approx(0.9 * sigma, rel=0.02)
    assert members(clusters, mass, False)["motion"].std() == pytest.approx(0.2 * sigma, rel=0.08)


def test_early_types_favour_heavy_halos():
    halos = halo_box(np.repeat([1e13, 1e15], [3000, 30]), 150, field=50_000)
    galaxies = Population(halos, MODEL, 1).brighter_than(-21)
    cases = [(0, False, 0.22), (1e13, False, 0.61), (1e13, True, 0.46), (1e15, True, 0.695)]
    for mass, satellite, share in cases:
        assert members(galaxies, mass, satellite)["early"].mean() == pytest.approx(share, abs=0.025)


def test_field_galaxies_follow_a_power_of_the_density():
    halos = halo_box([1e12], 100, field=200_000)
    # A third of the particles move to the lower half, which is then twice as dense as the upper.
    halos["field_position"].values[:66_667, 0] /= 2
    x, density = halos["field_position"].values[:, 0], field_density(halos)
    assert density[abs(x - 25) < 15].mean() == pytest.approx(4 / 3, rel=0.03)
    for exponent in (0, 1):
        galaxies = Population(halos, changed(field_exponent=exponent), 1).brighter_than(-20)
        dense, sparse = (np.sum(abs(galaxies["position"].values[:, 0] - c) < 15) for c in (25, 75))
        assert dense / sparse == pytest.approx(2 ** (1 + exponent), rel=0.05)


@pytest.mark.parametrize("field", [5000, 0])
def test_the_order_of_rows_does_not_matter_but_the_seed_does(field):
    halos = halo_box(np.round(masses(60, 2e12), -11), 60, field)
    rng, model = np.random.default_rng(1), changed(field_exponent=0.5)
    shuffled = halos.isel({dim: rng.permutation(halos.sizes[dim]) for dim in ("halo", "field")})
    first, second, other = (
        Population(h, model, seed).brighter_than(-19)
        for h, seed in ((halos, 1), (shuffled, 1), (halos, 2))
    )
    xr.testing.assert_allclose(first, second, rtol=1e-6)
    assert not np.isin(other["absolute_mag"], first["absolute_mag"]).any()


def test_huge_halo_ids_give_distinct_galaxies():
    halos = SMALL.assign(id=("halo", np.arange(SMALL.sizes["halo"], dtype=np.uint64) << 53))
    ids = Population(halos, MODEL, 1).brighter_than(-19)["id"].values
    assert ids.min() >= 0
    assert len(np.unique(ids)) == len(ids)


@pytest.fixture(scope="module")
def everything():
    population = Population(SMALL, MODEL, 3)
    return population, population.brighter_than(-10)


@settings(max_examples=10)
@given(st.tuples(*[st.floats(0, 60)] * 3), st.floats(7, 14), st.floats(10, 30))
def test_an_observer_gets_exactly_the_box_galaxies_in_sight(everything, place, limit, depth):
    population, box = everything
    offset = periodic(box["position"].values - place, 60)
    r = np.linalg.norm(offset, axis=1)
    z = np.interp(r, UNIVERSE.comoving_distance(np.linspace(0, 0.02)).value, np.linspace(0, 0.02))
    mag = box["absolute_mag"].values + 5 * np.log10(r * (1 + z)) + 25 - 2.9 * z
    seen = population.seen_from(place, limit, depth)
    rows = np.isin(box["id"], seen["id"])
    xr.testing.assert_identical(seen.drop_vars("offset"), box.isel(galaxy=rows))
    np.testing.assert_allclose(seen["offset"], offset[rows], atol=1e-9)
    assert rows[(r < depth) & (mag < limit + 0.099)].all()
    assert not rows[(r > depth) | (mag > limit + 0.101)].any()
    assert box["absolute_mag"].max() == pytest.approx(MODEL.faint_limit, abs=0.01)


def test_apparent_magnitude():
    assert apparent_mag(-23, 100, 0.03 * 299792.458) == pytest.approx(12 - 0.087)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Population(halo_box([], 60, 100), MODEL, 1), "no halo"),
        (lambda: Population(SMALL.assign_attrs(box=30), MODEL, 1), "box's size"),
        (lambda: Population(SMALL, MODEL, 1).seen_from([0, 0, 0], 12, 31), "twice that wide"),
        (lambda: Population(SMALL.assign_attrs(box=3e3), MODEL, 1).brighter_than(-20), "brighter"),
        (lambda: Population(halo_box([1e14], 400, 1), MODEL, 1).brighter_than(-20), "more halos"),
        (lambda: Population(halo_box(masses(100, 3e13), 100), MODEL, 1), "too few .* takes 300 "),
    ],
)
def test_what_cannot_be_done_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
