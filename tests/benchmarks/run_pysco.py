"""Drive PySCo for a fixed number of steps, with no output. Runs in the peers' environment.

usage: run_pysco.py FOLDER PARTICLES BOX STEPS CORES
FOLDER holds power.txt. If it also holds start.npz, those particles are evolved to end.npy.
"""

import json
import sys
import time
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pysco  # noqa: F401  (puts PySCo's own modules on the path)

# isort: split
import cosmotable
import initial_conditions
import integration
import solver
import utils

A_START = 0.1


def parameters(folder, particles, box, cores):
    lattice = {"npart": particles**3, "ncoarse": int(np.log2(particles)), "boxlen": box}
    cosmology = {"H0": 67.66, "Om_m": 0.3111, "T_cmb": 0.0, "N_eff": 3.044, "w0": -1.0, "wa": 0.0}
    start = {
        "initial_conditions": "2LPT",
        "z_start": 1 / A_START - 1,
        "aexp": A_START,
        "seed": 1,
        "position_ICS": "center",
        "fixed_ICS": False,
        "paired_ICS": False,
        "dealiased_ICS": False,
        "power_spectrum_file": str(folder / "power.txt"),
    }
    method = {
        "theory": "newton",
        "mass_scheme": "CIC",
        "linear_newton_solver": "fft",
        "gradient_stencil_order": 5,
        "nthreads": cores,
    }
    output = {"base": str(folder), "extra": "", "save_power_spectrum": "no", "nsteps": 0}
    return pd.Series(lattice | cosmology | start | method | output | {"write_snapshot": False})


def simulate(folder, particles, box, steps, cores, given=None):
    param = parameters(folder, particles, box, cores)
    tables = cosmotable.generate(param)
    utils.set_units(param)
    begin = time.perf_counter()
    if given is None:
        position, velocity = initial_conditions.generate(param, tables)
    else:
        position = np.float32(given["position"] / box)
        velocity = np.float32(given["velocity"] * param["unit_t"] / param["unit_l"])
        utils.periodic_wrap(position)
    started = time.perf_counter()
    times = tables[1](np.log(np.linspace(A_START, 1, steps + 1)))
    param["t"] = times[0]
    state = (position, velocity, *solver.pm(position, param))
    del position, velocity
    stepping = time.perf_counter()
    for interval in np.diff(times):
        state = integration.leapfrog(*state, np.float32(interval), tables, param)
    end = time.perf_counter()
    return state[0], {
        "start": started - begin,
        "step": (end - stepping) / steps,
        "all": end - begin,
    }


def main(folder, particles, box, steps, cores):
    numba.set_num_threads(cores)
    # This is where PySCo writes its initial conditions to disk; we write none either.
    initial_conditions.finalise_initial_conditions = lambda x, *_, **__: utils.periodic_wrap(x)
    if (folder / "start.npz").exists():
        given = np.load(folder / "start.npz")
        np.save(folder / "end.npy", box * simulate(folder, particles, box, steps, cores, given)[0])
    else:
        simulate(folder, 32, box, 1, cores)  # compiles
        print(json.dumps(simulate(folder, particles, box, steps, cores)[1]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(json.loads, sys.argv[2:]))
