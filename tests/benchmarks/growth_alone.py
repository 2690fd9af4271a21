"""The growth rate from velocities alone: beside flip, and at scale.

The galaxies have Tully-Fisher errors and a Gaussian flow. `--tables` times the command on your own.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr
from measure import BIN, PEER_PYTHON, measure

sys.path.append(str(Path(__file__).parents[1]))
from pecvel.cosmology.distances import velocity_response
from pecvel.cosmology.linear import LinearTheory
from pecvel.growth.alone.measurement import measure_alone
from pecvel.growth.alone.settings import AloneSettings
from sky import POWER, gaussian_survey

DAMPING = 8.0
PLAIN = {"zero_point_drift": 0, "sky_offset": 0, "error_scale": 1, "outlier_share": 0}
MODELS = {"default": {}, "plain": PLAIN | {"damping": DAMPING, "scan": False}}
"""flip can fit only the plain one."""


def timed(folder, model):
    table, settings = xr.load_dataset(folder / "table.nc"), AloneSettings(**MODELS[model])
    measure_alone(settings, table.isel(galaxy=slice(50)), POWER)  # compiles
    start = time.perf_counter()
    found = measure_alone(settings, table, POWER)
    print(time.perf_counter() - start)
    found.to_netcdf(folder / "found.nc")


def report(count, name, seconds, memory, fsigma8, error, sigma_v):
    print(f"{count:9,} {name:8}{seconds:8.2f} s{memory / 1e9:6.2f} GB", end="")
    print(f"  fσ8 {fsigma8:.4f} ± {error:.4f}, σ_v {sigma_v:.0f}", flush=True)


def ours(folder, model):
    cost = measure(sys.executable, __file__, "--one", folder, model)
    seconds, found = float(cost.output), xr.load_dataset(folder / "found.nc")
    values = (float(found[name]) for name in ("fsigma8", "fsigma8_error", "sigma_v"))
    report(found.sizes["galaxy"], model, seconds, cost.memory, *values)
    return seconds, found


def write_table(folder, count):
    cz = 2100 + 12_500 * np.random.default_rng(count).beta(1.6, 2.4, count)
    gaussian_survey(count, 1, mu_err=0.4, cz=cz)[0].to_netcdf(folder / "table.nc")


def beside_flip(folder, cores, python):
    usual, (plain, found) = ours(folder, "default")[0], ours(folder, "plain")
    power, s = LinearTheory.of(POWER).power, found.redshift_distance.values
    # Its Hankel transform is right only for wavenumbers that are evenly spaced in the logarithm.
    k = np.geomspace(1e-4, 1, 1000)
    response = velocity_response(found.cz_cmb.values, found.omega_m)
    np.savez(
        folder / "problem.npz",
        k=k,
        power=power(k) / power.sigma(8) ** 2 * np.exp(-((k * DAMPING) ** 2)),
        coordinates=[*np.radians([found.glon, found.glat]), s],
        values=found.observed_velocity,
        variance=found.observed_velocity_error**2,
        # The zero point, and the term in 1/s.
        terms=np.c_[0.3 * s, 20 / s] / response[:, None],
    )
    cost = measure(python, Path(__file__).with_name("run_flip_growth.py"), folder, cores)
    flip = json.loads(cost.output.splitlines()[-1])
    seconds = flip["covariance"] + flip["fit"]
    report(len(s), "flip", seconds, cost.memory, *flip["fs8"], flip["sigv"][0])
    gap = abs(float(found.fsigma8) - flip["fs8"][0]) / flip["fs8"][1]
    print(f"flip: {flip['covariance']:.1f} s for the covariance, and then {flip['calls']} calls")
    print(
        f"ratio {seconds / plain:.1f}, or {seconds / usual:.1f} by default; {gap:.2f} errors apart"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flip", type=int, nargs="*", default=[5000], metavar="GALAXIES")
    parser.add_argument("--scale", type=int, nargs="*", default=[20_000, 80_000])
    parser.add_argument("--tables", type=Path, nargs="*", default=[])
    parser.add_argument("--cores", type=int, default=2, help="for flip's covariance")
    parser.add_argument("--peer-python", type=Path, default=PEER_PYTHON)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        timed(Path(arguments.one[0]), arguments.one[1])
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in arguments.flip:
            write_table(folder, count)
            beside_flip(folder, arguments.cores, arguments.peer_python)
        for count in arguments.scale:
            write_table(folder, count)
            ours(folder, "default")
        for table in arguments.tables:
            cost = measure(BIN / "pecvel", "growth", table, "--out", folder / "growth.nc")
            print(f"{table}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB\n{cost.output}")


if __name__ == "__main__":
    main()
