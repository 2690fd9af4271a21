"""Time flip's velocity covariance and a Cholesky solve. Runs in the peers' environment.

usage: run_flip.py FOLDER CORES
It stops at the weights Ξ⁻¹·data, and makes no map.
"""

import sys
import time
from pathlib import Path

import numpy as np
from flip.covariance import CovMatrix
from scipy.linalg import cho_factor, cho_solve


def main(folder, cores):
    given = np.load(folder / "problem.npz")
    start = time.perf_counter()
    covariance = CovMatrix.init_from_flip(
        "carreres23",
        "velocity",
        {"vv": [[given["k"], given["power"]]]},
        coordinates_velocity=given["coordinates"],
        number_worker=cores,
    )
    covariance.compute_matrix_covariance()
    matrix = covariance.covariance_dict["vv"][0]
    matrix[np.diag_indices_from(matrix)] += given["variance"]
    weights = cho_solve(cho_factor(matrix, overwrite_a=True), given["values"])
    np.save(folder / "fitted.npy", given["values"] - given["variance"] * weights)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
