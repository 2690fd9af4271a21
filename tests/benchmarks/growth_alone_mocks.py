"""The bias of fσ8 from velocities alone on the galaxy mocks, and the honesty of its errors.

Four boxes hold few long waves, so their own amplitude is several per cent off by chance. That
amplitude is measured in the linear field from which each box began, as each survey would see it.
"""

from functools import lru_cache

import numpy as np
import xarray as xr
from mpi4py import MPI
from scipy import fft
from scipy.ndimage import map_coordinates
from skies import PUBLISHED, observers, parser, table

from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.schema import directions
from pecvel.core.streams import stream
from pecvel.core.units import HUBBLE, USUAL_SIGMA_V
from pecvel.cosmology.linear import LinearTheory
from pecvel.growth.alone.correlation import RadialCorrelation
from pecvel.growth.alone.measurement import measure_alone
from pecvel.growth.alone.modes import flow_modes
from pecvel.growth.alone.settings import AloneSettings
from pecvel.mesh.grid import Grid
from pecvel.mocks.observer import NORTH_POLE
from pecvel.mocks.skies.settings import Boxes
from pecvel.simulation.initial import gaussian_density
from pecvel.simulation.slabs import SlabFFT, Slabs

NODES, DAMPING, AMPLITUDES = 96, 10.0, np.linspace(0.6, 1.4, 401)
OBSERVED = ["glon", "glat", "cz_cmb", "mu", "mu_err"]


@lru_cache(1)
def linear_flow(run, seed):
    """The damped linear velocity of a box, on `NODES`³ nodes."""
    theory, boxes = LinearTheory.of(xr.load_dataset(run / "linear_power.nc")), Boxes()
    slabs = Slabs(MPI.COMM_WORLD, Grid(boxes.particles, boxes.box))
    planes = gaussian_density(slabs, theory.power, stream(seed, "initial conditions"))
    index, half, real = (
        np.r_[: NODES // 2, -NODES // 2 : 0],
        NODES // 2 + 1,
        SlabFFT(slabs).to_plane,
    )
    delta = np.array([fft.rfft2(real(plane), norm="forward")[index, :half] for plane in planes])
    delta = fft.fft(delta, axis=0, norm="forward")[index]
    k = 2 * np.pi / boxes.box * np.array(np.meshgrid(index, index, range(half), indexing="ij"))
    square = np.maximum(np.sum(k**2, axis=0), 1e-12)
    # Reading it between the nodes adds a sixth of a squared cell.
    delta *= np.exp(-square * (DAMPING**2 - (boxes.box / NODES) ** 2 / 6) / 2)
    flow = 1j * HUBBLE * theory.growth_rate * k / square * delta
    return fft.irfftn(flow, (NODES,) * 3, norm="forward")


def own_amplitude(mock, theory, flow):
    """The expected ln L of each of `AMPLITUDES`, if the objects moved just as the fit assumes.

    They are mirrored through the observer, so that they no longer sit where the flow converges.
    """
    catalog = prepare(published(mock), mock.omega_m, AloneSettings().cz_min, None)
    s, toward = catalog.redshift_distance.values, -directions(catalog)
    nodes = (s[:, None] * toward + mock.true_observer.values).T * NODES / mock.box
    velocity = [map_coordinates(mesh, nodes, order=1, mode="grid-wrap") for mesh in flow]
    noise = np.hypot(HUBBLE * s * catalog.sigma_ln.values, USUAL_SIGMA_V)
    correlation = RadialCorrelation(theory.power, DAMPING, s, toward)
    patterns = theory.fsigma8 * flow_modes(correlation, (theory.fsigma8 / noise) ** 2).patterns
    white, scale = patterns / noise[:, None], s / noise / np.linalg.norm(s / noise)
    white -= np.outer(scale, scale @ white)
    strength, mixing = np.linalg.eigh(white.T @ white)
    pull = np.sum(velocity * toward.T, axis=0) / noise @ white @ mixing
    total = 1 + np.outer(AMPLITUDES**2, strength)
    return np.sum(AMPLITUDES[:, None] ** 2 * (pull**2 + strength) / total - np.log(total), 1) / 2


def published(mock, names=PUBLISHED):
    return mock[[name for name in names if name in mock]].drop_attrs(deep=False)


def flawed(mock, rng):
    """With 3% of outliers, errors stated too small, a drift, and an offset of the southern sky."""
    count, south = mock.sizes["galaxy"], directions(mock) @ NORTH_POLE < 0
    wild = (rng.random(count) < 0.03) * rng.uniform(1.5, 4, count) * rng.choice([-1, 1], count)
    mu = mock.mu + wild + 0.05 * mock.cz_cmb / 10_000 + 0.1 * south
    return published(mock.assign(mu=mu, mu_err=0.8 * mock.mu_err))


def fitted(catalog, power, **options):
    found = measure_alone(AloneSettings(scan=False, **options), catalog, power)
    value, truth = float(found.fsigma8), found.prior_fsigma8
    low, high = found.fsigma8_interval.values
    return {
        "ratio": value / truth,
        "trusting": float(found.fsigma8_if_calibrated) / truth,
        "error": float(found.fsigma8_error) / truth,
        "pull": ((value - truth) / (value - low if value > truth else high - value)) ** 2,
        "damping": float(found.damping),
        "curve": (
            "amplitude",
            np.interp(truth * AMPLITUDES, found.trial_fsigma8, found.log_likelihood),
        ),
        "covered": float(low < truth < high),
    }


def one_survey(observer, name, arguments):
    mock, rng = observer[name], stream(observer.box_seed, f"{name} {observer.path.stem}")
    if arguments.case == "flawed":
        return fitted(flawed(mock, rng), observer.power)
    if arguments.case == "ungrouped":
        return fitted(published(mock, OBSERVED), observer.power)
    flow = linear_flow(arguments.run, observer.box_seed)
    found = fitted(published(mock), observer.power, damping=arguments.damping)
    return found | {
        "own": ("amplitude", own_amplitude(mock, LinearTheory.of(observer.power), flow))
    }


def peak(curve):
    return xr.DataArray(AMPLITUDES, dims="amplitude")[curve.argmax("amplitude")]


def main():
    options = parser(__doc__)
    options.add_argument("--surveys", nargs="+", default=["tf", "fp", "sn"])
    options.add_argument("--case", default="usual", choices=["usual", "flawed", "ungrouped"])
    options.add_argument("--damping", type=float, help="for the usual case")
    options.add_argument("--out", help="a NetCDF file for each observer's values")
    arguments, values = options.parse_args(), []
    for observer in observers(arguments):
        rows = [xr.Dataset(one_survey(observer, name, arguments)) for name in arguments.surveys]
        where = {"survey": arguments.surveys, "box_seed": observer.box_seed}
        values.append(xr.concat(rows, "survey").assign_coords(where))
    if arguments.out:
        xr.concat(values, "observer", coords="all").to_netcdf(arguments.out)
    statistics = {
        "bias [%]": lambda mean: 100 * (mean.ratio - 1),
        "bias of the product of the curves [%]": lambda mean: 100 * (peak(mean.curve) - 1),
        "damping [Mpc/h]": lambda mean: mean.damping,
        "bias if the calibration is taken as perfect [%]": lambda mean: 100 * (mean.trusting - 1),
        "error of one observer [%]": lambda mean: 100 * mean.error,
        "rms pull": lambda mean: mean.pull**0.5,
        "share of the 68% intervals that hold the truth": lambda mean: mean.covered,
    }
    if arguments.case == "usual":
        statistics["the boxes' own amplitude"] = lambda mean: peak(mean.own)
        statistics["bias, given that [%]"] = lambda mean: 100 * (mean.ratio / peak(mean.own) - 1)
        statistics["the same of the product [%]"] = lambda x: (
            100 * (peak(x.curve) / peak(x.own) - 1)
        )
    table(values, **statistics)


if __name__ == "__main__":
    main()
