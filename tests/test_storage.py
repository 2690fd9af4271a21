import numpy as np
import pytest
import xarray as xr

from pecvel import storage

DATA = xr.Dataset({"v": storage.described("row", np.arange(10.0), "km/s", "speed")})


def table(chunks):
    return storage.Table(DATA.isel(row=slice(0)), "row", chunks, 10)


def test_a_streamed_table_equals_one_written_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_ROWS", 3)
    storage.write(DATA, tmp_path / "whole.nc")
    storage.write(table(storage.Chunks(DATA, ["v"])), tmp_path / "streamed.nc")
    whole = xr.load_dataset(tmp_path / "whole.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "streamed.nc"), whole)
    xr.testing.assert_equal(whole, DATA)
    assert whole.attrs["format_version"] == storage.FORMAT_VERSION


def test_a_failed_write_keeps_the_earlier_result_and_leaves_nothing_else(tmp_path):
    def failing():
        yield {"v": np.zeros(4)}
        raise KeyboardInterrupt

    storage.write(DATA, tmp_path / "a.nc")
    with pytest.raises(KeyboardInterrupt):
        storage.write(table(failing()), tmp_path / "a.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "a.nc"), DATA)


def test_unreadable_files_are_named(tmp_path):
    DATA.assign_attrs(format_version=99).to_netcdf(tmp_path / "new.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "new.nc").read_bytes()[:-100])
    DATA.assign_attrs(format_version="one").to_netcdf(tmp_path / "odd.nc")
    causes = {"new": "format_version 99", "cut": "corrupt", "odd": "corrupt", "no": "not exist"}
    for name, cause in causes.items():
        with pytest.raises(storage.StorageError, match=f"{name}.nc.*{cause}"):
            storage.read(tmp_path / f"{name}.nc")
