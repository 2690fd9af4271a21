"""Lifting the lock that a killed Snakemake leaves on its folder, once that is safe."""

import atexit
import os
import shutil
import socket
from pathlib import Path

import psutil

from pecvel.core.interrupts import lives


def _marker(state: Path, kind: str) -> Path:
    return state / "owners" / f"{kind}@{socket.gethostname()}@{os.getpid()}"


def register(state: Path, kind: str = "local") -> None:
    """Record in Snakemake's `state` folder that this process works here, until it exits.

    The `kind` "cluster" says that it has jobs on other machines, which may outlive it.
    """
    marker = _marker(state, kind)
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    atexit.register(marker.unlink, missing_ok=True)


def unlock_if_abandoned(state: Path) -> None:
    """Remove the locks in `state` if all who registered ran here, and they and their jobs ended."""
    owners = {path: path.name.split("@") for path in (state / "owners").glob("*@*@*")}
    host = socket.gethostname()
    if not owners or any(at != host or lives(int(pid)) for _, at, pid in owners.values()):
        return
    if any((state / "locks").glob("*.lock")):
        if any(kind != "local" for kind, _, _ in owners.values()) or _jobs_in(state.parent):
            return
        shutil.rmtree(state / "locks", ignore_errors=True)
    for path in owners:
        path.unlink(missing_ok=True)


def _jobs_in(folder: Path) -> bool:
    """Whether a rule's command is still running in `folder`."""
    return any(
        process.info["cwd"] == str(folder.resolve())
        and (process.info["cmdline"] or [])[1:4] == ["-P", "-m", "pecvel"]
        for process in psutil.process_iter(["cwd", "cmdline"])
    )
