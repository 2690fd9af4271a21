"""The survey Wiener filter, catalogue to mean map: beside flip plus Cholesky, and at scale."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr
from measure import PEER_PYTHON, measure

from pecvel.catalogs.schema import make_catalog
from pecvel.cosmology.distances import cosmological_cz
from pecvel.cosmology.power import Spectrum
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.survey import Survey, survey_depth

SIGMA_LN, SIGMA_V = 0.2, 250.0


def catalog(count):
    """Selection exp(−r/35) over the whole sky."""
    rng = np.random.default_rng(count)
    r = 5 + rng.gamma(3, 35, count)
    s, d = r + rng.normal(0, 1, count), r * rng.lognormal(0, SIGMA_LN, count)
    return make_catalog(
        glon=rng.uniform(0, 360, count),
        glat=np.degrees(np.arcsin(rng.uniform(-1, 1, count))),
        cz_cmb=cosmological_cz(s, 0.3111),
        redshift_distance=s,
        distance=d,
        corrected_distance=d * np.exp(-(SIGMA_LN**2) / 2),
        sigma_ln=SIGMA_LN,
    ).assign_attrs(omega_m=0.3111, relation="inverse", cz_min=-np.inf, cz_max=np.inf)


def mean_map(galaxies, power, estimator):
    spectrum = Spectrum(power["k"].values, power["power"].values)
    prior = Prior(spectrum, float(power["growth_rate"]), 200, 4, survey_depth(galaxies))
    survey = Survey(galaxies, prior, SIGMA_V)
    data = data_model(estimator, survey, np.random.default_rng(0)).data
    solution = Posterior(prior, data).mean
    solution.field.on_grid(np.arange(-200.0, 201, 4))
    return survey, data, solution


def timed(folder, count, estimator):
    power, galaxies = xr.load_dataset(folder / "power.nc"), catalog(count)
    mean_map(catalog(300), power, estimator)  # compiles
    start = time.perf_counter()
    iterations = mean_map(galaxies, power, estimator)[2].iterations
    print(time.perf_counter() - start, iterations)


def ours(folder, count, estimator):
    cost = measure(sys.executable, __file__, "--one", folder, count, estimator)
    seconds, iterations = cost.output.split()
    print(f"{count:9,} {estimator:16}{float(seconds):8.2f} s{cost.memory / 1e9:7.2f} GB", end="")
    print(f"  {iterations} iterations", flush=True)
    return float(seconds)


def beside_flip(folder, power, count):
    galaxies = catalog(count)
    survey, data, solution = mean_map(galaxies, power, "redshift")
    s, k = galaxies["redshift_distance"].values, power["k"].values
    noise = (s * SIGMA_LN / survey.response) ** 2 + SIGMA_V**2
    np.savez(
        folder / "problem.npz",
        k=k[k < 10],
        power=(power["growth_rate"] ** 2 * power["power"]).values[k < 10],
        coordinates=[*np.radians([galaxies["glon"], galaxies["glat"]]), s],
        values=data.values / survey.response,
        variance=noise,
    )
    seconds = ours(folder, count, "redshift")
    cost = measure(PEER_PYTHON, Path(__file__).with_name("run_flip.py"), folder, 2)
    theirs, fitted = float(cost.output.split()[-1]), np.load(folder / "fitted.npy")
    weights = solution.residual / data.variance * survey.response
    gap = np.std(data.values / survey.response - noise * weights - fitted) / fitted.std()
    print(f"{count:9,} {'flip + Cholesky':16}{theirs:8.2f} s{cost.memory / 1e9:7.2f} GB", end="")
    print(f"  ratio {theirs / seconds:.1f}; fitted velocities differ by {gap:.1%} rms", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flip", type=int, nargs="*", default=[10_000], metavar="GALAXIES")
    parser.add_argument("--hybrid", type=int, nargs="*", default=[50_000, 10**6])
    parser.add_argument("--coupled", type=int, nargs="*", default=[10_000, 50_000, 10**6])
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        timed(Path(arguments.one[0]), int(arguments.one[1]), arguments.one[2])
        return
    from pecvel.stages import linear_power

    power = linear_power.run(linear_power.Settings())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        power.to_netcdf(folder / "power.nc")
        for count in arguments.flip:
            beside_flip(folder, power, count)
        for estimator in ("hybrid", "coupled"):
            for count in getattr(arguments, estimator):
                ours(folder, count, estimator)


if __name__ == "__main__":
    main()
