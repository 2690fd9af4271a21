"""Our simulation beside PySCo, from one rank to two, and kernel by kernel beside the floors."""

import argparse

from boxes import CELL, Box, run, workspace
from measure import BIN, measure

CASES = {
    "256": Box(256, 256 * CELL),
    "512": Box(512, 512 * CELL),
    "200": Box(200, 200 * CELL),
    "384": Box(384, 384 * CELL),
    "fine-mesh": Box(256, 256 * CELL, mesh_factor=2),
    "clustered": Box(256, 50.0),
}
COLUMNS = {"start": "start s", "step": "step s", "all": "both s", "bytes": "B/particle"}


def compare(title, slow, fast):
    """Two (name, result) pairs, and their ratio."""
    ratio = {key: slow[1][key] / fast[1][key] for key in COLUMNS}
    print(f"\n{title:24}" + "".join(f"{name:>12}" for name in COLUMNS.values()))
    for name, row in (slow, fast, ("ratio", ratio)):
        print(f"{name:24}" + "".join(f"{row[key]:12.3f}" for key in COLUMNS), flush=True)


def command(box, folder):
    """The seconds that a user waits for `pecvel simulate`, with its start-up and its file."""
    sizes = "--particles", box.particles, "--box", box.box, "--mesh-factor", box.mesh_factor
    out = folder / "snapshot.nc"
    seconds = measure(
        BIN / "pecvel", "simulate", *sizes, "--ranks", box.cores, "--out", out
    ).seconds
    out.unlink()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", nargs="*", default=list(CASES), choices=CASES)
    parser.add_argument("--ranks", nargs="*", default=["256", "512"], choices=CASES)
    parser.add_argument("--floors", nargs="*", default=["512"], choices=CASES)
    arguments = parser.parse_args()
    with workspace() as (folder, _):
        for name in arguments.peer:
            ours = run("run_pecvel", CASES[name], folder)
            waits = [command(CASES[name], folder) for _ in range(2)]
            peer = run("run_pysco", CASES[name], folder)
            compare(name, ("PySCo", peer), ("pecvel", ours))
            for wait in waits:
                print(f"{'pecvel simulate':24}{wait:12.3f} s, ratio {peer['all'] / wait:.2f}")
        for name in arguments.ranks:
            boxes = (CASES[name]._replace(cores=cores) for cores in (1, 2))
            compare(name, *((f"{b.cores} ranks", run("run_pecvel", b, folder)) for b in boxes))
        for name in arguments.floors:
            found = run("run_floors", CASES[name], folder)
            print(f"\n{name}, at {found['bandwidth'] / 1e9:.0f} GB/s a rank: ms, floor, ratio")
            for kernel, (seconds, floor) in found["kernels"].items():
                print(f"{kernel:24}{1e3 * seconds:12.0f}{1e3 * floor:12.0f}{seconds / floor:12.1f}")


if __name__ == "__main__":
    main()
