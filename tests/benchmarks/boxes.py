"""One simulation by either code, each in its own processes."""

import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measure import BIN, PEER_PYTHON, measure

from pecvel.stages import linear_power

HERE = Path(__file__).parent
CELL = 1000 / 512


class Box(NamedTuple):
    particles: int
    box: float
    mesh_factor: int = 1
    steps: int = 10
    cores: int = 2
    start: str | None = None
    """A file of particles to evolve, in place of the code's own initial conditions."""
    end: str | None = None
    """A file for the final positions."""


@contextmanager
def workspace():
    """A temporary folder that holds power.txt, and the linear power in it."""
    power = linear_power.run(linear_power.Settings())
    with tempfile.TemporaryDirectory() as name:
        np.savetxt(Path(name, "power.txt"), np.c_[power["k"], power["power"]])
        yield Path(name), power


def run(script, box, folder):
    """What `script` prints for `box`, as a dict, and its peak `bytes` per particle."""
    ranks = (BIN / "mpiexec", "-n", box.cores, sys.executable, "-m", "mpi4py")
    python = (PEER_PYTHON,) if script == "run_pysco" else ranks
    cost = measure(*python, HERE / f"{script}.py", json.dumps(box._asdict()), cwd=folder)
    return json.loads(cost.output.splitlines()[-1]) | {"bytes": cost.memory / box.particles**3}
