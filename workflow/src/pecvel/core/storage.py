"""NetCDF results: atomic writes, provenance, and tables too long for memory."""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel import __version__
from pecvel.core.interrupts import has_ended, owner, uninterrupted
from pecvel.core.netcdf import StorageError, caching_one_block, checksummed, open_lazily
from pecvel.errors import InputError

FORMAT_VERSION = 1
PROVENANCE = ("pecvel_version", "code_hash", "settings")
"""The attributes that say how a result was made."""
CHUNK_ROWS = 2**18
"""Rows of a table handled at once: few enough to stay in the processor's cache."""
_ABANDONED_SECONDS = 3600
"""After this long unchanged, a half-written file counts as abandoned, whoever began it."""

Chunk = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Table:
    """A Dataset whose rows arrive in chunks, and can be consumed once.

    `template` has every variable and attribute, and no rows along `dimension`. Variables over
    other dimensions are whole.
    """

    template: xr.Dataset
    dimension: str
    chunks: Iterable[Chunk]
    rows: int

    @property
    def empty_columns(self) -> dict[str, xr.DataArray]:
        """The variables of `template` that the chunks fill."""
        variables = self.template.data_vars.items()
        return {str(name): column for name, column in variables if self.dimension in column.dims}

    def load(self) -> xr.Dataset:
        """The whole table in memory."""
        empty = self.empty_columns
        columns = {n: np.empty((self.rows, *c.shape[1:]), c.dtype) for n, c in empty.items()}
        self.fill(columns)
        variables = {n: (c.dims, columns[n], c.attrs) for n, c in empty.items()}
        return self.template.drop_vars(empty).assign(variables)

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
    """The settings that made a result, keyed by stage: its own and all earlier ones.

    A stage that ran with different settings has its last under its name, and the others under
    `<name>.1`, `<name>.2` and so on. Another program's file has none.
    """
    with suppress(ValueError, TypeError):
        if isinstance(stages := json.loads(dataset.attrs.get("settings", "{}")), dict):
            return stages
    return {}


def provenance(own: Mapping[str, Any], inputs: Iterable[xr.Dataset]) -> dict[str, str]:
    """The attribute that `settings_of` reads, for a result of `inputs` and `own` settings."""
    runs: dict[str, dict[str, Any]] = {}
    for stages in (*map(settings_of, inputs), own):
        for key, values in stages.items():
            distinct, text = runs.setdefault(key.partition(".")[0], {}), json.dumps(values)
            distinct.pop(text, None)
            distinct[text] = values
    keyed = {
        stage if number == len(distinct) else f"{stage}.{number}": values
        for stage, distinct in runs.items()
        for number, values in enumerate(distinct.values(), 1)
    }
    return {"settings": json.dumps(keyed)}


def checkpoint_path(path: Path) -> Path:
    """The folder of the checkpoints on the way to `path`."""
    return path.with_name(f"{path.name}.checkpoint")


def remove_abandoned(path: Path) -> None:
    """Remove what killed commands had written of `path`, and nothing that one is still writing."""
    pattern = re.compile(re.escape(f".{path.name}.") + r"(?:(\w{8}-\d+)\.)?partial")
    for partial in path.parent.glob(".*.partial"):
        if match := pattern.fullmatch(partial.name):
            with suppress(OSError):
                idle = time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS
                if idle or not match[1] or has_ended(match[1]):
                    partial.unlink()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name to write to, renamed to `path` only if the block succeeds.

    Each command has a name of its own, so of two that write at once, the later to finish wins.
    """
    partial = path.with_name(f".{path.name}.{owner()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(path)
        partial.touch()
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(result: xr.Dataset | Table, path: str | os.PathLike[str]) -> None:
    """Store a result with checksums and the versions. `path` is whole or untouched."""
    stamp = {"pecvel_version": __version__, "format_version": FORMAT_VERSION}
    with atomic(Path(path)) as partial, caching_one_block():
        try:
            if isinstance(result, Table):
                _write_table(result, stamp, partial)
            else:
                _write_whole(result.assign_attrs(stamp), partial)
        except RuntimeError as error:
            if not str(error).startswith("NetCDF"):
                raise
            raise StorageError(f"cannot write {path} ({error}); is the disk full?") from None


def _write_whole(dataset: xr.Dataset, path: Path) -> None:
    encoding = {name: checksummed(variable) for name, variable in dataset.variables.items()}
    with uninterrupted():
        dataset.to_netcdf(path, engine="netcdf4", encoding=encoding)


def _write_table(table: Table, stamp: Mapping[str, Any], path: Path) -> None:
    _write_whole(table.template.drop_vars(table.empty_columns).assign_attrs(stamp), path)
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension(table.dimension, table.rows)
        for name, column in table.empty_columns.items():
            block = (max(1, min(CHUNK_ROWS, table.rows)), *column.shape[1:])
            variable = file.createVariable(
                name,
                column.dtype,
                tuple(map(str, column.dims)),
                fill_value=False,
                fletcher32=column.dtype.kind in "iuf",
                chunksizes=block,
            )
            variable.setncatts(column.attrs)
        table.fill(file.variables)


@contextmanager
def opened(result: xr.Dataset | str | os.PathLike[str], what: str) -> Iterator[xr.Dataset]:
    """A `result` that a user gave as itself or as its path. A refusal calls it `what`."""
    if isinstance(result, xr.Dataset):
        yield result
    elif isinstance(result, str | os.PathLike):
        with read(result) as stored:
            yield stored
    else:
        raise InputError(f"{what} is a Dataset or the path of one, not {type(result).__name__}")


def read(path: str | os.PathLike[str]) -> xr.Dataset:
    """Open a result lazily, refusing a later format. Damage is a `StorageError` when it is met."""
    dataset = open_lazily(path)
    found = dataset.attrs.get("format_version", FORMAT_VERSION)
    if not isinstance(found, int | np.integer):
        raise StorageError(f"{path} is corrupt: its format_version is {found!r}")
    if found > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format_version {found}, but this pecvel reads up to {FORMAT_VERSION}; "
            "upgrade pecvel"
        )
    return dataset
