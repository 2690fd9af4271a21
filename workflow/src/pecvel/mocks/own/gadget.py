"""The dark matter of a Gadget or AREPO snapshot in HDF5, in our layout and units."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from pecvel.core.storage import CHUNK_ROWS, described
from pecvel.core.tables.source import cut_off
from pecvel.core.units import CRITICAL_DENSITY
from pecvel.errors import InputError
from pecvel.mocks.own.checks import number
from pecvel.simulation.schema import COLUMNS

_DARK = "PartType1"
_NAMES = {"position": "Coordinates", "velocity": "Velocities", "id": "ParticleIDs"}
_MPC, _SUN, _KM = 3.085678e24, 1.989e33, 1e5
"""In cm and g, as Gadget has them."""
_LEAST_DARK = 0.7
"""Dark matter is at least this share of all matter."""


def is_gadget(path: Path) -> bool:
    """Whether an HDF5 file has Gadget's header."""
    with netCDF4.Dataset(path) as file:
        return "Header" in file.groups


def gadget_files(path: Path) -> list[Path]:
    """All files of the snapshot of which `path` is one."""
    header = _header(path)
    if "NumFilesPerSnapshot" not in header or number(header, "NumFilesPerSnapshot") == 1:
        return [path]
    count, files = int(number(header, "NumFilesPerSnapshot")), []
    if not (parts := re.fullmatch(r"(.*)\.\d+(\.\w+)", path.name)):
        raise InputError(f"it is one of {count} files, whose names must end as in .0.hdf5")
    for index in range(count):
        files.append(path.with_name(f"{parts[1]}.{index}{parts[2]}"))
        if not files[-1].is_file():
            raise InputError(f"it is one of {count} files, of which {files[-1].name} is missing")
    return files


def open_gadget(path: Path) -> xr.Dataset:
    """The snapshot of which `path` is one file. Particles are read when they are asked for."""
    header, shapes = _header(path), {file: _layout(file) for file in gadget_files(path)}
    held = {file: columns for file, columns in shapes.items() if columns}
    if not held:
        raise InputError(f"it has no dark matter (the group {_DARK})")
    starts = np.cumsum([0, *(columns["position"][0] for columns in held.values())])
    # Older headers hold only the low 32 bits of the total.
    if (int(total := _of_dark(header, "NumPart_Total")) - int(starts[-1])) % 2**32:
        raise cut_off(f"it has {starts[-1]} particles of dark matter, and its header {total:.0f}")
    a, omega_m = number(header, "Time"), number(header, "Omega0", most=1)
    length = _length_unit(header, starts[-1] * _particle_mass(header, next(iter(held))))
    speed = number({"UnitVelocity_in_cm_per_s": _KM} | header, "UnitVelocity_in_cm_per_s") / _KM
    scales, variables = {"position": length, "velocity": speed * a**0.5, "id": None}, {}
    for name, (dims, units, long_name) in COLUMNS.items():
        dtype = np.result_type(*(columns[name][1] for columns in held.values()))
        values = _Joined(list(held), starts, _NAMES[name], dtype, scales[name])
        variables[name] = described(dims, indexing.LazilyIndexedArray(values), units, long_name)
    box = number(header, "BoxSize") * length
    return xr.Dataset(variables, attrs={"box": box, "scale_factor": a, "omega_m": omega_m})


def _header(path: Path) -> dict[str, Any]:
    """The header, and the run's parameters, among which Gadget-4 keeps its units and cosmology."""
    with netCDF4.Dataset(path) as file:
        groups = [file[name] for name in ("Parameters", "Header") if name in file.groups]
        return {key: group.getncattr(key) for group in groups for key in group.ncattrs()}


def _of_dark(header: Mapping[str, Any], name: str) -> float:
    values = np.ravel(header.get(name, ()))
    if len(values) < 2 or values.dtype.kind not in "iuf" or not np.isfinite(values[1]):
        raise InputError(f"its header lacks '{name}', with a number for each type of particle")
    return float(values[1])


def _layout(path: Path) -> dict[str, tuple[int, np.dtype[Any]]]:
    """The length and type of each column in one file; empty if that holds no dark matter."""
    with netCDF4.Dataset(path) as file:
        if _DARK not in file.groups:
            return {}
        stored = file[_DARK].variables
        if missing := [name for name in _NAMES.values() if name not in stored]:
            raise InputError(f"{path.name} lacks {_DARK}/{missing[0]}")
        count = stored["ParticleIDs"].size
        if [stored[name].shape for name in _NAMES.values()] != [(count, 3), (count, 3), (count,)]:
            raise InputError(f"{path.name} does not hold a position and a velocity for each id")
        return {ours: (count, np.dtype(stored[name].dtype)) for ours, name in _NAMES.items()}


def _particle_mass(header: Mapping[str, Any], path: Path) -> float:
    """[M☉/h]. Without a stated unit, masses are in Gadget's usual 10¹⁰ M☉/h."""
    unit = number({"UnitMass_in_g": 1e10 * _SUN} | dict(header), "UnitMass_in_g") / _SUN
    if mass := _of_dark(header, "MassTable"):
        return mass * unit
    with netCDF4.Dataset(path) as file:
        masses = file[_DARK].variables.get("Masses", np.empty(0))[:CHUNK_ROWS]
    if not len(masses) or np.ptp(masses) > 1e-4 * masses[0]:
        raise InputError("its particles of dark matter must all have one stated mass")
    return float(masses[0]) * unit


def _length_unit(header: Mapping[str, Any], dark_mass: float) -> float:
    """[Mpc/h]: the stated unit, or else kpc/h or Mpc/h, if it gives the box its mean density.

    The two differ by 10⁹ in density. The test also stops zooms, and units that lack h.
    """
    units = [1e-3, 1.0]
    if "UnitLength_in_cm" in header:
        # Codes round the parsec differently, and the box should stay a round number.
        units = [float(f"{number(header, 'UnitLength_in_cm') / _MPC:.4g}")]
    matter = CRITICAL_DENSITY * number(header, "Omega0") * number(header, "BoxSize") ** 3
    shares = {unit: dark_mass / (matter * unit**3) for unit in units}
    for unit, share in shares.items():
        if _LEAST_DARK <= share <= 1.02:
            return unit
    nearest = min(shares.values(), key=lambda share: abs(np.log(abs(share))))
    raise InputError(
        f"its dark matter weighs {nearest:.3g} times what Omega0 and BoxSize imply; it must be a "
        "whole periodic box of equal particles, not a zoom, in units that carry h"
    )


class _Joined(BackendArray):
    """One column of several files, which begin at the rows `starts`, times `scale`."""

    def __init__(
        self,
        files: Sequence[Path],
        starts: NDArray[np.int64],
        name: str,
        dtype: np.dtype[Any],
        scale: float | None,
    ) -> None:
        self._files, self._starts, self._name, self._scale = files, starts, name, scale
        self.shape = (int(starts[-1]), 3) if scale else (int(starts[-1]),)
        self.dtype = np.dtype(np.float64) if scale else dtype

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        rows = key[0] if isinstance(key[0], slice) else slice(key[0], key[0] + 1)
        start, stop, step = rows.indices(self.shape[0])
        parts = [np.empty((0, *self.shape[1:]), self.dtype)]
        for path, low, high in zip(self._files, self._starts, self._starts[1:], strict=False):
            if low < stop and start < high:
                try:
                    with netCDF4.Dataset(path) as file:
                        file.set_auto_mask(False)
                        parts.append(file[_DARK][self._name][max(start - low, 0) : stop - low])
                except RuntimeError as error:
                    raise InputError(
                        f"cannot read {self._name} of {path} ({error}); it is damaged, or "
                        "compressed with a filter that NetCDF lacks"
                    ) from None
        first = slice(None, None, step) if rows is key[0] else 0
        values = np.concatenate(parts)[first, *key[1:]]
        return values * self._scale if self._scale else values
