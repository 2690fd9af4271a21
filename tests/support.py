"""What several test modules need: a closed-form spectrum, and our commands as a user runs them."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from pecvel.cosmology.power import Spectrum

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
OBEDIENT = () if os.geteuid() else (shutil.which("setpriv"), "--bounding-set=-dac_override")
"""The start of a command that cannot write in a read-only folder, as root otherwise could."""


def toy_spectrum(sigma8=0.8102):
    """A smooth spectrum that turns over where ΛCDM's does."""
    k = np.geomspace(1e-4, 100, 300)
    shape = k / (1 + (k / 0.03) ** 1.3) ** 2.5
    return Spectrum(k, shape * (sigma8 / Spectrum(k, shape).sigma(8)) ** 2)


def write_power_table(path, sigma8=0.8102):
    spectrum = toy_spectrum(sigma8)
    np.savetxt(path, np.c_[spectrum.k, spectrum.power])
    return path


def periodic(difference, box):
    return (difference + box / 2) % box - box / 2


def command(program, *arguments, **options):
    line = [str(BIN / program), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=600, **options)


def succeeds(program, *arguments, **options):
    result = command(program, *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def refusal(program, *arguments, **options):
    """The one message with which a command fails."""
    result = command(program, *arguments, **options)
    messages = [line for line in result.stderr.splitlines() if line.startswith("pecvel: ")]
    assert result.returncode != 0
    assert "Traceback" not in result.stdout + result.stderr, result.stderr
    assert len(messages) == 1, result.stderr
    return messages[0]


def wait_for_the_end_of(processes):
    """Fail unless all end within a minute. An orphan that nothing reaps stays as a zombie."""
    deadline = time.monotonic() + 60
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, f"{process.cmdline()} is still running"
                time.sleep(0.02)
