"""The tables "On mocks" of docs/calibration.md.

Run `python tests/benchmarks/calibration.py [BOXES]`. Each box, of two by default, has 8 observers.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from pecvel.catalogs.preparation import prepare
from pecvel.core.streams import Keyed
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.stages import initial_conditions, linear_power, simulation

sys.path.append(str(Path(__file__).parents[1]))
import spirals

#: The mock's indicator, the relation, and the share of particles that are galaxies; 0 for clusters.
CLEAN = {
    "inverse Tully-Fisher": ("inverse", "inverse", 0.28),
    "forward Tully-Fisher": ("forward", "forward", 0.07),
    "inverse plane": ("plane", "inverse", 0.025),
    "forward plane": ("plane", "forward", 0.025),
    "inverse Tully-Fisher, 20 clusters": ("inverse", "inverse", 0),
    "forward Tully-Fisher, 20 clusters": ("forward", "forward", 0),
}
FLAWS = {
    "5% of magnitudes off by 0 ± 1.5": ("mag", 0.05, 0, 1.5),
    "5% of magnitudes off by −1.5 ± 0.5": ("mag", 0.05, -1.5, 0.5),
    "5% of linewidths off by 0 ± 0.2": ("log_width", 0.05, 0, 0.2),
}


def snapshot_of(seed, power):
    lattice = initial_conditions.Settings(particles=128, box=400.0)
    start = initial_conditions.run(lattice, power, seed=seed)
    return simulation.run(simulation.Settings(), start).load()


def accuracy(table, galaxies, found):
    """Pulls of zero point, slope and scatter, the weighted mean of d_c/r − 1 [%], and counts."""
    truth = spirals.truth_of(galaxies, found)
    pulls = [
        (found[n] - truth[n]) / found[f"{n}_error"] for n in ("zero_point", "slope", "scatter")
    ]
    catalog = prepare(found, spirals.OMEGA_M, None, None, h=spirals.H)
    ratio = catalog["corrected_distance"] / spirals.of_rows(table, catalog)["true_distance"]
    bias = 100 * (np.average(ratio, weights=catalog["mu_err"] ** -2) - 1)
    return [*pulls, bias, "curvature" in found, found["relation_drift"] > 0, table.sizes["galaxy"]]


def shifts(clean, found):
    """Of the zero point and slope, in the errors of `found`."""
    change = spirals.coefficients_at(found, float(clean["pivot"]))
    change -= [clean["zero_point"], clean["slope"]]
    return change / [found["zero_point_error"], found["slope_error"]]


def curved(table, found):
    """The weighted mean of ln(d/r) [%], its rise between halves of the sample, and pull widths.

    The halves are by distance and by velocity. The widths are in the brightest and faintest fifths.
    """
    error = found["mu"].values + 5 * np.log10(spirals.H) - spirals.true_modulus(table)
    weight, pull = found["mu_err"].values ** -2, error / found["mu_err"].values

    def mean(rows):
        return 100 * LN_PER_MAG * np.average(error[rows], weights=weight[rows])

    upper = [(table[n] > table[n].median()).values for n in ("true_distance", "true_velocity")]
    fifths = np.array_split(pull[np.argsort(spirals.true_absolute(table))], 5)
    rises = [mean(rows) - mean(~rows) for rows in upper]
    return [mean(...), *rises, fifths[0].std(), fifths[-1].std(), "curvature" in found]


def observe(rows, snapshot, power, seed, where, flawed):
    table = spirals.bent(spirals.observed(snapshot, "inverse", seed, where, 0.28)[0], seed)[0]
    rows["curved, as `curved` describes"].append(curved(table, spirals.calibrated(table, power)))
    for name, (indicator, relation, share) in CLEAN.items():
        if share:
            table, galaxies = spirals.observed(snapshot, indicator, seed, where, share)
        else:
            table, galaxies = spirals.clusters(snapshot, indicator, seed, where)
        clean = spirals.calibrated(table, power, relation=relation)
        rows[name].append(accuracy(table, galaxies, clean))
        for flaw, how in FLAWS.items() if flawed and name.endswith("Fisher") else ():
            bad = spirals.spoiled(table, *how, seed)[0]
            found = spirals.calibrated(bad, power, relation=relation)
            rows[f"{name}, {flaw}"].append(shifts(clean, found))


def main(boxes=2):
    power, rows = linear_power.run(linear_power.Settings()), defaultdict(list)
    for box in range(1, boxes + 1):
        snapshot = snapshot_of(box, power)
        for index in range(8):
            first = Keyed(np.random.default_rng(box)).generator(0).random(3)
            where = (first + (index >> np.arange(3) & 1) / 2) % 1 * 400
            observe(rows, snapshot, power, 100 * box + index, where, flawed=box == 1)
    print("mean, sd: zero point | slope | scatter | d_c/r − 1 [%] | curved | drifting | galaxies")
    for name, values in rows.items():
        pairs = zip(np.mean(values, axis=0), np.std(values, axis=0, ddof=1), strict=True)
        print(f"{name} ({len(values)})", *(f"{a:.2f}, {b:.2f}" for a, b in pairs), sep=" | ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
