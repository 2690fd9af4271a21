"""`pecvel halos` beside other friends-of-friends finders, from a snapshot on disk to its halos."""

import argparse
import resource
import tempfile
from pathlib import Path

import xarray as xr
from measure import BIN, PEER_PYTHON, measure

SPACING = 400 / 384
"""That of the galaxy mocks' boxes [Mpc/h]."""


def simulated(side, path):
    sizes = ("--particles", side, "--box", side * SPACING, "--mesh-factor", 2, "--steps", 20)
    measure(BIN / "pecvel", "simulate", *sizes, "--out", path)
    return path


def timed(*command):
    """The `Cost` of a command, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = measure(*command)
    return cost, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def report(name, cost, cpu, halos, members):
    figures = f"{cost.seconds:10.1f}{cpu:10.1f}{cost.memory / 1e9:10.2f}{halos:>10}{members:>12}"
    print(f"{name:20}{figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshot", nargs="?", default="512", help="a file, or particles a side")
    parser.add_argument("--ranks", nargs="*", type=int, default=[2, 1])
    parser.add_argument("--peers", nargs="*", default=["kdcount", "yt"], choices=["kdcount", "yt"])
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        out, snapshot = Path(folder, "halos.nc"), arguments.snapshot
        ours = (BIN / "pecvel", "halos", "--out", out, "--ranks")
        # A small run first, so that the kernels are compiled.
        measure(*ours, 2, simulated(32, Path(folder, "small.nc")))
        if snapshot.isdecimal():
            snapshot = simulated(int(snapshot), Path(folder, "snapshot.nc"))
        print(f"{'':20}{'wall s':>10}{'CPU s':>10}{'GB':>10}{'halos':>10}{'members':>12}")
        for ranks in arguments.ranks:
            costs = timed(*ours, ranks, snapshot)
            with xr.open_dataset(out) as found:
                sizes = found["particles"].values
            report(f"pecvel --ranks {ranks}", *costs, len(sizes), sizes.sum())
        for peer in arguments.peers:
            script = Path(__file__).with_name("run_fof_peer.py")
            cost, cpu = timed(arguments.peer_python, script, peer, snapshot)
            report(peer, cost, cpu, *cost.output.split()[-2:])


if __name__ == "__main__":
    main()
