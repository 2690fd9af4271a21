"""From a table to its mean map, and to the map with errors and figures.

Run `python tests/benchmarks/reconstruct.py [TABLE]`; the default is $PECVEL_DATA/cf4/groups.csv.
"""

import os
import sys
import tempfile
from pathlib import Path

from measure import BIN, measure

CASES = {
    "mean map": ["--realizations", "0"],
    "with errors, figures and FITS": ["--figures", "figures", "--fits", "map.fits"],
}


def main():
    if len(sys.argv) < 2 and "PECVEL_DATA" not in os.environ:
        sys.exit(__doc__)
    table = Path(sys.argv[1] if sys.argv[1:] else os.environ["PECVEL_DATA"] + "/cf4/groups.csv")
    for name, options in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            line = (BIN / "pecvel", "reconstruct", table.resolve(), "--out", "map.nc", *options)
            cost = measure(*line, cwd=folder)
        print(f"{name}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB", flush=True)
    print(cost.output, end="")


if __name__ == "__main__":
    main()
