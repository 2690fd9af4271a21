"""The group finder against the mocks' halos, and against 2MRS's published groups.

Run `python tests/benchmarks/groups.py results/paper/boxes`, after `snakemake galaxy_ensemble`.
With `--fit` it searches the calibration boxes for the best linking lengths instead.
"""

import argparse
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import minimize

from pecvel.catalogs.groups import Links, find_groups, group_sizes
from pecvel.catalogs.reading.catalog import read_catalog

OMEGA_M, CZ_MAX, RICHNESS = 0.3111, 18_000, (2, 3, 5, 10, 30, np.inf)


def agreement(found, true):
    """Mean purity and completeness of the galaxies in groups of 2 to 9, and of 10 or more.

    They are the shares of a galaxy's found group, and of its true one, that the two have in common.
    Both arguments hold the groups of several surveys, with 0 for a lone galaxy.
    """
    sizes = []
    for pair in zip(found, true, strict=True):
        ours, theirs = (np.where(one > 0, one, -1 - np.arange(len(one))) for one in pair)
        labels = pd.DataFrame({"found": ours, "true": theirs})
        keys = (["found", "true"], "found", "true")
        sizes.append([labels.groupby(key).transform("size").values for key in keys])
    both, *whole = np.concatenate(sizes, axis=1)
    return np.array(
        [[np.mean((both / n)[x]) for x in ((n > 1) & (n < 10), n >= 10)] for n in whole]
    )


def halos_of(mock):
    return mock.true_halo.values + 1


def first_observers(folder, role, survey):
    return [xr.load_dataset(p) for p in sorted(folder.glob(f"{role}/*/{survey}/observer0.nc"))]


def fit(mocks):
    def loss(x):
        links = Links(*np.exp(x[:2]), *x[2:])
        found = [find_groups(mock, OMEGA_M, links) for mock in mocks]
        return -agreement(found, map(halos_of, mocks)).mean(axis=1).prod()

    simplex = [np.log(0.3), np.log(500), 0.7, 0.35] + np.eye(5, 4) * [0.2, 0.2, 0.2, 0.1]
    options = {"initial_simplex": simplex, "xatol": 0.04, "fatol": 1e-3, "maxfev": 60}
    best = minimize(loss, simplex[0], method="Nelder-Mead", options=options)
    print(Links(*np.exp(best.x[:2]), *best.x[2:]), f"gives {-best.fun:.3f}")


def compare(title, surveys, truth_of):
    """Print the agreement, and the groups of each richness with their median dispersion."""
    found = [find_groups(survey, OMEGA_M) for survey in surveys]
    true = [truth_of(survey) for survey in surveys]
    print(title, "purity {}, completeness {}".format(*agreement(found, true).round(2)))
    for name, groups in (("found", found), ("true", true)):
        sizes = [group_sizes(s.cz_cmb.values, g) for s, g in zip(surveys, groups, strict=True)]
        richness, dispersion = np.concatenate(sizes, axis=1)
        bins = [
            dispersion[(low <= richness) & (richness < high)] for low, high in pairwise(RICHNESS)
        ]
        print(f"  {name:6}", *(f"{len(x) / len(sizes):6.0f} ({np.median(x):.0f})" for x in bins))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("boxes", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    if arguments.fit:
        return fit(first_observers(arguments.boxes, "calibration", "galaxy-2mrs"))
    print("groups (and median dispersion in km/s) with a richness from", *RICHNESS[:-1])
    for survey in ("galaxy-2mrs", "galaxy-2mpp"):
        compare(survey, first_observers(arguments.boxes, "judging", survey), halos_of)
    if "PECVEL_DATA" in os.environ:
        real = read_catalog(Path(os.environ["PECVEL_DATA"], "2mrs/2MRS_group_member_catalog.dat"))
        compare("2MRS", [real.isel(galaxy=real.cz_cmb < CZ_MAX)], lambda one: one.group.values)
    return None


if __name__ == "__main__":
    main()
