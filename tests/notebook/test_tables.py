"""A table in memory is read as the same table in a file is."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.table import QTable, Table
from hypothesis import given
from hypothesis import strategies as st

import pecvel
from pecvel.catalogs.dropped import dropped_rows
from pecvel.core.storage import settings_of
from pecvel.errors import InputError
from sky import gaussian_survey

KINDS = {
    "DataFrame": lambda frame: frame,
    "nullable DataFrame": lambda frame: frame.convert_dtypes(),
    "DataFrame of objects": lambda frame: frame.astype(object),
    "indexed DataFrame": lambda frame: frame.set_index(frame.columns[0]),
    "Table": Table.from_pandas,
    "dict of lists": lambda frame: frame.to_dict("list"),
    "dict of Series": dict,
    "records": lambda frame: frame.to_records(index=False),
    "Dataset": lambda frame: frame.to_xarray(),
    "Dataset along galaxy": lambda frame: frame.to_xarray().rename(index="galaxy"),
}


def spirals(seed=0, count=30):
    rng = np.random.default_rng(seed)
    cz = rng.uniform(2000, 9000, count)
    columns = {
        "name": [f"NGC {n}" for n in range(count)],
        "RA": rng.uniform(0, 360, count),
        "Dec": rng.uniform(-80, 80, count),
        "cz_helio": cz,
        "mu": 5 * np.log10(cz / 72) + 25 + rng.normal(0, 0.3, count),
        "mu_err": rng.uniform(0.2, 0.4, count),
        "survey": rng.choice(["north", "south", None], count),
    }
    frame = pd.DataFrame(columns)
    frame.loc[3, "mu"] = np.nan
    return frame


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_what_the_file_gives(tmp_path, kind):
    spirals().to_csv(tmp_path / "t.csv", index=False)
    expected = pecvel.read_catalog(tmp_path / "t.csv", columns={"id": "name"})
    found = pecvel.read_catalog(KINDS[kind](spirals()), columns={"id": "name"})
    xr.testing.assert_equal(found, expected)
    assert dropped_rows(found) == dropped_rows(expected) == {"missing distance": 1}
    assert settings_of(found)["read_catalog"]["columns"] == {"id": "name"}


@given(st.integers(0, 10**6), st.sampled_from(["icrs", "galactic", "fk5", "supergalactic"]))
def test_units_and_coordinates_are_honoured(seed, frame):
    plain = spirals(seed).dropna()
    sky = SkyCoord(plain["RA"].values * u.deg, plain["Dec"].values * u.deg)
    rest = {
        "cz_helio": 1000 * plain["cz_helio"].values * u.m / u.s,
        "mu": plain["mu"].values * u.mag,
    }
    rest["mu_err"] = plain["mu_err"].values
    angles = {"ra": sky.ra.to(u.hourangle), "dec": sky.dec.to(u.rad)}
    described = {
        k: ("n", np.asarray(v), {"units": str(getattr(v, "unit", ""))})
        for k, v in (angles | rest).items()
    }
    expected = pecvel.read_catalog(plain[["RA", "Dec", *rest]])
    for table in (
        QTable({"place": sky.transform_to(frame)} | rest),
        angles | rest,
        xr.Dataset(described),
        dict(xr.Dataset(described)),
    ):
        xr.testing.assert_allclose(pecvel.read_catalog(table), expected, atol=1e-4)


def test_one_number_fills_a_column_and_attributes_declare():
    found = pecvel.read_catalog({"mu_err": 0.3 * u.mag} | dict(spirals().drop(columns="mu_err")))
    assert list(found.mu_err) == [0.3] * 29
    frame = spirals()
    frame.attrs["relation"] = "forward"
    table = Table.from_pandas(frame)
    table.meta["relation"] = "forward"
    for held in (frame, table, frame.to_xarray().assign_attrs(frame.attrs)):
        assert pecvel.read_catalog(held).attrs["relation"] == "forward"


def test_bytes_and_long_integers_with_gaps_keep_their_values():
    frame = spirals(count=5).assign(mu=34.0, survey=[b"a", b"b", b"a", b"a", None])
    frame["id"] = pd.array([2**60 + 1, 2**60 + 2, None, 4, 5], "Int64")
    found = pecvel.read_catalog(frame.drop(columns="name"))
    assert list(found["survey"].values[:2]) == ["a", "b"]
    assert list(found["id"].values[:3]) == [str(2**60 + 1), str(2**60 + 2), ""]


def test_a_table_in_memory_is_checked_and_left_as_it_was():
    frame = spirals()
    frame.loc[5, "Dec"] = 120
    before = frame.copy()
    with pytest.raises(InputError, match=r"<DataFrame>: row 6, column Dec.*--drop-bad-rows"):
        pecvel.read_catalog(frame)
    assert pecvel.read_catalog(frame, drop_bad_rows=True).sizes["galaxy"] == 28
    pd.testing.assert_frame_equal(frame, before)


def test_a_catalogue_passes_through_and_is_checked_as_its_file_is():
    mock = gaussian_survey(40, seed=1)[0].assign_attrs(relation="forward")
    bare = mock.drop_attrs().assign_attrs(mock.attrs)
    for catalog in (mock, bare, pecvel.read_catalog(spirals())):
        xr.testing.assert_identical(pecvel.read_catalog(catalog), catalog)
    mock["mu"][0] = np.nan
    assert pecvel.read_catalog(mock).sizes["galaxy"] == 39
    assert mock.sizes["galaxy"] == 40


def test_our_names_in_other_units_are_a_table_like_the_rest():
    mock = gaussian_survey(40, seed=1)[0][["glon", "glat", "cz_cmb", "mu", "mu_err"]]
    angles = {
        name: np.radians(mock[name]).drop_attrs().assign_attrs(units="rad")
        for name in ("glon", "glat")
    }
    other = mock.drop_attrs().assign(angles)
    np.testing.assert_allclose(pecvel.read_catalog(other).glon, mock.glon)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (None, "a table is a path, a DataFrame"),
        (np.zeros((5, 5)), "not ndarray"),
        ({"ra": [1, 2], "dec": [1, 2, 3]}, "columns of one length"),
        ({}, "column"),
        (spirals()[:0], "no rows"),
        (spirals().rename(columns={"mu_err": "mu"}), "two columns called mu"),
        (xr.Dataset({"density": (("x", "y"), np.zeros((2, 2)))}), "no catalogue"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(table, cause):
    with pytest.raises(InputError, match=cause):
        pecvel.read_catalog(table)
