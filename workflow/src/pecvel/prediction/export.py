"""A prediction as a table, in the format of its file's suffix."""

import re
import warnings
from pathlib import Path

import numpy as np
import xarray as xr
from astropy import units
from astropy.table import Column, Table

from pecvel.catalogs.export import write_columns
from pecvel.core import storage
from pecvel.prediction.targets import TARGET

_INTEGER = re.compile("[1-9][0-9]{0,10}")
_SPELLINGS = {"1": None, "degree": "deg", "Mpc/h": "Mpc/littleh"}
"""Astropy reads h as the hour."""


def _columns(result: xr.Dataset) -> dict[str, xr.DataArray]:
    return {str(name): v for name, v in result.items() if v.dims in ((TARGET,), (TARGET, "draw"))}


def _with_integers(values: np.ndarray) -> np.ndarray:
    """Names with those that are plain integers as such, since no spreadsheet would change them."""
    if values.dtype.kind not in "UO":
        return values
    return np.array([int(x) if _INTEGER.fullmatch(x) else x for x in values.tolist()], object)


def _write_csv(result: xr.Dataset, path: Path) -> None:
    columns, draws = {}, dict[str, np.ndarray]()
    for name, variable in _columns(result).items():
        if variable.ndim == 1:
            columns[name] = _with_integers(variable.values)
        else:
            draws |= {f"{name[:-1]}_{i}": drawn for i, drawn in enumerate(variable.values.T, 1)}
    write_columns(columns | draws, path)


def _write_astropy(result: xr.Dataset, path: Path, kind: str) -> None:
    table = Table(meta={"settings": result.attrs["settings"]})
    for name, variable in _columns(result).items():
        values, unit = variable.values, variable.attrs["units"]
        if kind == "fits" and values.dtype.kind == "U":
            values = np.strings.encode(values, "ascii", "backslashreplace")
        unit = _SPELLINGS.get(unit, unit)
        unit = unit and units.Unit(unit, parse_strict="silent")
        table[name] = Column(values, unit=unit, description=variable.attrs["long_name"])
    with storage.atomic(path) as partial, warnings.catch_warnings():
        # FITS has no little h.
        warnings.simplefilter("ignore", units.UnitsWarning)
        table.write(partial, format=kind, overwrite=True)


def write_prediction(result: xr.Dataset, path: Path) -> None:
    """Write the table as CSV, ECSV, FITS or NetCDF. Only NetCDF holds the covariance too."""
    if (suffix := path.suffix.lower()) == ".nc":
        storage.write(result, path)
    elif suffix == ".csv":
        _write_csv(result, path)
    else:
        _write_astropy(result, path, "ascii.ecsv" if suffix == ".ecsv" else "fits")


def write_covariance(result: xr.Dataset, path: Path) -> None:
    """Write the covariance of the velocities [(km/s)²] as NumPy's .npy."""
    with storage.atomic(path) as partial, partial.open("wb") as file:
        np.save(file, result["covariance"].values)
