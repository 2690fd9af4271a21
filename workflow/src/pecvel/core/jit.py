"""Numba compilation with a disk cache that cannot go stale, and that many ranks can share."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numba
from numba.core.caching import IndexDataCacheFile

from pecvel.core.sources import code_hash

Function = TypeVar("Function", bound=Callable[..., Any])

_compile = partial(numba.njit, error_model="numpy", fastmath={"contract"})


class _FilesByKey(IndexDataCacheFile):
    """A cache in which each entry's file is named after its key.

    Numba numbers the files in an index that it does not lock. Two processes that compile at once,
    for different types or processors, can take one number, and one then gets the other's code.
    """

    def _name(self, key: Any) -> str:
        digest = hashlib.sha256(repr((self._version, key)).encode()).hexdigest()[:16]
        return f"{self._index_name.removesuffix('.nbi')}.{digest}.nbc"

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs only another compilation.
            self._save_data(self._name(key), (key, data))

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            stored, data = self._load_data(self._name(key))
            return data if stored == key else None
        return None


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache the machine code.

    Numba watches only the file that holds a function, and would serve old code after an edit
    to a callee elsewhere. It names cache entries after `__qualname__`, so the hash of
    everything that the function's module imports goes there.
    """
    function.__qualname__ += "_" + code_hash(function.__module__)
    try:
        compiled = _compile(cache=True)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache can be written: compile every time.
        return _compile()(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache._cache_file.__class__ = _FilesByKey
    return compiled


def inline(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return _compile(forceinline=True)(function)
