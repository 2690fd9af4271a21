"""Wall time and memory from a stored map to a constrained 256³ snapshot, and to its basins.

Give it a default map, such as that of Cosmicflows-4 with 2MRS.
"""

import argparse
import tempfile
from pathlib import Path

from measure import BIN, measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path)
    made = parser.parse_args().map
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "compiling, with 32³": ("simulate", "--constrain", made, "--particles", 32),
            "a constrained snapshot": ("simulate", "--constrain", made),
            "an unconstrained one": ("simulate", "--particles", 256, "--box", 500),
            "compiling, with one realisation": ("basins", made, "--realizations", 1),
            "basins": ("basins", made),
        }
        for name, line in commands.items():
            cost = measure(BIN / "pecvel", *line, "--out", Path(folder, "out.nc"))
            print(f"{name}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB")
