"""Drive PySCo for a fixed number of steps, with no output. Runs in the peers' environment.

usage: run_pysco.py JSON, a `boxes.Box`, in a folder with power.txt
"""

import json
import sys
import time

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


class Level:
    """PySCo's mesh has 2**ncoarse cells a side, though its FFT solver works at any size."""

    def __init__(self, cells):
        self.cells = cells

    def __rpow__(self, base):
        assert base == 2
        return self.cells


def parameters(particles, box, mesh_factor, cores):
    lattice = {"npart": particles**3, "ncoarse": Level(particles * mesh_factor), "boxlen": box}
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
        "power_spectrum_file": "power.txt",
    }
    method = {
        "theory": "newton",
        "mass_scheme": "CIC",
        "linear_newton_solver": "fft",
        "gradient_stencil_order": 5,
        "nthreads": cores,
    }
    output = {"base": ".", "extra": "", "save_power_spectrum": "no", "nsteps": 0}
    return pd.Series(lattice | cosmology | start | method | output | {"write_snapshot": False})


def simulate(particles, box, mesh_factor, steps, cores, given=None):
    param = parameters(particles, box, mesh_factor, cores)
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


def main(start, end, **box):
    numba.set_num_threads(box["cores"])
    # This is where PySCo writes its initial conditions to disk; we write none either.
    initial_conditions.finalise_initial_conditions = lambda x, *_, **__: utils.periodic_wrap(x)
    simulate(32, 64.0, 1, 1, box["cores"])  # compiles
    position, times = simulate(**box, given=start and np.load(start))
    if end:
        np.save(end, box["box"] * position)
    print(json.dumps(times))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
