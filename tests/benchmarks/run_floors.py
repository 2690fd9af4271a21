"""Each kernel's time on rank 0, beside its floor: memory traffic, or time in the FFT library.

A kernel's time includes any waiting for the other ranks.

usage: as run_pecvel.py
"""

import cProfile
import json
import pstats

import numpy as np
from mpi4py import MPI
from run_pecvel import compiled_box, evolved, now, start_of


def bandwidth():
    """Bytes a second that a rank reads and writes in place, while all the others do the same."""
    values, times = np.ones(2**28, np.float32), []
    for _ in range(5):
        begin = now()
        values *= np.float32(1.001)
        times.append(now() - begin)
    return 2 * values.nbytes / min(times)


def profiled(function, *arguments):
    """The result, the seconds within each function by name, and those within the FFT library."""
    with cProfile.Profile() as profile:
        result = function(*arguments)
    seconds = {name: row[3] for (_, _, name), row in pstats.Stats(profile).stats.items()}
    return result, seconds, sum(time for name, time in seconds.items() if "ducc0.fft" in name)


def main():
    box, speed = compiled_box(), bandwidth()
    particles = box.particles**3 / box.cores
    cells = particles * box.mesh_factor**3
    start, making, making_fft = profiled(start_of, box)
    _, stepping, stepping_fft = profiled(evolved, box, start)
    step = {name: time / box.steps for name, time in stepping.items()}
    # A position or a velocity is 12 bytes, and a cell or an id 4. What changes counts twice.
    kernels = {
        "initial conditions": (making["start_of"], making_fft + 28 * particles / speed),
        "migration": (step["migrate"], 12 * particles / speed),
        "deposit": (step["deposit"], (12 * particles + 8 * cells) / speed),
        "potential": (step["potential"] - step["deposit"], stepping_fft / box.steps),
        "gather, kick and drift": (step["_kick_drift"], (48 * particles + 4 * cells) / speed),
    }
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps({"bandwidth": speed, "kernels": kernels}))


if __name__ == "__main__":
    main()
