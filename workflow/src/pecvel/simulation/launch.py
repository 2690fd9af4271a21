"""Starting MPI ranks, and stopping all of them when one fails."""

import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from pecvel.core.interrupts import LAUNCHED, owner
from pecvel.errors import InputError

if TYPE_CHECKING:
    from mpi4py import MPI

_MPIEXEC_VARIABLES = (LAUNCHED, "OMPI_COMM_WORLD_RANK", "MPI_LOCALRANKID")
_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_OF_A_TASK = re.compile(
    r"PMI_(FD|PORT|ID|RANK|SIZE|JOBID)|PMIX_(RANK|NAMESPACE|SERVER_\w+|DSTORE_\w+|GDS_MODULE)"
    r"|SLURM_(STEP_?ID|STEP_NUM_TASKS|PROCID|TASK_PID)|OMPI_COMM_WORLD_\w+|MPI_LOCALRANKID"
)
"""The variables by which an MPI library, or `is_rank`, finds the launcher of a process."""
_FOR_RANKS = {
    # A failing rank has said why; the libraries' own lines would only bury that.
    "MPIR_CVAR_SUPPRESS_ABORT_MESSAGE": "1",
    "OMPI_MCA_orte_execute_quiet": "1",
}
_FOR_MPIEXEC = {
    # Open MPI 4 and 5 would refuse more ranks than cores, or than a SLURM job has tasks,
    # and would bind the ranks of every run to the same first cores.
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


def _copies() -> int | None:
    """How many processes a launcher says it started, whether or not MPI joins them up."""
    return next((int(os.environ[name]) for name in _SIZE_VARIABLES if name in os.environ), None)


def _in_interactive_task(task: int) -> bool:
    """Whether SLURM's task is a user's shell, as from `srun --pty bash`."""
    if "SLURM_PTY_PORT" not in os.environ:
        return False
    try:
        # The tasks of a further srun inherit the variable, but not the terminal.
        return not task or psutil.Process(task).terminal() is not None
    except psutil.Error:
        return True


def _can_reach_launcher() -> bool:
    """Whether there is a way to the launcher. A program in between may have closed it."""
    if descriptor := os.environ.get("PMI_FD"):
        with suppress(OSError, ValueError):
            return stat.S_ISSOCK(os.fstat(int(descriptor)).st_mode)
        return False
    return "PMI_RANK" in os.environ or "PMIX_RANK" in os.environ


def is_rank() -> bool:
    """Whether a launcher started this process, and not just the shell in which it was typed."""
    if any(name in os.environ for name in _MPIEXEC_VARIABLES):
        return True
    if _copies() == 1:
        return False  # A lone task is free to start as many ranks as it has cores.
    task, place = (int(os.environ.get(name, 0)) for name in ("SLURM_TASK_PID", "SLURM_PROCID"))
    if task == os.getpid() or place:
        return _can_reach_launcher() or _copies() is not None
    return _can_reach_launcher() and not _in_interactive_task(task)


def forget_launcher() -> None:
    """Let this process and its children start MPI afresh, whatever task they descend from."""
    if "SLURM_STEP_ID" in os.environ:
        # Or a further srun would wait for the cores that this very step holds.
        os.environ.setdefault("SLURM_OVERLAP", "1")
    for name in list(filter(_OF_A_TASK.fullmatch, os.environ)):
        del os.environ[name]


def _mpiexec() -> str:
    # An unactivated environment's own launcher is not on PATH.
    found = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    if found is None:
        raise InputError("mpiexec was not found; load an MPI, or install pecvel's 'mpich' extra")
    # Open MPI looks for its files above the folder given, and /bin is often a link to /usr/bin.
    return str(Path(found).parent.resolve() / "mpiexec")


def relaunch(ranks: int, launcher: str | None = None) -> int:
    """Run this same command on `ranks` MPI ranks, and return its exit status.

    `launcher` is the start of a command line, mpiexec by default. No shell sees it.
    """
    start = shlex.split(launcher) if launcher else [_mpiexec()]
    if shutil.which(start[0]) is None:
        raise InputError(f"the launcher '{start[0]}' was not found; check cluster.launcher")
    command = [*start, "-n", str(ranks), sys.executable, "-P", "-m", "pecvel", *sys.argv[1:]]
    defaults = _FOR_RANKS | ({} if launcher else _FOR_MPIEXEC)
    # Marked, or the copies from a launcher that knows no MPI would each launch again.
    environment = defaults | os.environ | {"OPENBLAS_NUM_THREADS": "1", LAUNCHED: owner()}
    # The guard ends its process group when its input closes, which even kill -9 of us brings about.
    guard = subprocess.Popen(
        ["/bin/sh", "-c", "read line; kill 0"], stdin=subprocess.PIPE, process_group=0
    )
    # The guard is let go first, so the launcher has been told to stop when we wait for it.
    with ExitStack() as stack, guard:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, process_group=guard.pid
        )
        return stack.enter_context(process).wait()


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
