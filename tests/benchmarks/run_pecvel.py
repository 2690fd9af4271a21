"""Time our initial conditions and steps, with no output: the twin of run_pysco.py.

usage: mpiexec -n CORES python run_pecvel.py JSON, a `boxes.Box`, in a folder with power.txt
"""

import json
import sys
import time

import numpy as np
from boxes import Box
from mpi4py import MPI

from pecvel.core import storage
from pecvel.stages import initial_conditions, linear_power, simulation

POWER = linear_power.run(linear_power.Settings(power_table="power.txt"))


def start_of(box):
    lattice = initial_conditions.Settings(particles=box.particles, box=box.box)
    return initial_conditions.run(lattice, POWER, seed=1)


def evolved(box, start):
    return simulation.run(simulation.Settings(steps=box.steps, mesh_factor=box.mesh_factor), start)


def compiled_box():
    """The command line's box, once the kernels are loaded."""
    small = Box(32, 64.0, steps=1)
    evolved(small, start_of(small))
    return Box(**json.loads(sys.argv[1]))


def now():
    MPI.COMM_WORLD.Barrier()
    return time.perf_counter()


def main():
    box = compiled_box()
    begin = now()
    start = storage.read(box.start).load() if box.start else start_of(box)
    started = now()
    snapshot = evolved(box, start)
    end = now()
    table = box.end and snapshot.load()
    if MPI.COMM_WORLD.rank == 0:
        if box.end:
            np.save(box.end, table["position"].values)
        times = {"start": started - begin, "step": (end - started) / box.steps, "all": end - begin}
        print(json.dumps(times))


if __name__ == "__main__":
    main()
