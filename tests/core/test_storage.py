import json
import signal
import subprocess
import sys

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from pecvel import growth
from pecvel.core import interrupts, storage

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


def zero_the_middle(path, length):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(length))


@pytest.mark.parametrize("kind", ["whole", "streamed", "text"])
def test_zeros_inside_a_file_are_noticed_when_they_are_read(tmp_path, kind):
    values = np.arange(1, 10**6).astype("U6" if kind == "text" else float)
    data = xr.Dataset({"v": ("row", values)})
    rows = storage.Table(data.isel(row=slice(0)), "row", storage.Chunks(data, ["v"]), len(values))
    storage.write(rows if kind == "streamed" else data, tmp_path / "a.nc")
    xr.testing.assert_equal(storage.read(tmp_path / "a.nc").load(), data)
    zero_the_middle(tmp_path / "a.nc", 2**20)
    # Met while another file is being written, the damage is not blamed on that one's disk.
    with pytest.raises(storage.StorageError, match=r"a\.nc is corrupt"):
        storage.write(storage.read(tmp_path / "a.nc"), tmp_path / "copy.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]


@given(
    shape=st.lists(st.integers(0, 4), max_size=3),
    kind=st.sampled_from(["f4", "f8", "u4", "i8", "bool", "U3"]),
    checksums=st.booleans(),
)
def test_any_array_comes_back_with_checksums_or_without(tmp_path_factory, shape, kind, checksums):
    values = np.random.default_rng(0).integers(0, 200, shape).astype(kind)
    data = xr.Dataset({"v": (list("abc"[: len(shape)]), values)})
    path = tmp_path_factory.mktemp("arrays") / "a.nc"
    # Without, as release 0.1.0 wrote.
    storage.write(data, path) if checksums else data.to_netcdf(path, engine="netcdf4")
    with storage.read(path) as stored:
        xr.testing.assert_equal(stored, data)
        assert stored["v"].dtype.kind == values.dtype.kind or not values.size
    with netCDF4.Dataset(path) as file:
        assert file["v"].filters()["fletcher32"] == bool(checksums and shape and values.size)


INTERRUPTED = """
import signal, sys, xarray as xr
from xarray.backends.locks import CombinedLock
from pecvel.core import storage

def interrupted(lock, *fault, release=CombinedLock.__exit__):
    # A signal that comes during a long call into HDF5 is handled here, before the release.
    CombinedLock.__exit__ = release
    signal.raise_signal(number)
    release(lock, *fault)

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
for number in (signal.SIGINT, signal.SIGTERM):
    for action in (lambda data: storage.write(xr.Dataset({"w": 1}), "a.nc"), xr.Dataset.load):
        try:
            with storage.read("a.nc") as data:
                CombinedLock.__exit__ = interrupted
                action(data)
        except (KeyboardInterrupt, SystemExit) as error:
            print(type(error).__name__)
"""


def test_an_interrupt_inside_xarray_ends_the_work_and_keeps_the_earlier_result(tmp_path):
    storage.write(DATA, tmp_path / "a.nc")
    printed = subprocess.check_output([sys.executable, "-c", INTERRUPTED], cwd=tmp_path, timeout=60)
    assert printed.split() == [b"KeyboardInterrupt"] * 2 + [b"SystemExit"] * 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "a.nc"), DATA)


def test_two_commands_can_write_one_file_and_a_killed_ones_leftovers_go(tmp_path, monkeypatch):
    path, machine = tmp_path / "a.nc", interrupts.owner().partition("-")[0]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        monkeypatch.setenv(interrupts.LAUNCHED, f"{machine}-{other.pid}")
        with storage.atomic(path) as theirs:
            theirs.write_text("theirs")
            monkeypatch.delenv(interrupts.LAUNCHED)
            storage.write(DATA, path)
            xr.testing.assert_equal(xr.load_dataset(path), DATA)
        assert path.read_text() == "theirs"
        other.send_signal(signal.SIGKILL)
    kept = [tmp_path / ".a.nc.0faraway-1.partial", tmp_path / f".a.nc.b{theirs.name[5:]}"]
    for partial in (theirs, *kept):
        partial.touch()
    storage.write(DATA, path)
    assert set(tmp_path.iterdir()) == {path, *kept}


def made_with(**stages):
    return xr.Dataset(attrs={"settings": json.dumps(stages)})


def test_provenance_keeps_each_run_of_a_stage_once():
    distances = made_with(read={"path": "distances"}, power={"h": 0.7})
    survey = made_with(read={"path": "survey"}, power={"h": 0.7})
    first = xr.Dataset(attrs=storage.provenance({"fit": {}}, [distances, survey]))
    expected = {"read.1": {"path": "distances"}, "read": {"path": "survey"}, "power": {"h": 0.7}}
    assert storage.settings_of(first) == expected | {"fit": {}}
    foreign = [xr.Dataset(attrs={"settings": text}) for text in ("fast", "[1]", 3)]
    again = storage.provenance({"read": {"path": "more"}}, [first, survey, *foreign])
    paths = {key: values.get("path") for key, values in json.loads(again["settings"]).items()}
    assert (paths["read.1"], paths["read.2"], paths["read"]) == ("distances", "survey", "more")


def test_reading_a_stored_catalogue_keeps_the_settings_that_made_it(tmp_path):
    columns = {"glon": 10.0, "glat": 20.0, "cz_cmb": 7000.0, "mu": 35.0, "mu_err": 0.4}
    stored = made_with(read_catalog={"path": "raw.csv"}, calibration={"sigma_v": 123})
    stored = stored.assign({name: ("galaxy", [value]) for name, value in columns.items()})
    storage.write(stored, tmp_path / "a.nc")
    settings = storage.settings_of(growth.read(tmp_path / "a.nc"))
    assert settings["calibration"] == {"sigma_v": 123}
    assert settings["read_catalog.1"] == {"path": "raw.csv"}
    assert settings["read_catalog"]["path"] == str(tmp_path / "a.nc")
