"""Time flip's velocity covariance and its fit of fσ8 and σ_v. Runs in the peers' environment.

usage: run_flip_growth.py FOLDER CORES
It inverts by Cholesky's method, which is flip's fastest, and asks Minuit for no profile errors.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from flip.covariance import CovMatrix
from flip.covariance.fitter import FitMinuit
from flip.data_vector import DirectVel

START = {
    "fs8": {"value": 0.4, "limit_low": 0.0, "fixed": False},
    "sigv": {"value": 250.0, "limit_low": 0.0, "fixed": False},
}


def main(folder, cores):
    given = np.load(folder / "problem.npz")
    noise = np.diag(given["variance"]) + given["terms"] @ given["terms"].T
    data = DirectVel({"velocity": given["values"]}, covariance_observation=noise)
    start = time.perf_counter()
    covariance = CovMatrix.init_from_flip(
        "carreres23",
        "velocity",
        {"vv": [[given["k"], given["power"]]]},
        coordinates_velocity=given["coordinates"],
        number_worker=cores,
    )
    built = time.perf_counter()
    fit = FitMinuit.init_from_covariance(
        covariance, data, START, likelihood_properties={"inversion_method": "cholesky"}
    ).minuit
    fit.migrad()
    found = {"covariance": built - start, "fit": time.perf_counter() - built, "calls": fit.nfcn}
    print(json.dumps(found | {key: (fit.values[key], fit.errors[key]) for key in START}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
