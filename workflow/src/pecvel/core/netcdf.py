"""NetCDF through xarray, with checksums, and with one error for damage wherever it is met."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import netCDF4
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from pecvel.core.interrupts import uninterrupted

_BLOCK_VALUES = 3 * 2**18
"""The most values under one checksum. A block of zeros passes its own, so blocks are large."""
_CACHE_BYTES = 8 * _BLOCK_VALUES + 4


class StorageError(OSError):
    """A result cannot be read or written. The message names the file and the cause."""


def checksummed(variable: xr.Variable) -> dict[str, Any]:
    """The encoding that gives a variable checksums. Scalars and an axis's labels have none."""
    if not (variable.ndim and variable.size):
        return {}
    if variable.dtype.kind not in "biuf":
        # As characters: strings of varying length take no checksum, and HDF5 hangs on their damage.
        text = variable.dtype.kind in "UO" and not isinstance(variable, xr.IndexVariable)
        return {"fletcher32": True, "dtype": "S1"} if text else {}
    block = list(variable.shape)
    for axis, length in enumerate(variable.shape):
        # Blocks of equal length, as the file stores the last one whole.
        most = max(1, _BLOCK_VALUES // math.prod(block[axis + 1 :]))
        block[axis] = math.ceil(length / math.ceil(length / most))
    return {"fletcher32": True, "chunksizes": tuple(block)}


@contextmanager
def caching_one_block() -> Iterator[None]:
    """Files opened within keep about a block of each variable in memory, not NetCDF's 64 MB."""
    usual = netCDF4.get_chunk_cache()
    netCDF4.set_chunk_cache(_CACHE_BYTES)
    try:
        yield
    finally:
        netCDF4.set_chunk_cache(*usual)


@contextmanager
def _reading(path: object) -> Iterator[None]:
    try:
        with uninterrupted():
            yield
    except FileNotFoundError:
        raise StorageError(f"{path} does not exist") from None
    except PermissionError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except (OSError, RuntimeError, AttributeError, UnicodeError) as error:
        cause = getattr(error, "strerror", error)
        raise StorageError(
            f"{path} is corrupt or not NetCDF ({cause}); if it is the result that you meant, "
            "restore it, or delete it and make it again"
        ) from None


class _Values(BackendArray):
    """A variable that is still in its file."""

    def __init__(self, variable: xr.Variable, path: object) -> None:
        self._variable, self._path = variable, path
        self.shape, self.dtype = variable.shape, variable.dtype

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        with _reading(self._path):
            return self._variable[key].values


class _Engine(BackendEntrypoint):
    """xarray's own reader, whose error for a failed checksum would name no file."""

    def open_dataset(self, filename_or_obj: Any, *, drop_variables: Any = None) -> xr.Dataset:
        stored = xr.open_dataset(filename_or_obj, engine="netcdf4", cache=False)
        checked = {}
        for name, variable in stored.variables.items():
            if variable.dtype.kind == "O" and "char_dim_name" in variable.encoding:
                checked[name] = variable.astype(str)
            elif name not in stored.xindexes:
                values: Any = indexing.LazilyIndexedArray(_Values(variable, filename_or_obj))
                checked[name] = variable.copy(data=values)
        dataset = stored.assign(checked)
        dataset.set_close(uninterrupted()(stored.close))
        return dataset


def open_lazily(path: str | os.PathLike[str]) -> xr.Dataset:
    """A file's Dataset. Opening it, or reading values later, may raise a `StorageError`."""
    with _reading(path), caching_one_block():
        return xr.open_dataset(path, engine=_Engine, cache=False)
