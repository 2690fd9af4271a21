"""Time our initial conditions and steps, with no output: the twin of run_pysco.py.

usage: mpiexec -n CORES python run_pecvel.py FOLDER PARTICLES BOX STEPS
"""

import json
import sys
import time

from mpi4py import MPI

from pecvel.stages import initial_conditions, linear_power, simulation


def simulate(power, particles, box, steps):
    begin = time.perf_counter()
    lattice = initial_conditions.Settings(particles=particles, box=box)
    start = initial_conditions.run(lattice, power, seed=1)
    MPI.COMM_WORLD.Barrier()
    started = time.perf_counter()
    simulation.run(simulation.Settings(steps=steps), start)
    MPI.COMM_WORLD.Barrier()
    end = time.perf_counter()
    return {"start": started - begin, "step": (end - started) / steps, "all": end - begin}


if __name__ == "__main__":
    power = linear_power.run(linear_power.Settings(power_table=f"{sys.argv[1]}/power.txt"))
    particles, box, steps = map(json.loads, sys.argv[2:])
    simulate(power, 32, box, 1)  # compiles
    times = simulate(power, particles, box, steps)
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(times))
