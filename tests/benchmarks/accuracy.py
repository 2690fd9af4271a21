"""Accuracy against run time, for us and PySCo, from the same particles on the same mesh."""

import argparse
from pathlib import Path

import matplotlib.style
import numpy as np
from boxes import CELL, Box, run, workspace
from matplotlib.figure import Figure

from pecvel.core.style import RC
from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import Grid
from pecvel.mesh.spectra import Shells, density_modes
from pecvel.stages import initial_conditions

STEPS = {"pecvel": (1, 2, 3, 5, 10, 20, 40), "PySCo": (5, 10, 20, 40, 80, 160)}
REFERENCE_STEPS = 640
EDGES = np.array([0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3])
MEASURES = ("largest relative error of the power", "largest 1 − correlation coefficient")


def scores(particles):
    """For each code, rows of steps, seconds and `MEASURES`. The peer makes the reference."""
    grid = Grid(particles, particles * CELL)
    shells = Shells(grid, EDGES)
    with workspace() as (folder, power):
        lattice = initial_conditions.Settings(particles=particles, box=grid.box)
        start = initial_conditions.run(lattice, power, seed=1)
        np.savez(folder / "start.npz", **start.particles.columns())
        start.save(folder / "start.nc")

        def evolve(code, steps):
            given = "start.nc" if code == "pecvel" else "start.npz"
            box = Box(particles, grid.box, steps=steps, start=given, end="end.npy")
            times, slab = run(f"run_{code.lower()}", box, folder), Slab(grid)
            slab.deposit(np.load(folder / box.end))
            return times["all"] - times["start"], density_modes(grid, slab.total())

        reference = evolve("PySCo", REFERENCE_STEPS)[1]
        wanted = shells.cross_power(reference, reference)

        def row(code, steps):
            seconds, modes = evolve(code, steps)
            # A short run is at the mercy of the machine, so the best of three counts.
            if seconds < 2:
                seconds = min(seconds, evolve(code, steps)[0], evolve(code, steps)[0])
            found = shells.cross_power(modes, modes)
            r = shells.cross_power(modes, reference) / np.sqrt(found * wanted)
            errors = np.abs(found / wanted - 1).max(), np.max(1 - r)
            print(
                f"{code:8}{steps:5}{seconds:8.2f} s{errors[0]:10.2e}{errors[1]:10.2e}", flush=True
            )
            return steps, seconds, *errors

        return {code: np.array([row(code, n) for n in STEPS[code]]) for code in STEPS}


def draw(table, particles):
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    for column, (axes, measure) in enumerate(zip(figure.subplots(1, 2), MEASURES, strict=True), 2):
        for (code, rows), marker in zip(table.items(), "os", strict=True):
            axes.loglog(rows[:, 1], rows[:, column], marker=marker, label=code)
            for row in rows:
                at = row[1], row[column]
                axes.annotate(f"{row[0]:.0f}", at, (6, 2), textcoords="offset points", fontsize=8)
        axes.set(xlabel="time of all steps on 2 cores [s]", ylabel=measure)
        axes.margins(0.11)
    axes.legend()
    figure.suptitle(
        f"{particles}³ particles in {particles * CELL:.0f} Mpc/h, k < {EDGES[-1]:g} h/Mpc, against "
        f"PySCo with {REFERENCE_STEPS} steps. Labels count steps.",
        fontsize=10,
    )
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=144)
    parser.add_argument("--out", type=Path, default=Path("results/accuracy.png"))
    arguments = parser.parse_args()
    table = scores(arguments.particles)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.style.context(["default", RC]):
        draw(table, arguments.particles).savefig(arguments.out, dpi=110)


if __name__ == "__main__":
    main()
