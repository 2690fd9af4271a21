"""What all stages share.

A stage is a module with a `Settings` model and `run(settings, *inputs, **arguments)`. The
Snakefile imports every stage for its settings, so a stage imports its physics inside `run`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pecvel.core.settings import Model
from pecvel.core.sources import code_hash

Run = TypeVar("Run", bound=Callable[..., Any])

# `name` picks one of a stage's products, which records it; the others do not change a result.
_UNSTORED = ("name", "comm", "checkpoint")


def stage(run: Run) -> Run:
    """Record in a stage's result the settings that made it and its inputs, and its code hash."""

    @functools.wraps(run)
    def stamped(settings: Model, *inputs: Any, **arguments: Any) -> Any:
        from pecvel.core.storage import header, provenance

        result = run(settings, *inputs, **arguments)
        values = settings.model_dump() | {k: v for k, v in arguments.items() if k not in _UNSTORED}
        own = {run.__module__.rpartition(".")[2]: values}
        # A stage that reads a stored result finds that file's settings on its own result.
        earlier = [header(data) for data in (result, *inputs) if data is not None]
        header(result).attrs.update(provenance(own, earlier), code_hash=code_hash(run.__module__))
        return result

    return cast(Run, stamped)
