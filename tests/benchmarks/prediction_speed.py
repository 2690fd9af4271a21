"""The joint map of Cosmicflows-4 and 2M++, and predictions from it: time, memory and disk.

Run `python tests/benchmarks/prediction_speed.py [MAP]`, with the catalogues in $PECVEL_DATA. A MAP
that is given is not made again.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BIN, measure

SURVEY_COLUMNS = "ra=2[rad]", "dec=3[rad]", "z_cmb=4", "mag=5"


def report(name, *arguments):
    cost = measure(BIN / "pecvel", *arguments)
    print(f"{name}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB", flush=True)
    return cost.output


def scattered(count):
    """Targets that are even on the sky and in redshift."""
    rng = np.random.default_rng(1)
    dec, cz = np.degrees(np.arcsin(rng.uniform(-1, 1, count))), rng.uniform(500, 30_000, count)
    return pd.DataFrame({"ra": rng.uniform(0, 360, count), "dec": dec, "cz_cmb": cz}).round(4)


def main(data, folder):
    stored, groups = sys.argv[1] if sys.argv[1:] else folder / "map.nc", data / "cf4/groups.csv"
    if not sys.argv[1:]:
        survey = data / "2mpp/2MPP.txt", *(f"--survey-column={c}" for c in SURVEY_COLUMNS)
        report("the map", "reconstruct", groups, "--redshift-survey", *survey, "--out", stored)
    print(f"its file: {Path(stored).stat().st_size / 1e6:.0f} MB")
    precise = pd.read_csv(groups).nsmallest(1000, "e_DMzp")[["RAdeg", "DEdeg", "V3k"]]
    precise.columns = "ra", "dec", "cz_cmb"
    joint = "--covariance", folder / "covariance.npy"
    cases = {
        "1,000 scattered targets, with their covariance": (scattered(1000), *joint),
        "the 1,000 most precise of the map's own": (precise, *joint),
        "10⁶ scattered targets, none left out": (scattered(10**6), "--no-leave-out"),
        "the same, with chance matches left out": (scattered(10**6),),
    }
    for name, (targets, *options) in cases.items():
        targets.to_csv(path := folder / "targets.csv", index=False)
        print(report(name, "predict", stored, path, "--out", folder / "out.csv", *options))


if __name__ == "__main__":
    if "PECVEL_DATA" not in os.environ:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(os.environ["PECVEL_DATA"]), Path(scratch))
