"""Running a command on MPI ranks."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pecvel.simulation import launch


def on_ranks(
    ranks: int | None, launcher: str | None, out: Path, compute: Callable[[Any], Any]
) -> None:
    """Save the snapshot that `compute(comm)` gives on `ranks` ranks, starting them if need be."""
    if launch.is_rank() or ranks in (None, 1):
        with launch.world(ranks) as comm:
            from pecvel.core.storage import checkpoint_path

            compute(comm).save(out)
            if comm.rank == 0:
                shutil.rmtree(checkpoint_path(out), ignore_errors=True)
        return
    status = 1
    try:
        status = launch.relaunch(ranks or 1, launcher)
    finally:
        if status:
            from pecvel.core.storage import remove_abandoned

            # A rank that was killed could not clear up after itself.
            remove_abandoned(out)
    if status not in (0, 1):
        raise OSError(
            f"a rank was killed or could not start (status {status}); "
            "if no cause is given above, memory may have run out"
        )
    sys.exit(status)
