"""Our simulation beside PySCo: speed, memory, and agreement from the same initial particles."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import BIN, PEER_PYTHON, measure

from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import Grid
from pecvel.mesh.spectra import Shells, density_modes
from pecvel.stages import initial_conditions, linear_power, simulation

HERE = Path(__file__).parent
CELL = 1000 / 512
STEPS = 10


def speed(folder, particles, cores):
    problem = (folder, particles, particles * CELL, STEPS)
    launch = (BIN / "mpiexec", "-n", cores, sys.executable, "-m", "mpi4py")
    costs = {
        "pecvel": measure(*launch, HERE / "run_pecvel.py", *problem),
        "PySCo": measure(PEER_PYTHON, HERE / "run_pysco.py", *problem, cores),
    }
    rows = {
        name: [*json.loads(cost.output.splitlines()[-1]).values(), cost.memory / particles**3]
        for name, cost in costs.items()
    }
    rows["ratio"] = np.divide(rows["PySCo"], rows["pecvel"])
    print(f"\n{particles}³ on {cores} cores: start s, step s, start + {STEPS} steps s, B/particle")
    for name, row in rows.items():
        print(f"{name:8}" + "".join(f"{value:10.2f}" for value in row), flush=True)


def agreement(folder, power, particles, cores):
    """PySCo's leapfrog needs many steps to get growth right, so it also gets ten times more."""
    grid = Grid(particles, particles * CELL)
    lattice = initial_conditions.Settings(particles=particles, box=grid.box)
    start = initial_conditions.run(lattice, power, seed=1)
    np.savez(folder / "start.npz", **start.particles.columns())

    def modes(position):
        slab = Slab(grid)
        slab.deposit(np.float32(position))
        return density_modes(grid, slab.total())

    ours = modes(simulation.run(simulation.Settings(steps=STEPS), start).particles["position"])
    shells = Shells(grid, np.array([0.01, 0.03, 0.07, 0.13, 0.17, 0.23, 0.28, 0.32]))
    own = shells.cross_power(ours, ours)
    print(f"\n{particles}³ from the same particles, pecvel with {STEPS} steps")
    print(f"{'k [h/Mpc]':36}" + "".join(f"{k:8.3f}" for k in shells.k))
    for steps in (STEPS, 10 * STEPS):
        measure(PEER_PYTHON, HERE / "run_pysco.py", folder, particles, grid.box, steps, cores)
        theirs = modes(np.load(folder / "end.npy"))
        peer = shells.cross_power(theirs, theirs)
        correlation = shells.cross_power(ours, theirs) / np.sqrt(own * peer)
        for name, row in (("power over", own / peer), ("correlation with", correlation)):
            print(f"{f'{name} PySCo, {steps} steps':36}" + "".join(f"{x:8.4f}" for x in row))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=int, nargs="*", default=[256, 512], metavar="PARTICLES")
    parser.add_argument("--agreement", type=int, nargs="*", default=[128], metavar="PARTICLES")
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    power = linear_power.run(linear_power.Settings())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "power.txt", np.c_[power["k"], power["power"]])
        for particles in arguments.speed:
            speed(folder, particles, arguments.cores)
        for particles in arguments.agreement:
            agreement(folder, power, particles, arguments.cores)


if __name__ == "__main__":
    main()
