"""Codes and wrong units in raw observables and NetCDF catalogues, and an assumed scale."""

import numpy as np
import pytest
import xarray as xr

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.schema import make_catalog
from pecvel.core import storage
from pecvel.errors import InputError


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    cz = rng.uniform(3000, 9000, 200)
    return make_catalog(
        glon=rng.uniform(0, 360, 200),
        glat=rng.uniform(-90, 90, 200),
        cz_cmb=cz,
        mu=25 + 5 * np.log10(cz / 70),
        mu_err=0.4,
        mag=rng.uniform(10, 15, 200),
        log_width=rng.uniform(-0.8, 0.6, 200),
    )


def reread(table, path):
    (write_csv if path.suffix == ".csv" else storage.write)(table, path)
    return read_catalog(path)


@pytest.mark.parametrize("suffix", ["csv", "nc"])
@pytest.mark.parametrize(("zero", "codes"), [(2.4, [0, -1, 9]), (0, [-1, -9]), (0, [0] * 15)])
def test_codes_in_linewidths_are_missing(tmp_path, table, suffix, zero, codes):
    widths = table["log_width"].values + zero
    table["log_width"].values = np.r_[codes, widths[len(codes) :]]
    widths[: len(codes)] = np.nan
    np.testing.assert_array_equal(reread(table, tmp_path / f"t.{suffix}")["log_width"], widths)


def test_a_lone_eta_of_zero_is_data(tmp_path, table):
    table["log_width"][0] = 0
    assert reread(table, tmp_path / "t.csv")["log_width"][0] == 0


@pytest.mark.parametrize(("name", "shift"), [("log_width", 250), ("mag", -34)])
def test_observables_in_the_wrong_unit_are_refused(tmp_path, table, name, shift):
    with pytest.raises(InputError, match=f"column {name} has the median"):
        reread(table.assign({name: table[name] + shift}), tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("name", "value"), [("glat", 140), ("cz_cmb", -5e4), ("mu", 120), ("mu_err", -0.3)]
)
def test_netcdf_values_out_of_range_are_refused(tmp_path, table, name, value):
    table[name][3] = value
    with pytest.raises(InputError, match=f"row 4, column {name}"):
        reread(table, tmp_path / "t.nc")


def test_netcdf_loses_its_coded_rows_and_nothing_else(tmp_path, table):
    found = reread(table, tmp_path / "valid.nc")
    stamp = {key: found.attrs[key] for key in ("settings", "code_hash")}
    xr.testing.assert_identical(found, storage.read(tmp_path / "valid.nc").assign_attrs(stamp))
    table["cz_cmb"][0] = -9999
    found = reread(table, tmp_path / "coded.nc")
    assert dropped_rows(found) == {"missing redshift": 1}
    xr.testing.assert_equal(found, table.isel(galaxy=slice(1, None)))


def test_an_assumed_scale_survives_export(tmp_path, table):
    found = reread(table.assign_attrs(nominal_h=0.7, relation="forward"), tmp_path / "t.csv")
    assert (found.nominal_h, found.relation, found.sizes["galaxy"]) == (0.7, "forward", 200)
    assert "nominal_h" not in reread(table, tmp_path / "u.csv").attrs
