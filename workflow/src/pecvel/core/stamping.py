"""The stamp on a result: the settings that made it and its inputs, and a digest of the code."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pecvel.core.settings import Model
from pecvel.core.sources import code_hash

Run = TypeVar("Run", bound=Callable[..., Any])

# `name` picks one of a stage's products, which records it; the others do not change a result.
_UNSTORED = ("name", "comm", "checkpoint")


def stamped(key: str) -> Callable[[Run], Run]:
    """Make `run(settings, *inputs, **arguments)` a stage, whose settings are stored under `key`.

    A rule can name such a function, and a Python call to it gives the same result.
    """

    def decorate(run: Run) -> Run:
        @functools.wraps(run)
        def stamping(settings: Model, *inputs: Any, **arguments: Any) -> Any:
            import xarray as xr

            from pecvel.core.storage import Table, header, provenance

            result = run(settings, *inputs, **arguments)
            kept = {name: value for name, value in arguments.items() if name not in _UNSTORED}
            # A stage that reads a stored result finds that file's settings on its own result.
            earlier = [header(x) for x in (result, *inputs) if isinstance(x, xr.Dataset | Table)]
            stamp = provenance({key: settings.model_dump() | kept}, earlier)
            header(result).attrs.update(stamp, code_hash=code_hash(run.__module__))
            return result

        return cast(Run, stamping)

    return decorate
