"""The cores and memory that this process may use, within a job's or a container's limits."""

import atexit
import gc
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

_MEMORY_FILES = {
    "memory.max": ("anon", "shmem"),
    "memory.limit_in_bytes": ("total_rss", "total_shmem"),
}
"""The limit in versions 2 and 1 of cgroups, and what of memory.stat cannot be reclaimed."""
_QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """The folders of this process's control groups and of all above them, whose limits bind it."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(name.lstrip("/"))
            yield from (mount / folder for folder in (group, *group.parents))


def available_memory(root: Path = Path("/")) -> int:
    """Bytes that a new process can have. The system's /proc and /sys are under `root`."""
    free = [psutil.virtual_memory().available]
    for group in _cgroups("memory", root):
        for name, held in _MEMORY_FILES.items():
            if (limit := _text(group / name).strip()).isdecimal():
                used = dict(map(str.split, _text(group / "memory.stat").splitlines()))
                free.append(int(limit) - sum(int(used.get(key, 0)) for key in held))
    return max(min(free), 0)


def _allowed() -> set[int]:
    return getattr(os, "sched_getaffinity", lambda _: set(range(os.cpu_count() or 1)))(0)


def usable_threads(root: Path = Path("/")) -> int:
    """The hardware threads that this process may keep busy."""
    limits: list[float] = [len(_allowed())]
    # SLURM need not enforce what it has granted.
    if (granted := os.environ.get("SLURM_CPUS_ON_NODE", "")).isdecimal():
        limits.append(int(granted))
    for group in _cgroups("cpu", root):
        for names in _QUOTA_FILES:
            words = " ".join(_text(group / name) for name in names).split()
            if len(words) == 2 and words[0].isdecimal():
                limits.append(int(words[0]) / int(words[1]))
    return max(math.floor(min(limits)), 1)


def usable_cores(root: Path = Path("/")) -> int:
    """The physical cores among the `usable_threads`: Open MPI starts no more ranks than that."""
    topology = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    cores = {_text(root / topology.format(thread)) for thread in _allowed()}
    count = len(cores) if all(cores) else psutil.cpu_count(logical=False) or len(_allowed())
    return min(count, usable_threads(root))


def collect_cycles_rarely() -> None:
    """For a program of ours, and not for a user's own.

    The libraries' imports make a great many lasting objects, which Python would search for cycles
    again and again, and once more at exit. That would be a third of a short command's time.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
