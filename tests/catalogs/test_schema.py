"""The shared catalogue schema."""

import numpy as np
import pytest
import xarray as xr

from pecvel.catalogs.schema import column, make_catalog
from pecvel.errors import InputError


def test_catalogue_survives_a_file(tmp_path):
    catalog = make_catalog([7, 9], distance=[10, 20], redshift_distance=[-1, 22], sigma_ln=0.2)
    catalog.to_netcdf(tmp_path / "catalog.nc")
    loaded = xr.load_dataset(tmp_path / "catalog.nc")
    assert loaded.id.values.tolist() == [7, 9]
    assert column(loaded, "sigma_ln").tolist() == [0.2, 0.2]
    assert all({"units", "long_name"} <= variable.attrs.keys() for variable in loaded.values())


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"distance": [10, 0]}, "distance must be positive.*index 1"),
        ({"mag": [np.nan]}, "mag must be finite"),
        ({"distance": [1, 2], "mag": [1]}, "one length"),
        ({"distance": 5}, "one-dimensional"),
        ({"dist": [1]}, "unknown variables"),
    ],
)
def test_bad_columns(columns, message):
    with pytest.raises(InputError, match=message):
        make_catalog(**columns)


def test_real_catalogues_have_no_truth():
    with pytest.raises(InputError, match="only a mock"):
        column(make_catalog(distance=[1]), "true_distance")
