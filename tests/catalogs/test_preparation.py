import numpy as np
import pytest
import xarray as xr
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given
from hypothesis import strategies as st

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.merging import merge
from pecvel.catalogs.preparation import prepare, with_h
from pecvel.catalogs.schema import make_catalog, variable
from pecvel.core.units import LIGHT
from pecvel.errors import InputError
from sky import solar_doppler

UNIVERSE = FlatLambdaCDM(73, 0.3)


def table(ids=None, **columns):
    labels = {n: variable(n, np.array(columns.pop(n))) for n in ("group", "survey") if n in columns}
    defaults = {"glon": 10.0, "glat": 0.0, "cz_cmb": 5000.0, "mu_err": 0.4}
    return make_catalog(ids, **defaults | columns).assign(labels)


def flow(count):
    cz = np.linspace(2000, 30_000, count)
    return table(
        cz_cmb=cz, mu=UNIVERSE.distmod(cz / LIGHT).value + 5 * np.log10(solar_doppler(10, 0))
    )


def test_pure_hubble_flow_has_no_velocities():
    survey = prepare(flow(20), 0.3, None, None)
    assert survey.h == pytest.approx(0.73)
    np.testing.assert_allclose(survey.distance, survey.redshift_distance, rtol=1e-7)
    shrink = np.exp(-((0.4 * np.log(10) / 5) ** 2) / 2)
    np.testing.assert_allclose(survey.corrected_distance, survey.distance * shrink)
    xr.testing.assert_allclose(with_h(survey, 0.6), prepare(flow(20), 0.3, None, None, h=0.6))


def test_outliers_are_flagged_kept_and_do_not_move_h():
    catalog = flow(50)
    catalog.mu[[10, 40]] += [3, -3]
    catalog.cz_cmb[:4], catalog.mu[:4] = [-300, 0, 2400, -200], [24.4, 31, 31, 36]
    survey = prepare(catalog, 0.3, None, None)
    assert list(np.flatnonzero(survey.outlier)) == [3, 10, 40]
    assert survey.h == pytest.approx(0.73)
    assert survey.redshift_distance[0] < 0


def test_groups_merge_across_longitude_zero_but_group_zero_does_not():
    catalog = table(
        glon=[359, 1, 50, 60],
        cz_cmb=[900, 1300, 5000, 900],
        mu=[31, 32, 34, 31],
        mu_err=[0.1, 0.2, 0.4, 0.4],
        group=[7, 7, 0, 0],
    )
    survey = prepare(catalog, 0.3, 1000, None)
    assert list(survey.members) == [2, 1]
    assert dropped_rows(survey) == {"below cz_min": 1}
    assert np.cos(np.radians(survey.glon[0])) == pytest.approx(1)
    found = [survey[name][0] for name in ("cz_cmb", "mu", "mu_err")]
    assert found == pytest.approx([1100, 31.2, 125**-0.5])


def test_labels_that_netcdf_left_unfilled_join_nothing():
    gaps = [7, 7, np.nan, np.nan]
    for labels in ({"group": gaps}, {"ids": gaps}):
        merged = merge(table(glon=[1, 1, 50, 200], mu=[33, 34, 35, 36], **labels))
        assert list(merged.mu) == pytest.approx([33.5, 35, 36])


def test_a_repeated_galaxy_has_one_vote_and_a_copy_none():
    rows = table([1, 1, 1, 2], cz_cmb=[5000, 5000, 5000, 6000], mu=[34, 34, 35, 36], group=[3] * 4)
    merged = merge(rows)
    assert (merged.members, merged.cz_cmb, merged.mu) == (2, 5500, pytest.approx([35]))
    assert dropped_rows(merged) == {"duplicate measurement": 1}


def test_without_ids_position_and_redshift_identify_an_object():
    merged = merge(table(cz_cmb=[5000, 5020, 9000], mu=[34, 35, 36]).drop_vars("id"))
    assert list(merged.mu) == pytest.approx([34.5, 36])


def test_a_group_modulus_repeated_for_each_member_counts_once():
    merged = merge(table(mu=[33, 33, 34, 34, 35, 35], group=[1, 1, 2, 2, 3, 3]))
    np.testing.assert_allclose(merged.mu_err, 0.4)


@given(st.floats(-1, 1))
def test_a_zero_point_does_not_leak_into_another_survey(offset):
    mu = np.array([33, 34, 35, 33, 34, 36]) + offset * np.repeat([0, 1], 3)
    errors = np.repeat([0.2, 0.3], 3)
    merged = merge(table([1, 2, 3, 1, 2, 4], mu=mu, mu_err=errors, survey=list("aaabbb")))
    assert list(merged.survey) == list("aaab")
    np.testing.assert_allclose(merged.mu, [33, 34, 35, 36 + offset])


def test_a_single_overlap_only_fixes_the_zero_point():
    merged = merge(table([1, 1], mu=[34, 35], mu_err=[0.2, 0.3], survey=["a", "b"]))
    assert (merged.mu.item(), merged.mu_err.item()) == pytest.approx((34, 0.2))


def test_a_mock_is_only_cut():
    mock = prepare(flow(10), 0.3, None, None, h=0.5).assign(group=variable("group", [1] * 10))
    cut = prepare(mock, 0.25, 3000, None)
    xr.testing.assert_equal(cut, mock.isel(galaxy=slice(1, None)))
    assert (cut.h, cut.omega_m, cut.cz_min) == (0.5, 0.3, 3000)


def test_corrected_distances_are_not_corrected_again():
    survey = prepare(flow(5), 0.3, None, None, "corrected")
    np.testing.assert_array_equal(survey.corrected_distance, survey.distance)


@pytest.mark.parametrize(
    ("catalog", "options", "message"),
    [
        (flow(3), {"cz_min": 5e4}, "no rows are left"),
        (flow(3), {"cz_min": 2, "cz_max": 1}, "must be below"),
        (flow(3), {"h": 73}, "units of 100"),
        (flow(3), {"relation": "other"}, "unknown relation"),
        (flow(3).drop_vars("mu"), {}, "no distances"),
        (table(cz_cmb=[-50], mu=25), {}, "give h"),
        (table([1, 1], glon=[1, 90], mu=34), {}, "id 1 is given to objects"),
        (table(cz_cmb=[1e3, 3e4], mu=34, group=[5, 5]), {}, "group 5 has a redshift"),
    ],
)
def test_refusals(catalog, options, message):
    with pytest.raises(InputError, match=message):
        prepare(catalog, 0.3, **{"cz_min": None, "cz_max": None} | options)
