"""How well corrected redshifts fit real, precise distances, which are left out of the maps.

Run `python tests/benchmarks/prediction_sky.py MAP...`, with the catalogues in $PECVEL_DATA. The
targets are the galaxies of Cosmicflows-3 with errors up to 0.2 mag at 1,500 < cz < 15,000 km/s,
most of them hosts of supernovae. The gain is 2 ln L over their groups' published redshifts, with a
free zero point, a factor on the moduli's errors and one velocity error for all.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import pecvel
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import change_frame, unit_vectors

OMEGA_M, PER_LN = 0.3111, 5 / np.log(10)
GROSS = 1.2
"""[mag]. The score is repeated without galaxies so far off the Hubble law, which rule it."""


def precise_galaxies(data):
    table = pd.read_csv(data / "cf3/CF3_group_member_catalog.dat", sep="\t").iloc[:, 1:11]
    table.columns = [
        "glat",
        "glon",
        "cz_helio",
        "mu",
        "mu_err",
        "group",
        "size",
        "group_b",
        "group_l",
        "group_helio",
    ]
    own, group = table[["cz_helio", "glon", "glat"]], table[["group_helio", "group_l", "group_b"]]
    for name, columns in (("cz_cmb", own), ("group_cz", group)):
        table[name] = change_frame(*columns.to_numpy().T, "helio", "cmb")
    return table[(table.mu_err <= 0.2) & table.group_cz.between(1500, 15_000)]


def fitted(table, cz, error=1.0, templates=()):
    """Each galaxy's 2 ln L at the cosmological redshifts `cz`, and what was fitted.

    That is the factor on the velocities' `error`, and the amplitudes of the velocity `templates`
    with their errors.
    """
    distance = comoving_distance(cz, OMEGA_M) * (1 + table.cz_helio.values / LIGHT)
    left, response = table.mu.values - 5 * np.log10(distance), -PER_LN / table.group_cz.values
    terms = np.transpose([np.ones(len(left)), *(response * each for each in templates)])

    def given(scales):
        sigma = np.hypot(scales[0] * table.mu_err.values, scales[1] * error * response)
        inverse = np.linalg.pinv(terms / sigma[:, None])
        best = inverse @ (left / sigma)
        each = -(((left - terms @ best) / sigma) ** 2) - 2 * np.log(sigma)
        return each, abs(scales[1]), best[1:], np.linalg.norm(inverse, axis=1)[1:]

    start = 1, 200 / np.median(error)
    return given(minimize(lambda x: -given(x)[0].sum(), start, method="Nelder-Mead").x)


def main(table, maps):
    reference, own = fitted(table, table.group_cz.values)[0], table.cz_cmb.values

    def line(name, each, sigma_v, *_):
        gain, error = (each - reference).sum(), (each - reference).std() * len(each) ** 0.5
        return f"{name:34} gain {gain:4.0f} ± {error:2.0f}   σ_v {sigma_v:3.0f}"

    dipole = unit_vectors(table.glon, table.glat).T
    print(f"{len(table)} galaxies")
    print(line("own redshifts", *fitted(table, own)))
    print(line("groups' redshifts", *fitted(table, table.group_cz.values)))
    print(line("the same, and a fitted dipole", *fitted(table, table.group_cz.values, 1, dipole)))
    places = table[["glon", "glat", "cz_cmb"]]
    both = places.assign(group_cz_cmb=table.group_cz.where(table["size"] > 1))
    for path in maps:
        for name, targets in (("own redshifts", places), ("and their groups'", both)):
            found = pecvel.predict(path, targets)
            cz, error = LIGHT * found.z_cosmo.values, found.velocity_err.values
            *_, change, spread = fitted(table, cz, 1, [found.flow_velocity.values])
            each, factor, *_ = fitted(table, cz, error)
            print(
                line(f"{Path(path).stem}, {name}", *fitted(table, cz)),
                f"  amplitude {1 + change[0]:.2f} ± {spread[0]:.2f}",
                f"  with {factor:.2f} of its own errors: {(each - reference).sum():.0f}",
            )


if __name__ == "__main__":
    if len(sys.argv) < 2 or "PECVEL_DATA" not in os.environ:
        sys.exit(__doc__)
    galaxies = precise_galaxies(Path(os.environ["PECVEL_DATA"]))
    main(galaxies, sys.argv[1:])
    off = galaxies.mu - 5 * np.log10(galaxies.group_cz)
    main(galaxies[abs(off - off.median()) < GROSS], sys.argv[1:])
