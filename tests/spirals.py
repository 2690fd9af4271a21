"""Mock tables of raw observables, with the flaws of real ones, and their true relations."""

import numpy as np

from pecvel.catalogs.populations import population
from pecvel.catalogs.schema import heliocentric_stretch
from pecvel.core.units import LIGHT
from pecvel.growth.calibration.distances import make_distances
from pecvel.growth.calibration.settings import CalibrationSettings
from pecvel.mocks import particles as mock
from pecvel.mocks.observer import SurveyCuts

H, OMEGA_M, LIMIT, SCATTER = 0.6766, 0.3111, 11.75, 0.43


def calibrated(table, power, **options):
    return make_distances(CalibrationSettings(**options), table, power)


def _seen(tracers, galaxies, rng, cz_max, sigma_v=150):
    sky = SurveyCuts(-np.inf, cz_max, 5, 90)
    return mock.observe(tracers, galaxies, sky, sigma_v, OMEGA_M, H, rng)


def observed(snapshot, indicator, seed=3, where=(40.0, 40.0, 40.0), share=0.5, scale=None):
    """A magnitude-limited survey in which this `share` of the particles are galaxies."""
    rng, galaxies = np.random.default_rng(seed), population(indicator, SCATTER, LIMIT, scale)
    depth = snapshot.attrs["box"] / 2
    tracers = mock.draw_tracers(snapshot, np.array(where), depth, np.full((1, 1, 1), share), rng)
    return _seen(tracers, galaxies, rng, 100 * depth - 2000), galaxies


def clusters(snapshot, indicator, seed=3, where=(40.0, 40.0, 40.0)):
    """20 clusters at 30 to 90 Mpc/h, with 700 km/s of dispersion and some 40 members each."""
    rng, galaxies = np.random.default_rng(seed), population(indicator, SCATTER, LIMIT, None)
    hosts = mock.draw_tracers(snapshot, np.array(where), 90, np.full((1, 1, 1), 0.01), rng)
    r = np.linalg.norm(hosts["offset"], axis=1)
    chance = (r > 30) * (abs(hosts["offset"][:, 2]) > 0.2 * r) / r**2
    chosen = rng.choice(len(r), 20, replace=False, p=chance / chance.sum())
    host = np.repeat(chosen, 200 if indicator == "inverse" else 75)
    tracers = {
        "id": np.arange(len(host)),
        "offset": hosts["offset"][host] + rng.normal(0, 0.5, (len(host), 3)),
        "velocity": hosts["velocity"][host],
    }
    table = _seen(tracers, galaxies, rng, np.inf, 700)
    return table.assign(group=("galaxy", host[table["id"].values] + 1)), galaxies


def true_modulus(table):
    """For h = 1."""
    stretch = heliocentric_stretch(table) * (1 + table["true_velocity"].values / LIGHT)
    return 5 * np.log10(table["true_distance"].values * stretch) + 25


def true_absolute(table):
    return table["mag"].values - true_modulus(table)


def bent(table, seed=0, curvature=0.006):
    """The table with a curved inverse relation, and the true error of each modulus [mag]."""
    x = true_absolute(table) + 22
    slope = np.minimum(-0.12 + 2 * curvature * x, -0.04)
    curving = (slope + 0.12) / (2 * curvature)
    mean = -0.12 * curving + curvature * curving**2 + slope * (x - curving)
    scatter = 0.05 * np.exp(0.08 * np.clip(x, -3, 5))
    width = np.random.default_rng(seed).normal(mean, scatter)
    return table.assign(log_width=("galaxy", width)), scatter / -slope


def spoiled(table, name, share, mean, width, seed=0):
    """The table with normal errors added to a `share` of one column, and which rows those are."""
    rng, count = np.random.default_rng([seed, 1]), table.sizes["galaxy"]
    bad = rng.random(count) < share
    return table.assign({name: table[name] + bad * rng.normal(mean, width, count)}), bad


def with_stated_errors(table, factor, seed=0):
    """The table with errors of 0.01 to 0.07 in its linewidths, stated `factor` times too large."""
    rng = np.random.default_rng([seed, 2])
    error = rng.uniform(0.01, 0.07, table.sizes["galaxy"])
    width = rng.normal(table["log_width"].values, error)
    return table.assign(log_width=("galaxy", width), log_width_err=("galaxy", factor * error))


def truth_of(galaxies, found):
    """The true coefficients and scatter, at the pivots of the calibration `found`."""
    pivot = float(found["pivot"])
    if found.attrs["indicator"] == "tully-fisher":
        true = galaxies.relation
        zero = true.intercept + true.slope * pivot
        return {"zero_point": zero, "slope": true.slope, "scatter": true.scatter}
    forward = found.attrs["relation"] == "forward"
    plane = galaxies.population.plane("forward" if forward else "dispersion")
    rest = plane.a * float(found["brightness_pivot"]) + plane.c
    if forward:
        values = plane.b * pivot + rest, plane.b, plane.a, plane.scatter
    else:
        values = np.array([pivot - rest, 1, -plane.a, SCATTER / 5]) / plane.b
    return dict(zip(("zero_point", "slope", "brightness_slope", "scatter"), values, strict=True))


def coefficients_at(found, pivot):
    """The zero point and slope at another `pivot`."""
    x, curvature = pivot - float(found["pivot"]), float(found.get("curvature", 0))
    slope = float(found["slope"])
    return np.array([found["zero_point"] + x * (slope + x * curvature), slope + 2 * x * curvature])


def of_rows(table, found):
    """The rows of a mock `table`, with their truth, that the catalogue `found` has."""
    return table.isel(galaxy=np.searchsorted(table["id"].values, found["id"].values))
