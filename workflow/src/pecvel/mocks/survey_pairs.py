"""Pairs of mock surveys, of distances and of redshifts, by observers in one box."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.catalogs.populations import population
from pecvel.core.streams import Keyed, stream
from pecvel.cosmology.distances import cosmological_cz
from pecvel.cosmology.parameters import Cosmology
from pecvel.mocks import observer as mock
from pecvel.mocks.truth import tracer_weights, truth_of

_MAG_LIMIT, _SCATTER, _LATITUDE = 11.75, 0.43, 5.0
_BIAS_SMOOTHING = 5.0
"""[Mpc/h]"""


def survey_pairs(
    snapshot: xr.Dataset,
    observers: int,
    sizes: tuple[int, int],
    sigma_v: float,
    bias_exponent: float,
    seed: int,
) -> Iterator[tuple[xr.Dataset, xr.Dataset]]:
    """Each observer's distance catalogue and redshift survey, with about `sizes` galaxies.

    Both are limited in K magnitude like 2MRS, and add a random motion of `sigma_v` [km/s].
    """
    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    depth, rng = box / 2, stream(seed, "growth mocks")
    galaxies = population("inverse", _SCATTER, _MAG_LIMIT, None)
    sky = mock.Footprint(-np.inf, float(cosmological_cz(0.9 * depth, omega_m)), _LATITUDE, 90.0)
    volume = mock.mean_selection(galaxies, _MAG_LIMIT, sky, depth, omega_m, rng)[1]
    weights = [np.ones((1, 1, 1), np.float32)] * 2
    if bias_exponent:
        truth = truth_of(snapshot, 2 * round(box / 8))
        weights[1] = tracer_weights(truth, bias_exponent, _BIAS_SMOOTHING)

    def survey(which: int, position: np.ndarray) -> xr.Dataset:
        chance = np.minimum(weights[which] * mock.hosting_rate(snapshot, sizes[which], volume), 1)
        tracers = mock.draw_tracers(snapshot, position, depth, chance, rng)
        return mock.observe(tracers, galaxies, sky, sigma_v, omega_m, Cosmology().h, rng)

    for observer in range(observers):
        position = mock.observer_position(observer, box, Keyed(stream(seed, "observers")))
        yield survey(0, position), survey(1, position)
