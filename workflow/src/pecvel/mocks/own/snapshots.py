"""Snapshots from any code: any number of equal particles, in any order, with or without ids."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import Chunk, Chunks, Table, described, labels, read
from pecvel.core.tables.source import naming
from pecvel.errors import InputError
from pecvel.mocks.own import gadget
from pecvel.mocks.own.checks import FASTEST, check_filled, check_universe, number
from pecvel.mocks.own.settings import OwnSimulation
from pecvel.simulation.schema import ATTRIBUTES, COLUMNS, wrapped

_FEWEST = 8


def open_snapshot(path: str | os.PathLike[str]) -> xr.Dataset:
    """A NetCDF or Gadget snapshot in our layout, checked but not yet read."""
    with naming(path):
        Path(path).open("rb").close()
        try:
            is_gadget = gadget.is_gadget(Path(path))
        except OSError as error:
            raise InputError(
                f"it is cut off, damaged, or neither NetCDF nor Gadget's HDF5 ({error.strerror})"
            ) from None
        snapshot = gadget.open_gadget(Path(path)) if is_gadget else read(path)
        particle_count(snapshot)
        return snapshot


def snapshot_files(path: str | os.PathLike[str]) -> list[Path]:
    """The files of the snapshot that `open_snapshot` has accepted at `path`."""
    return gadget.gadget_files(Path(path)) if gadget.is_gadget(Path(path)) else [Path(path)]


def particle_count(snapshot: xr.Dataset) -> int:
    """The number of particles, once the layout has been checked."""
    for name, unit in (("position", "Mpc/h"), ("velocity", "km/s")):
        if name not in snapshot:
            raise InputError(f"it lacks the variable '{name}', so it is no snapshot")
        column = snapshot[name]
        if column.shape[1:] != (3,) or len(column) != len(snapshot["position"]):
            raise InputError("position and velocity must have dimensions (particle, component)")
        stated = str(column.attrs.get("units") or unit)
        if column.dtype.kind not in "iuf" or (stated != unit and not _means(stated, unit)):
            raise InputError(f"{name} must be numbers in {unit}, not {column.dtype} in {stated}")
    count = len(snapshot["position"])
    if "id" in snapshot and (snapshot["id"].shape != (count,) or not _is_whole(snapshot["id"])):
        raise InputError("id must be one integer for each particle, or be left out")
    if "mass" in snapshot and snapshot["mass"].size > 1 and _varies(snapshot["mass"]):
        raise InputError("it has unequal masses, as a table of halos has; particles must be equal")
    for name in ATTRIBUTES:
        number(snapshot.attrs, name, most=1 if name == "omega_m" else np.inf)
    if count < _FEWEST:
        raise InputError(f"it has {count} particles, but a box needs at least {_FEWEST}")
    return count


def _means(stated: str, unit: str) -> bool:
    # Imported here, as astropy would take every rank a second to load.
    from pecvel.mocks.own.units import unit_size

    return bool(np.isclose(unit_size(stated, unit) or 0, 1))


def _varies(column: xr.DataArray) -> bool:
    return bool(np.ptp(column[:: len(column) // 1000 + 1].values) > 0)


def _is_whole(ids: xr.DataArray) -> bool:
    # xarray turns integers into floats if the file declares a fill value.
    return np.dtype(ids.encoding.get("dtype", ids.dtype)).kind in "iu"


def id_width(snapshot: xr.Dataset) -> int:
    """The bytes of an unsigned integer that holds any of the snapshot's ids."""
    wide = snapshot["id"].dtype.itemsize > 4 if "id" in snapshot else False
    return 8 if wide or len(snapshot["position"]) >= 2**32 else 4


class CheckedChunks:
    """Some `rows` of a snapshot in our types, inside the box. Missing ids count the rows.

    `low` and `high` bound the positions that have been read, as the file has them, on each axis.
    """

    def __init__(self, snapshot: xr.Dataset, rows: range) -> None:
        self._chunks = Chunks(snapshot, [name for name in COLUMNS if name in snapshot], rows)
        self._start, self._box = rows.start, number(snapshot.attrs, "box")
        self._id_type = f"u{id_width(snapshot)}"
        self.low, self.high = np.full(3, np.inf), np.full(3, -np.inf)

    def __len__(self) -> int:
        return len(self._chunks)

    def __iter__(self) -> Iterator[Chunk]:
        start = self._start
        for chunk in self._chunks:
            ids = chunk.get("id", np.arange(start, start + len(chunk["position"])))
            _require("position", chunk["position"], start, -self._box, 2 * self._box)
            _require("velocity", chunk["velocity"], start, -FASTEST, FASTEST)
            _require("id", ids, start, 0, np.inf)
            # NumPy is far slower at reducing all three columns at once.
            self.low = np.minimum(self.low, [axis.min() for axis in chunk["position"].T])
            self.high = np.maximum(self.high, [axis.max() for axis in chunk["position"].T])
            yield {
                "position": wrapped(chunk["position"], self._box),
                "velocity": np.ascontiguousarray(chunk["velocity"], np.float32),
                "id": ids.astype(self._id_type, copy=False),
            }
            start += len(ids)


def _require(name: str, values: np.ndarray, start: int, low: float, high: float) -> None:
    if not low <= values.min() <= values.max() <= high:
        place = np.argwhere(~((values >= low) & (values <= high)))[0]
        raise InputError(
            f"the snapshot's particle in row {start + place[0]} (from 0) has the {name} "
            f"{values[tuple(place)]:g}, not one from {low:g} to {high:g}; check it and its unit"
        )


def own_particles(settings: OwnSimulation, omega_m: float) -> xr.Dataset:
    """The user's snapshot, unread; refused unless it is of today and of a universe of `omega_m`."""
    snapshot = open_snapshot(str(settings.snapshot))
    with naming(settings.snapshot):
        check_universe(snapshot.attrs, omega_m)
    return snapshot


@stamped("own_simulation")
def import_snapshot(settings: OwnSimulation, *, omega_m: float) -> Table:
    """The user's snapshot as one of ours, which every rule can read. It is streamed."""
    snapshot = own_particles(settings, omega_m)
    count, attrs = len(snapshot["position"]), {n: number(snapshot.attrs, n) for n in ATTRIBUTES}
    with naming(settings.snapshot):
        first = next(iter(CheckedChunks(snapshot, range(1))))
    columns = {
        name: described(dims, first[name][:0], units, "particle id" if name == "id" else meaning)
        for name, (dims, units, meaning) in COLUMNS.items()
    }

    def chunks() -> Iterator[Chunk]:
        with naming(settings.snapshot):
            checked = CheckedChunks(snapshot, range(count))
            yield from track(checked, "copying particles")
            check_filled(checked.low, checked.high, count, attrs["box"])

    template = xr.Dataset(columns, {"component": labels("component", "xyz", "axis")}, attrs)
    return Table(template, "particle", chunks(), count)
