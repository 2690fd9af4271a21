"""What the noise model and the drift cost a clean mock's map, and what they save a flawed one's.

Run `python tests/benchmarks/flaws.py`. Eight observers of the mock survey `cf4-tf` share one box.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import RegularGridInterpolator

sys.path.insert(0, str(Path(__file__).parents[1]))

from pecvel.mocks.scoring.target import Target
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings
from pecvel.stages import initial_conditions, linear_power, mock, simulation, truth
from sky import FLAWS, spoilt

SEED, OBSERVERS, H = 21, 8, 0.6766
MAP = {"axes": "galactic", "smoothing": 8, "radius": 150, "cell": 5, "realizations": 0}
MODELS = {"default": {}, "plain": {"zero_point_drift": 0, "error_scale": 1, "outlier_share": 0}}


def tables(catalog):
    """Each flaw's name, and what an observer has of the catalogue with it."""
    table = catalog[["glon", "glat", "cz_cmb", "mu", "mu_err"]].drop_attrs(deep=False)
    yield "none", table
    yield from ((flaw, spoilt(table, flaw)) for flaw in FLAWS)
    yield "drift of ±0.1 mag", table.assign(mu=table.mu + 0.1 * np.cos(table.cz_cmb / 5000))


def rms_error(result, target):
    """Of the radial velocity [km/s] at 10 < r < 80 Mpc/h."""
    r = np.linalg.norm(target.points, axis=1)
    read = RegularGridInterpolator(
        [result.x.values] * 3, np.moveaxis(result.velocity.values, 0, -1)
    )
    error = np.sum(read(target.points) * target.points, axis=1) / r - target.truth[0]
    return np.sqrt(np.average(error**2, weights=r**2 * (r > 10)))


def main():
    power = linear_power.run(linear_power.Settings())
    start = initial_conditions.run(
        initial_conditions.Settings(particles=192, box=500), power, seed=SEED
    )
    snapshot = simulation.run(simulation.Settings(), start).load()
    fields, found = truth.run(truth.Settings(), snapshot), {}
    for observer in range(OBSERVERS):
        catalog = mock.run(mock.Settings(), snapshot, fields, seed=SEED, h=H, observer=observer)
        target = Target(fields, catalog.true_observer.values, 80, [8.0])
        for flaw, table in tables(catalog):
            for model, options in MODELS.items():
                one = make_map(MapSettings(**MAP, **options), table, power, seed=1)
                names = (
                    "H0",
                    "H0_error",
                    "sigma_v",
                    "sigma_v_error",
                    "error_scale",
                    "outlier_share",
                )
                row = [rms_error(one, target), *(float(one[name]) for name in names)]
                found.setdefault((flaw, model), []).append(row)
    print(
        f"{'':30}rms error, H0, its error, σ_v, its error, factor, outliers; rms shift of H0, σ_v"
    )
    for (flaw, model), rows in found.items():
        shifts = np.sqrt(np.mean(np.subtract(rows, found["none", model]) ** 2, axis=0))[[1, 3]]
        print(f"{flaw:20}{model:10}", *(f"{x:8.3f}" for x in (*np.mean(rows, axis=0), *shifts)))


if __name__ == "__main__":
    main()
