"""Numba compilation with a disk cache that cannot go stale."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

from pecvel.sources import code_hash

Function = TypeVar("Function", bound=Callable[..., Any])

_compile = partial(numba.njit, error_model="numpy", fastmath={"contract"})


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache the machine code.

    Numba watches only the file that holds a function, and would serve old code after an edit
    to a callee elsewhere. It names cache entries after `__qualname__`, so the hash of
    everything that the function's module imports goes there.
    """
    function.__qualname__ += "_" + code_hash(function.__module__)
    try:
        return _compile(cache=True)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache can be written: compile every time.
        return _compile()(function)


def inline(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return _compile(forceinline=True)(function)
