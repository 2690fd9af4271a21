"""Wall time and peak memory of a command and all its children."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
PEER_PYTHON = ROOT / ".venv-peers/bin/python"


class Cost(NamedTuple):
    seconds: float
    memory: int
    """Peak of the resident bytes summed over processes; shared pages count in each."""
    output: str


def _resident(parent):
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (parent, *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total


def measure(*command, **options):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=out, stderr=err, **options)
        while process.poll() is None:
            peak = max(peak, _resident(process))
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{subprocess.list2cmdline(map(str, command))} failed:\n{err.read()}")
        return Cost(seconds, peak, out.read())


if __name__ == "__main__":
    cost = measure(*sys.argv[1:])
    print(f"{cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB")
