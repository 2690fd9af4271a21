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
from click.testing import CliRunner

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


def write_plane_table(path, count):
    """Galaxies about ρ = −0.75 i + 1.2 s, cut in s, whose errors in ρ and i cancel exactly."""
    rng, errors = np.random.default_rng(4), np.array([0.05, 0.07, 0.05])
    radius, brightness = rng.multivariate_normal(
        [0.3, 3.2], [[0.06, -0.05], [-0.05, 0.06]], count
    ).T
    dispersion = rng.normal(2.2 + (radius - 0.3 + 0.75 * (brightness - 3.2)) / 1.2, 0.07)
    shared, own = rng.normal(size=(2, count))
    values = np.c_[radius, brightness, dispersion] + errors * np.c_[shared, -shared, own]
    values = values[values[:, 2] > 2.1]
    roles = ["log_radius", "log_brightness", "log_dispersion"]
    header = ",".join(roles + [f"{role}_err" for role in roles])
    rows = np.c_[values, np.tile(errors, (len(values), 1))]
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


def toy_cosmology(folder):
    """The settings of a cosmology that needs no CAMB."""
    return {"omega_m": 0.3, "power_table": str(write_power_table(folder / "power.txt"))}


def choices(setting):
    """The names that the product offers for a `setting`, so that a new one is tested unasked."""
    from pecvel.config.tree import Config

    models = Config.model_json_schema()["$defs"].values()
    fields = [model["properties"][setting] for model in models if setting in model["properties"]]
    names = [name for field in fields for part in field["anyOf"] for name in part.get("enum", [])]
    assert "hybrid" in names
    return list(dict.fromkeys(names))


def assert_described(result):
    """Every variable has a long name, and every number its units."""
    for name, variable in result.variables.items():
        assert "long_name" in variable.attrs, name
        assert "units" in variable.attrs or variable.dtype.kind in "UO", name


def periodic(difference, box):
    return (difference + box / 2) % box - box / 2


def command(program, *arguments, **options):
    line = [str(BIN / program), *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=600, **options)


def succeeds(program, *arguments, **options):
    result = command(program, *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def pecvel(*arguments):
    """What a command prints, run in this process, which saves its imports. It must succeed."""
    from pecvel.cli.main import commands

    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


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
