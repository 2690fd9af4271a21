"""NetCDF results: atomic writes, provenance, and tables too long for memory."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel import __version__

FORMAT_VERSION = 1
PROVENANCE = ("pecvel_version", "code_hash", "settings")
"""The attributes that say how a result was made."""
CHUNK_ROWS = 2**18
"""Rows of a table handled at once: few enough to stay in the processor's cache."""

Chunk = Mapping[str, NDArray[Any]]


class StorageError(OSError):
    """A result cannot be read or written. The message names the file and the cause."""


@dataclass(frozen=True)
class Table:
    """A Dataset whose rows arrive in chunks, and can be consumed once.

    `template` has every variable and attribute, and no rows along `dimension`.
    """

    template: xr.Dataset
    dimension: str
    chunks: Iterable[Chunk]
    rows: int

    def load(self) -> xr.Dataset:
        """The whole table in memory."""
        empty = {str(name): column for name, column in self.template.data_vars.items()}
        columns = {n: np.empty((self.rows, *c.shape[1:]), c.dtype) for n, c in empty.items()}
        self.fill(columns)
        variables = {n: (c.dims, columns[n], c.attrs) for n, c in empty.items()}
        return xr.Dataset(variables, self.template.coords, self.template.attrs)

    def fill(self, columns: Mapping[str, Any]) -> None:
        """Copy the chunks, one after another, into arrays or NetCDF variables."""
        stop = 0
        for chunk in self.chunks:
            start, stop = stop, stop + len(next(iter(chunk.values())))
            for name, values in chunk.items():
                columns[name][start:stop] = values
        if stop != self.rows:
            raise AssertionError(f"a table of {self.rows} rows delivered {stop}")


def header(result: xr.Dataset | Table) -> xr.Dataset:
    """The Dataset that carries a result's attributes."""
    return result.template if isinstance(result, Table) else result


def described(dims: str | Sequence[str], values: Any, units: str, long_name: str) -> xr.Variable:
    """A variable with the two attributes that every stored number carries."""
    return xr.Variable(dims, values, {"units": units, "long_name": long_name})


def labels(dimension: str, names: Iterable[str], long_name: str) -> xr.Variable:
    """A coordinate of names."""
    return xr.Variable(dimension, np.array(list(names)), {"long_name": long_name})


class Chunks:
    """The named columns of a table, `CHUNK_ROWS` rows at a time; of some rows only, if given."""

    def __init__(self, table: xr.Dataset, names: Sequence[str], rows: range | None = None) -> None:
        self._columns = {name: table.variables[name] for name in names}
        self._rows = range(len(self._columns[names[0]])) if rows is None else rows

    def __len__(self) -> int:
        return len(self._rows[::CHUNK_ROWS])

    def __iter__(self) -> Iterator[Chunk]:
        for start in self._rows[::CHUNK_ROWS]:
            part = slice(start, min(start + CHUNK_ROWS, self._rows.stop))
            yield {name: column[part].values for name, column in self._columns.items()}


def settings_of(dataset: xr.Dataset) -> dict[str, Any]:
    """The settings that made a result, keyed by stage: its own and all earlier ones."""
    return json.loads(dataset.attrs.get("settings", "{}"))


def provenance(own: Mapping[str, Any], inputs: Iterable[xr.Dataset]) -> dict[str, str]:
    """The attribute that `settings_of` reads, for a result of `inputs` and `own` settings."""
    inherited = {stage: values for data in inputs for stage, values in settings_of(data).items()}
    return {"settings": json.dumps(inherited | dict(own))}


def partial_path(path: Path) -> Path:
    """Where `path` is written before it is complete. A later attempt overwrites it."""
    return path.with_name(f".{path.name}.partial")


def checkpoint_path(path: Path) -> Path:
    """The folder of the checkpoints on the way to `path`."""
    return path.with_name(f"{path.name}.checkpoint")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name to write to, renamed to `path` only if the block succeeds."""
    partial = partial_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(result: xr.Dataset | Table, path: str | os.PathLike[str]) -> None:
    """Store a result with the code and format versions. `path` is whole or untouched."""
    stamp = {"pecvel_version": __version__, "format_version": FORMAT_VERSION}
    with atomic(Path(path)) as partial:
        try:
            if isinstance(result, Table):
                _write_table(result, stamp, partial)
            else:
                result.assign_attrs(stamp).to_netcdf(partial, engine="netcdf4")
        except RuntimeError as error:
            if not str(error).startswith("NetCDF"):
                raise
            raise StorageError(f"cannot write {path} ({error}); is the disk full?") from None


def _write_table(table: Table, stamp: Mapping[str, Any], path: Path) -> None:
    coordinates = table.template.drop_vars(table.template.data_vars).assign_attrs(stamp)
    coordinates.to_netcdf(path, engine="netcdf4")
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension(table.dimension, table.rows)
        for name, column in table.template.data_vars.items():
            dims = tuple(map(str, column.dims))
            variable = file.createVariable(str(name), column.dtype, dims, fill_value=False)
            variable.setncatts(column.attrs)
        table.fill(file.variables)


def read(path: str | os.PathLike[str]) -> xr.Dataset:
    """Open a result lazily, refusing one that is corrupt or of a later format."""
    try:
        dataset = xr.open_dataset(path, engine="netcdf4", cache=False)
    except FileNotFoundError:
        raise StorageError(f"{path} does not exist") from None
    except OSError as error:
        raise StorageError(f"{path} is corrupt or not NetCDF ({error.strerror})") from None
    found = dataset.attrs.get("format_version", FORMAT_VERSION)
    if not isinstance(found, int | np.integer):
        raise StorageError(f"{path} is corrupt: its format_version is {found!r}")
    if found > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format_version {found}, but this pecvel reads up to {FORMAT_VERSION}; "
            "upgrade pecvel"
        )
    return dataset
