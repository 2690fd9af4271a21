"""A reconstruction as FITS."""

import os
from pathlib import Path

import numpy as np
import xarray as xr
from astropy.io import fits

from pecvel.storage import atomic

_CUBES = ("velocity", "density", "velocity_error", "density_error")
_TABLES = {"BULK_FLOW": "radius", "MV_FLOW": "mv_radius", "SURVEYS": "sample", "OBJECTS": "galaxy"}
_FORMATS = {"f": "D", "i": "K", "u": "K", "b": "L"}


def _ascii(text: object) -> str:
    """FITS holds printable ASCII only, so the rest is escaped as in Python."""
    return str(text).encode("unicode_escape").decode()


def _keyword(name: str) -> str:
    """A plain FITS keyword has eight characters at most."""
    return "HIERARCH " * (len(name) > 8) + name.upper()


def _unit(variable: xr.DataArray) -> str:
    units = variable.attrs.get("units", "1")
    return {"1": "", "degree": "deg", "(km/s)^2": "km2/s2"}.get(units, units)


def _cube(cube: xr.DataArray, prefix: str) -> fits.ImageHDU:
    # FITS counts its axes from the fastest, so x goes last.
    image = fits.ImageHDU(cube.transpose(..., "z", "y", "x").values, name=str(cube.name))
    image.header["BUNIT"] = _unit(cube)
    for number, axis in enumerate("xyz", 1):
        x = cube[axis].values
        image.header[f"CTYPE{number}"] = (prefix + axis.upper(), "comoving, Mpc/h")
        image.header[f"CRPIX{number}"] = 1.0
        image.header[f"CRVAL{number}"] = x[0]
        image.header[f"CDELT{number}"] = x[1] - x[0]
    return image


def _column(variable: xr.DataArray) -> fits.Column:
    values = variable.values
    if values.dtype.kind in _FORMATS:
        values = values.reshape(len(values), -1) if values.ndim > 1 else values
        form = f"{values[0].size}{_FORMATS[values.dtype.kind]}"
    else:
        values = np.array([_ascii(label) for label in values])
        form = f"{max(1, *map(len, values))}A"
    return fits.Column(variable.name, form, _unit(variable), array=values)


def _table(name: str, data: xr.Dataset, dimension: str) -> fits.BinTableHDU:
    along = [data[key] for key, v in data.variables.items() if v.dims[:1] == (dimension,)]
    return fits.BinTableHDU.from_columns(list(map(_column, along)), name=name)


def write_fits(data: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write the cubes as images, the flows and objects as tables, and the numbers in the header."""
    primary = fits.PrimaryHDU()
    for key, value in data.attrs.items():
        number = isinstance(value, int | float | np.number) and np.isfinite(value)
        primary.header[_keyword(key)] = value if number else _ascii(value)
    for name, variable in data.data_vars.items():
        if not variable.ndim and np.isfinite(variable):
            primary.header[_keyword(str(name))] = float(variable)
    prefix = "SG" if data.attrs["axes"] == "supergalactic" else "GAL"
    units = [primary, *(_cube(data[name], prefix) for name in _CUBES if name in data)]
    units += [_table(name, data, along) for name, along in _TABLES.items() if along in data.dims]
    if "ml_flow" in data:
        flow = data[["ml_flow", "ml_flow_covariance", "ml_flow_expected"]]
        units.append(_table("ML_FLOW", flow, "component"))
    with atomic(Path(path)) as partial:
        fits.HDUList(units).writeto(partial, overwrite=True)
