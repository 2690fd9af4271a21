"""A reconstruction as FITS."""

import os
import re
from pathlib import Path

import numpy as np
import xarray as xr
from astropy.io import fits

from pecvel.core.storage import atomic
from pecvel.fields.wiener.stored import without_problem
from pecvel.mesh.dataset import AXES

_TABLES = {
    "radius": "BULK_FLOW",
    "mv_radius": "MV_FLOW",
    "sample": "SURVEYS",
    "galaxy": "OBJECTS",
    "survey_galaxy": "REDSHIFT_SURVEY",
    "pixel": "FOOTPRINT",
}
"""The table of the variables that begin with a dimension. Any other is named after its own."""
_OF_FIGURES = "plane"
_FORMATS = {"f": "D", "i": "K", "u": "K", "b": "L"}
_SPELLINGS = {"1": "", "degree": "deg", "km/s/Mpc": "km s-1 Mpc-1"}
_LITTLE_H = "littleh is h = H0/(100 km/s/Mpc), so Mpc/littleh is the comoving h^-1 Mpc."


def _ascii(text: object) -> str:
    """FITS holds printable ASCII only, so the rest is escaped as in Python."""
    escaped = str(text).encode("unicode_escape").decode()
    # astropy would take an apostrophe before a slash for the end of the value.
    return re.sub(r"'(?= */)", r"\\x27", escaped)


def _keyword(name: object) -> str:
    """A plain FITS keyword has eight characters at most."""
    word = re.sub(r"[^A-Z0-9_-]", "_", str(name).upper())
    return "HIERARCH " * (len(word) > 8) + word


def _unit(variable: xr.DataArray) -> str:
    """In FITS, h is the hour. The standard has no little h, so it goes by astropy's name."""
    units = variable.attrs.get("units", "1")
    units = re.sub(r"\bh\b", "littleh", _SPELLINGS.get(units, units))
    return _ascii(re.sub(r"\((\w+)/(\w+)\)\^(\d)", r"\1\3/\2\3", units))


def _primary(data: xr.Dataset) -> fits.PrimaryHDU:
    primary = fits.PrimaryHDU()
    for key, value in data.attrs.items():
        number = isinstance(value, int | float | np.number) and np.isfinite(value)
        primary.header[_keyword(key)] = value if number else _ascii(value)
    for name, variable in data.data_vars.items():
        if variable.ndim:
            continue
        if variable.dtype.kind not in _FORMATS:
            primary.header[_keyword(name)] = _ascii(variable.item())
        elif np.isfinite(variable):
            primary.header[_keyword(name)] = float(variable)
    return primary


def _cube(cube: xr.DataArray, prefix: str) -> fits.ImageHDU:
    # FITS counts its axes from the fastest, so x goes last.
    image = fits.ImageHDU(cube.transpose(..., *AXES[::-1]).values, name=str(cube.name))
    image.header["BUNIT"] = _unit(cube)
    for number, axis in enumerate(AXES, 1):
        x = cube[axis].values
        image.header[f"CTYPE{number}"] = prefix + axis.upper()
        image.header[f"CUNIT{number}"] = (_unit(cube[axis]), "comoving h^-1 Mpc")
        image.header[f"CRPIX{number}"] = 1.0
        image.header[f"CRVAL{number}"] = x[0]
        image.header[f"CDELT{number}"] = x[1] - x[0]
    return image


def _column(variable: xr.DataArray) -> fits.Column:
    values = variable.values
    if values.dtype.kind in _FORMATS:
        width = int(np.prod(values.shape[1:]))
        values = values.reshape(len(values), width) if values.ndim > 1 else values
        form = f"{width}{_FORMATS[values.dtype.kind]}"
    else:
        values = np.array([_ascii(label) for label in values.tolist()], str)
        form = f"{max([1, *map(len, values)])}A"
    return fits.Column(variable.name, form, _unit(variable), array=values)


def _table(name: str, variables: list[xr.DataArray]) -> fits.BinTableHDU:
    table = fits.BinTableHDU.from_columns(list(map(_column, variables)), name=name)
    for number, variable in enumerate(variables, 1):
        # A cell is flat, with the last dimension the fastest.
        over = f", over ({', '.join(map(str, variable.dims[1:]))})" * (variable.ndim > 1)
        table.header[f"TCOMM{number}"] = _ascii(variable.attrs.get("long_name", "") + over)
    return table


def _tables(data: xr.Dataset) -> dict[str, list[xr.DataArray]]:
    """The columns of each table: all but the scalars, the cubes and the figures' slices."""
    flow = [name for name in data.data_vars if str(name).startswith("ml_flow")]
    rest = data.drop_dims([*AXES, _OF_FIGURES], errors="ignore").drop_vars(flow)
    used = {dimension for name in (*rest.data_vars, *flow) for dimension in data[name].dims}
    tables = {}
    for dimension in [*(d for d in _TABLES if d in used), *sorted(used - _TABLES.keys(), key=str)]:
        along = [rest[key] for key, v in rest.variables.items() if v.dims[:1] == (dimension,)]
        # A dimension with nothing but its labels, such as x, y and z, needs no table.
        if any(v.name != dimension or v.dtype.kind in _FORMATS for v in along):
            tables[_TABLES.get(str(dimension), str(dimension).upper())] = along
    if flow:
        rows = data["component"]
        repeated = (data[name].broadcast_like(rows).transpose("component", ...) for name in flow)
        tables["ML_FLOW"] = [*repeated, rows]
    return tables


def write_fits(data: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write the cubes as images, the other arrays as tables, and the numbers in the header."""
    data = without_problem(data)
    prefix = "SG" if data.attrs["axes"] == "supergalactic" else "GAL"
    cubes = [_cube(v, prefix) for v in data.data_vars.values() if set(AXES) <= set(v.dims)]
    parts = [_primary(data), *cubes, *(_table(*table) for table in _tables(data).items())]
    for part in parts:
        part.header.add_comment(_LITTLE_H)
    with atomic(Path(path)) as partial:
        fits.HDUList(parts).writeto(partial, overwrite=True)
