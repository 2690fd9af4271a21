"""Groups, and the targets' own distances, on maps to which known galaxies are added."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

from pecvel import predict
from pecvel.catalogs.places import Places
from pecvel.catalogs.reading.formats import located
from pecvel.cosmology.frames import unit_vectors
from pecvel.prediction.flow import Flow
from pecvel.prediction.neighbours import Neighbours
from pecvel.prediction.posterior import GivenRedshift
from pecvel.prediction.settings import TargetSettings
from pecvel.prediction.targets import load_targets
from sky import RATE, SPECTRUM, C, solar_doppler, solve

CLUSTER, MEMBERS = (100.0, 0.0, 7000.0), 150
PER_MPC = np.degrees(1 / 70)


@pytest.fixture(scope="module")
def surveyed(mapped):
    """The map with a redshift survey: a cluster 800 km/s and 0.5 Mpc/h wide, and lone galaxies."""
    rng, lone = np.random.default_rng(0), 8000
    members = rng.normal(size=(MEMBERS, 3))
    members = CLUSTER + (members - members.mean(axis=0)) * (PER_MPC / 2, PER_MPC / 2, 800)
    others = rng.uniform(0, 360, lone), np.degrees(np.arcsin(rng.uniform(-1, 1, lone)))
    columns = np.r_[members, np.transpose([*others, rng.gamma(4, 1800, lone)])].T
    survey = dict(zip(("glon", "glat", "cz"), columns, strict=True))
    survey["group"] = np.repeat([7, 0], [MEMBERS, lone])
    return mapped.assign({f"survey_{n}": ("survey_galaxy", v) for n, v in survey.items()})


@pytest.fixture(scope="module")
def crowd(surveyed):
    return Flow.of(surveyed), Neighbours.of(surveyed)


def near_cluster(offset, cz):
    """Targets `offset` Mpc/h from its centre, with redshifts `cz` km/s above its mean."""
    offset, cz = np.broadcast_arrays(offset, cz)
    return {"glon": 100 + PER_MPC * offset, "glat": 0 * offset, "cz_cmb": 7000.0 + cz}


def test_members_are_put_at_their_clusters_distance_and_share_its_error(surveyed):
    found = predict(
        surveyed, near_cluster([0, 0.3, -0.5, 30], [0, 900, -900, 900]), covariance=True
    )
    assert (found.group_probability[:3] > 0.9).all()
    assert found.group_probability[3] < 0.1
    assert abs(found.distance[1:3] - found.distance[0]).max() < 0.6
    np.testing.assert_allclose(found.velocity[1:3] - found.velocity[0], [880, -880], atol=70)
    assert found.distance[3] - found.distance[0] > 5
    correlation = found.covariance.values[0] / (found.velocity_err[0] * found.velocity_err).values
    assert correlation[1:3].min() > 0.6 > correlation[3]


def test_a_doubtful_member_has_a_wide_error_and_draws_in_two_peaks(surveyed):
    found = predict(surveyed, near_cluster(0.3, np.arange(2000, 4500, 50)), draws=2000)
    target = found.isel(target=np.argmin(abs(found.group_probability.values - 0.5)))
    assert target.velocity_err > 700
    share = (target.velocity_draws - target.flow_velocity) / (C * target.z_cmb - CLUSTER[2])
    assert 0.3 < (share > 0.5).mean() < 0.7
    assert abs(target.velocity_draws.mean() - target.velocity) < 0.07 * target.velocity_err
    assert (abs(share - 0.5) < 0.1).mean() < 0.02
    assert float(target.velocity_draws.std()) == pytest.approx(float(target.velocity_err), rel=0.05)


def test_a_galaxy_is_not_its_own_companion(surveyed):
    glon, glat, cz = (surveyed[f"survey_{n}"].values[[0, -1]] for n in ("glon", "glat", "cz"))
    known, targets = Neighbours.of(surveyed), Places(unit_vectors(glon, glat + 0.003), cz + 40)
    near = known.candidates(targets, known.nearby(targets), 1.0)
    others = surveyed.survey_cz.values[1:MEMBERS]
    assert near.cz[(near.members > 1) & (near.target == 0)] == pytest.approx([others.mean()])
    assert cz[1] not in near.cz


def test_a_pair_is_put_at_the_redshift_of_its_brighter_galaxy(surveyed):
    pair = surveyed.copy(deep=True).assign(survey_mag=11 + 0 * surveyed.survey_cz)
    table = {"glon": [200.0, 200.2], "glat": [30.0, 30.0], "cz_cmb": [4000.0, 4200.0]}
    for name, values in table.items():
        pair[f"survey_{name.removesuffix('_cmb')}"][-2:] = values
    found = []
    for mags in ([8, 11], [11, 8]):
        pair.survey_mag[-2:] = mags
        found.append(C * predict(pair, table, leave_out=False).z_cosmo.values)
    assert abs(np.diff(found)).max() < 100 < (found[1] - found[0]).min()


def test_beyond_the_survey_a_target_moves_as_any_galaxy_may(surveyed):
    found = predict(surveyed, {"glon": [30.0] * 2, "glat": [40.0] * 2, "z_cmb": [0.02, 1]})
    prior = 100 * RATE * SPECTRUM.displacement_variance() ** 0.5
    assert found.velocity_err[0] < prior < found.velocity_err[1] < 1.5 * prior


@settings(max_examples=6)
@given(st.lists(st.tuples(st.integers(-8, 8), st.integers(-25, 25), st.booleans()), min_size=1))
def test_any_crowd_of_targets_has_a_covariance_with_an_inverse(crowd, rows):
    offset, cz, declared = np.transpose(rows + rows[:1])
    table = near_cluster(offset / 4, 100 * cz)
    places = Places(unit_vectors(table["glon"], table["glat"]), table["cz_cmb"])
    found = GivenRedshift(*crowd, places, np.where(declared, places.cz, np.nan), 30.0)
    np.testing.assert_allclose(found.covariance, found.covariance.T)
    np.testing.assert_allclose(found.covariance[0, -1], found.variance[0], rtol=1e-6)
    assert np.linalg.eigvalsh(found.covariance).min() > 0


def test_a_groups_redshift_is_not_corrected_twice(surveyed):
    table = near_cluster([0.2, 0.3], [500, 510])
    own, declared = (predict(surveyed, table, group_redshifts=said) for said in (False, True))
    np.testing.assert_allclose(declared.distance - own.distance, 4.8, atol=1.5)
    beside = table | {"cz_cmb": table["cz_cmb"] + 200, "group_cz_cmb": table["cz_cmb"]}
    # The map knows this cluster better than the table does, but not a group far from it.
    np.testing.assert_allclose(predict(surveyed, beside).distance, own.distance, atol=0.5)
    away = near_cluster([40.0], [-3000])
    told = predict(surveyed, away | {"cz_cmb": [4600.0], "group_cz_cmb": away["cz_cmb"]})
    assert abs(told.distance - predict(surveyed, away, group_redshifts=True).distance) < 0.5

    # Pantheon+ gives the first its group's redshift, and leaves the second its host's.
    z, names = table["cz_cmb"] / C, {"CID": ["a", "b"], "IDSURVEY": [1, 1], "MU_SH0ES": [35, 35]}
    helio = (1 + z + [1e-3, 0]) * solar_doppler(table["glon"], table["glat"]) - 1
    release = names | {"glon": table["glon"], "glat": table["glat"], "zCMB": z, "zHD": 2 * z}
    columns = {"glon": "glon", "glat": "glat"}
    found = predict(surveyed, release | {"zHEL": helio}, columns=columns)
    hosts = predict(surveyed, table | {"cz_cmb": C * (z + np.array([1e-3, 0]))})
    np.testing.assert_allclose(found.z_cosmo, hosts.z_cosmo, rtol=1e-3)
    np.testing.assert_allclose((1 + found.z_cosmo) * (1 + found.velocity / C), 1 + z)
    assert list(found.group_redshift) == [True, False]
    assert predict(surveyed, release, columns=columns).group_redshift.all()


def test_hosts_that_share_a_redshift_in_pantheon_plus_have_their_groups():
    # Two hosts, two supernovae of one host, a far host, a near one, and a row without a place.
    table = near_cluster([0, 1, 10, 10.02, 30, 0.5, np.nan], [0, 0, 0, 0, 0, 6, 0])
    z = table.pop("cz_cmb") / C
    helio = (1 + z) * solar_doppler(table["glon"], table["glat"]) - 1
    table |= {"zCMB": z, "zHEL": np.nan_to_num(helio, nan=0.02)}
    release = table | {"CID": list("abcdefg"), "IDSURVEY": [1] * 7, "MU_SH0ES": [35] * 7}
    reading = TargetSettings(columns={"glon": "glon", "glat": "glat"})
    found = load_targets(reading, located(release)[1])
    assert list(found.group_cz_cmb.notnull()) == [True, True] + [False] * 5


@pytest.mark.parametrize("second", ["group_cz_cmb", "cz_helio"])
def test_a_second_redshift_of_zero_is_none(second):
    table = near_cluster([0, 9], 0) | {second: [0, 6000]}
    found = load_targets(TargetSettings(), located(table)[1])
    assert list(found.group_cz_cmb.notnull()) == [False, True]
    assert found.own_cz_cmb[0] == CLUSTER[2]


def test_draws_of_a_narrow_posterior_have_its_error(crowd):
    flow, neighbours = crowd
    table = near_cluster(np.arange(20, 200, 20), -5000)
    places = Places(unit_vectors(table["glon"], table["glat"]), table["cz_cmb"])
    found = GivenRedshift(flow, neighbours, places, np.nan * places.cz, 30.0)
    drawn = found.draws(np.tile(ndtri(np.arange(0.5, 4000) / 4000), (len(places.cz), 1)))
    np.testing.assert_allclose(drawn.std(axis=1), found.variance**0.5, rtol=0.01)


def test_a_large_blueshift_keeps_an_error(crowd):
    places = Places(unit_vectors(np.full(2, 30.0), np.full(2, 40.0)), np.array([-3e3, -2e4]))
    found = GivenRedshift(*crowd, places, np.full(2, np.nan), 30.0)
    assert (found.variance > 10**2).all()


@pytest.mark.parametrize("estimator", ["hybrid", "coupled"])
def test_a_targets_own_distance_does_not_enter(galaxies, estimator):
    table = galaxies.isel(galaxy=slice(600)).drop_vars("id")
    own = np.flatnonzero((table.glat.values > 30) & (table.cz_cmb.values < 6000))
    targets = table[["glon", "glat", "cz_cmb"]].isel(galaxy=own)
    options = {"sigma_v": 200, "zero_point_drift": 0, "error_scale": 1, "outlier_share": 0}
    shift = xr.DataArray(0.25 * np.isin(np.arange(600), own), dims="galaxy")
    maps = [
        solve(table.assign(mu=table.mu + s), cell=16, estimator=estimator, **options)
        for s in (0, shift)
    ]
    fair, leaky = ([predict(m, targets, leave_out=out) for m in maps] for out in (True, False))
    assert abs(fair[0].velocity - fair[1].velocity).mean() < 10
    assert abs(leaky[0].velocity - leaky[1].velocity).mean() > 100
    assert fair[0].matched.all()
    assert len(own) <= fair[0].objects_left_out <= len(own) + 2
    assert (fair[0].velocity_err.mean() > leaky[0].velocity_err.mean() + 10).item()
    if estimator == "hybrid":
        anew = predict(solve(table.drop_isel(galaxy=own), cell=16, **options), targets)
        assert abs(anew.velocity - fair[0].velocity).max() < 15
        np.testing.assert_allclose(anew.velocity_err, fair[0].velocity_err, rtol=0.03)


def test_a_member_matches_its_group_and_a_neighbour_of_a_lone_galaxy_does_not(mapped):
    rows = np.argsort(abs(mapped.cz_cmb.values - 7000) + 100 * abs(mapped.glat.values))[:3]
    result = mapped.copy(deep=True)
    result.members[rows[0]], result.sigma_ln[rows[1]] = 12, 0.015
    at = result.isel(galaxy=rows)
    targets = {"glon": at.glon.values, "glat": at.glat.values + PER_MPC, "cz_cmb": at.cz_cmb.values}
    moving = predict(result, targets | {"cz_cmb": targets["cz_cmb"] + 600})
    assert list(moving.matched) == [True, True, False]
    assert predict(result, targets, group_redshifts=True).objects_left_out == 3
