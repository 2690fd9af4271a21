"""A user's own snapshot or table of halos, as files that the tests write."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy.table import Table

from pecvel.core import storage
from pecvel.errors import InputError
from pecvel.mocks.halos.calls import find_halos
from pecvel.mocks.own.halo_table import import_halos
from pecvel.mocks.own.settings import OwnSimulation
from pecvel.mocks.own.snapshots import import_snapshot, open_snapshot
from pecvel.mocks.own.units import unit_size
from plain_halos import DENSITY, OMEGA_M, clumpy
from random_halos import halo_box, masses

BOX, H = 50.0, 0.7
SNAPSHOT = clumpy(2001, BOX, seed=3)
HALOS = halo_box(masses(BOX, 1e12), BOX).sortby("id")
UNITS = {"length_unit": "Mpc/h", "velocity_unit": "km/s", "mass_unit": "Msun/h"}


def imported(path):
    return import_snapshot(OwnSimulation(snapshot=str(path)), omega_m=OMEGA_M).load()


def write_gadget(folder, length=1e-3, counts=(2001,), dark=1.0, parameters=None, **changes):
    """`SNAPSHOT` at a = 0.96, with lengths in units of `length` Mpc/h; the last of its files."""
    header = {
        "BoxSize": BOX / length,
        "Time": 0.96,
        "Omega0": OMEGA_M,
        "NumFilesPerSnapshot": len(counts),
        "NumPart_Total": np.array([0, 2001, 0], np.uint32),
        "MassTable": [0, dark * DENSITY * BOX**3 / 2001 / 1e10, 0],
    } | changes
    for index, rows in enumerate(np.split(np.arange(2001), np.cumsum(counts))[:-1]):
        with netCDF4.Dataset(path := folder / f"snap_007.{index}.hdf5", "w") as file:
            file.createGroup("Header").setncatts({k: v for k, v in header.items() if v is not None})
            file.createGroup("Parameters").setncatts(parameters or {})
        own = SNAPSHOT.isel(particle=rows).drop_attrs()
        columns = {"Coordinates": own["position"].astype(float) / length, "ParticleIDs": own["id"]}
        if len(rows):
            dark_matter = xr.Dataset(columns | {"Velocities": own["velocity"] / 0.96**0.5})
            dark_matter.to_netcdf(path, "a", group="PartType1")
    return path


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"length": 1.0, "dark": 0.84, "counts": (700, 0, 1301)},
        {"length": 0.1, "Omega0": None}
        | {"parameters": {"Omega0": OMEGA_M, "UnitLength_in_cm": 3.0857e23}},
    ],
)
def test_a_gadget_snapshot_comes_out_in_our_units(tmp_path, monkeypatch, form):
    monkeypatch.setattr(storage, "CHUNK_ROWS", 512)
    ours = imported(path := write_gadget(tmp_path, **form))
    xr.testing.assert_allclose(ours.drop_vars("component"), SNAPSHOT, rtol=1e-6)
    np.testing.assert_array_equal(ours["id"], SNAPSHOT["id"])
    assert (ours.attrs["box"], ours.attrs["scale_factor"]) == (BOX, 0.96)
    np.testing.assert_array_equal(find_halos(path)["mass"], find_halos(SNAPSHOT)["mass"])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"dark": 0.01}, "0.01 times what Omega0 and BoxSize imply"),
        ({"UnitLength_in_cm": 3.0857e24}, "1e-09 times"),
        ({"NumFilesPerSnapshot": 2}, "snap_007.1.hdf5 is missing"),
        ({"counts": (2000,)}, "cut off: it has 2000 particles"),
        ({"Omega0": None}, "lacks the attribute 'Omega0'"),
        ({"MassTable": [0.0, 0.0]}, "one stated mass"),
        ({"Time": 0.5}, "at redshift 1,"),
    ],
)
def test_a_gadget_snapshot_that_would_mislead_is_refused(tmp_path, form, message):
    with pytest.raises(InputError, match=message):
        imported(write_gadget(tmp_path, **form))


def test_a_snapshot_may_be_centred_on_zero_in_double_precision_and_without_ids(tmp_path):
    x = SNAPSHOT["position"].astype(float)
    centred = SNAPSHOT.assign(position=x - BOX * (x > BOX / 2)).drop_vars("id")
    centred.rename_dims(particle="n").to_netcdf(tmp_path / "a.nc")
    ours = imported(tmp_path / "a.nc")
    np.testing.assert_array_equal(ours["position"], SNAPSHOT["position"])
    np.testing.assert_array_equal(ours["id"], np.arange(2001))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.drop_vars("velocity"), "lacks the variable 'velocity'"),
        (lambda s: s.transpose(), r"dimensions \(particle, component\)"),
        (lambda s: s.drop_attrs(), "lacks the attribute 'box'"),
        (lambda s: s.assign_attrs(box="50"), "'box' must be one positive number"),
        (lambda s: s.assign_attrs(box=BOX / H), "but the box is 71.4"),
        (lambda s: s.assign_attrs(box=BOX * H), "but the box is 35"),
        (lambda s: s.assign_attrs(omega_m=0.25), "set all of the section cosmology"),
        (lambda s: s.assign(position=1000 * s["position"]), "row 0 .* has the position"),
        (lambda s: s.assign(position=s["position"].assign_attrs(units="Mpc")), "in Mpc/h, not"),
        (lambda s: s.assign(velocity=s["velocity"].shift(particle=-1)), "2000 .* velocity nan"),
        (lambda s: s.assign(id=-s["id"].astype(int)), "has the id -"),
        (lambda s: s.assign(id=s["id"] / 2), "id must be one integer"),
        (lambda s: s.assign(mass=s["id"] / 2), "unequal masses"),
        (lambda s: s.isel(particle=slice(0)), "has 0 particles"),
    ],
)
def test_a_faulty_snapshot_is_refused_by_name(tmp_path, change, message):
    change(SNAPSHOT).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(InputError, match=f"a.nc: .*{message}"):
        imported(tmp_path / "a.nc")


def test_a_file_that_is_no_snapshot_or_is_cut_off_is_refused(tmp_path):
    path = write_gadget(tmp_path)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match="it is cut off"):
        open_snapshot(path)
    path.write_bytes(bytes(256))
    with pytest.raises(InputError, match="neither NetCDF nor"):
        open_snapshot(path)


@pytest.mark.parametrize(
    ("text", "target", "size"),
    [
        ("h^-1 Mpc", "Mpc/h", 1),
        ("Mpc h-1", "Mpc/h", 1),
        ("ckpc/h", "Mpc/h", 1e-3),
        ("Mpc", "Mpc/h", H),
        ("1e10 Msun/h", "Msun/h", 1e10),
        ("10^10 M_sun", "Msun/h", 1e10 * H),
        ("solMass / littleh", "Msun/h", 1),
        ("m s-1", "km/s", 1e-3),
        ("km/s", "Mpc/h", None),
        ("Mpc h", "Mpc/h", None),
        ("code units", "km/s", None),
    ],
)
def test_units_are_read_with_their_h(text, target, size):
    assert unit_size(text, target, H) == pytest.approx(size)


def frame():
    vectors = np.c_[HALOS["position"], HALOS["velocity"], HALOS["mass"]]
    return pd.DataFrame(vectors, columns=["x", "y", "z", "vx", "vy", "vz", "mass"])


def from_table(path, table=None, **settings):
    if table is not None:
        table.to_csv(path, index=False)
    settings = OwnSimulation.parse({"halo_table": str(path), "box": BOX} | settings)
    return import_halos(settings, omega_m=OMEGA_M, h=H)


def assert_same_halos(halos):
    for name in ("position", "velocity", "mass"):
        np.testing.assert_allclose(halos.sortby("mass")[name], HALOS.sortby("mass")[name], 1e-5)


def test_a_table_gives_the_same_halos_in_any_order(tmp_path):
    halos = from_table(tmp_path / "a.csv", frame(), **UNITS)
    assert_same_halos(halos)
    assert (halos.sizes["field"], halos.attrs["box"]) == (0, BOX)
    xr.testing.assert_identical(halos, from_table(tmp_path / "a.csv", frame()[::-1], **UNITS))


def test_a_tables_own_units_are_converted(tmp_path):
    table = Table.from_pandas(frame())
    for axis in "xyz":
        table[axis], table["v" + axis].unit = table[axis] * 1000 / H, "km/s"
        table[axis].unit = "kpc"
    table["logM"] = np.log10(table["mass"] / H)
    table.write(tmp_path / "a.fits")
    assert_same_halos(from_table(tmp_path / "a.fits", columns={"mass": "logM[log10(Msun)]"}))


def test_subhalos_are_left_out_and_ids_kept(tmp_path):
    hosts = frame().rename(columns={"mass": "Mvir"}).assign(ID=HALOS["id"] + 7, PID=-1)
    table = pd.concat([hosts, hosts[:9].assign(PID=0)])
    (tmp_path / "a.list").write_text("#" + table.to_csv(sep=" ", index=False))
    assert_same_halos(halos := from_table(tmp_path / "a.list", **UNITS))
    np.testing.assert_array_equal(halos["id"], HALOS["id"] + 7)


def test_netcdf_halos_are_read_and_ours_keep_their_field(tmp_path):
    HALOS.assign_attrs(omega_m=OMEGA_M).to_netcdf(tmp_path / "theirs.nc")
    assert_same_halos(from_table(tmp_path / "theirs.nc", box=None, **UNITS))
    storage.write(ours := find_halos(SNAPSHOT), tmp_path / "ours.nc")
    xr.testing.assert_equal(from_table(tmp_path / "ours.nc"), ours)
    with pytest.raises(InputError, match="its box is 50"):
        from_table(tmp_path / "ours.nc", box=60)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t, {"box": None}, "set own_simulation.box"),
        (lambda t: t, {"mass_unit": None}, "mass has no unit; set own_simulation.mass_unit"),
        (lambda t: t, {"length_unit": "km/s"}, "x has the unit 'km/s'"),
        (lambda t: t, {"length_unit": "Mpc"}, "span 3.* but the box is 50"),
        (lambda t: t, {"mass_unit": "10 Msun/h"}, "times all the matter"),
        (lambda t: t, {"snapshot": "a.nc"}, "not both"),
        (lambda t: t.rename(columns={"x": "x [kpc/h]"}), {}, "x is in kpc/h, but"),
        (lambda t: t.drop(columns="vz"), {}, "no column for vz"),
        (lambda t: t.assign(mass=t["mass"] / 1e10), {}, "not the mass of a halo"),
        (lambda t: t.assign(vx=t["vx"] * 1000), {}, "too fast"),
        (lambda t: t.assign(y=t["y"].shift()), {}, "row 1 .* column y"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, change, settings, message):
    with pytest.raises(InputError, match=message):
        from_table(tmp_path / "a.csv", change(frame()), **UNITS | settings)


def test_bad_rows_may_be_dropped_and_are_counted(tmp_path):
    table = pd.concat([frame(), frame()[:2].assign(mass=0), frame()[:1].assign(x=np.nan)])
    assert_same_halos(halos := from_table(tmp_path / "a.csv", table, drop_bad_rows=True, **UNITS))
    assert halos.attrs["dropped_rows"] == 3
