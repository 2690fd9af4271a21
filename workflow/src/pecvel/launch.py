"""Starting MPI ranks, and stopping all of them when one fails."""

import os
import shlex
import shutil
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pecvel.errors import InputError

if TYPE_CHECKING:
    from mpi4py import MPI

_RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PECVEL_LAUNCHED")
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def _copies() -> int | None:
    """How many processes a launcher says it started, whether or not MPI joins them up."""
    return next((int(os.environ[name]) for name in _SIZE_VARIABLES if name in os.environ), None)


def is_rank() -> bool:
    """Whether a launcher started this process."""
    return any(name in os.environ for name in _RANK_VARIABLES) or (_copies() or 1) > 1


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _mpiexec() -> str:
    # An unactivated environment's own launcher is not on PATH.
    found = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    if found is None:
        raise InputError("mpiexec was not found; load an MPI, or install pecvel's 'mpich' extra")
    return found


def relaunch(ranks: int, launcher: str | None = None) -> int:
    """Run this same command on `ranks` MPI ranks, and return its exit status.

    `launcher` is the start of a command line, mpiexec by default. No shell sees it.
    """
    start = shlex.split(launcher) if launcher else [_mpiexec()]
    if shutil.which(start[0]) is None:
        raise InputError(f"the launcher '{start[0]}' was not found; check cluster.launcher")
    command = [*start, "-n", str(ranks), sys.executable, "-P", "-m", "pecvel", *sys.argv[1:]]
    # A failing rank has said why; MPICH's own line would only bury that.
    quiet = {"OPENBLAS_NUM_THREADS": "1", "MPIR_CVAR_SUPPRESS_ABORT_MESSAGE": "1"}
    # Marked, or the copies from a launcher that knows no MPI would each launch again.
    environment = os.environ | quiet | {"PECVEL_LAUNCHED": "1"}
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL) as process:
        try:
            return process.wait()
        finally:
            process.terminate()


def complain(error: BaseException) -> None:
    """Print a failure: one line if the input or the machine is at fault, else its traceback."""
    if isinstance(error, MemoryError):
        print("pecvel: out of memory; use fewer particles or a coarser mesh", file=sys.stderr)
    elif isinstance(error, InputError | OSError):
        print(f"pecvel: {error}", file=sys.stderr)
    else:
        traceback.print_exception(error)
    sys.stderr.flush()


@contextmanager
def world(ranks: int | None) -> Iterator["MPI.Intracomm"]:
    """All ranks, which must number `ranks`, or else as many as the launcher started.

    An exception on one stops them all.
    """
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise InputError("no MPI library; load one, or install pecvel's 'mpich' extra") from None
    comm, ranks = MPI.COMM_WORLD, ranks or _copies()
    try:
        if ranks not in (None, comm.size):
            raise InputError(
                f"{ranks} ranks were asked for, but MPI sees {comm.size}; check the launcher's "
                "count, and that it belongs to the MPI library that mpi4py loads"
            )
        yield comm
    except Exception as error:
        if comm.size == 1:
            raise
        # If every rank has failed alike, rank 0 aborts first and the cause is printed once.
        time.sleep(1.0 if comm.rank else 0.0)
        complain(error)
        time.sleep(0.1)  # An abort discards output that the launcher has not yet passed on.
        comm.Abort(1)
        os._exit(1)  # MPICH's abort can return before the launcher has ended this rank.
