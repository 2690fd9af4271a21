"""Pairs of mock surveys, of distances and of redshifts, and the growth rate that each gives."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import variable
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.streams import stream
from pecvel.cosmology.linear import LinearTheory
from pecvel.cosmology.parameters import Cosmology
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import gravity_of
from pecvel.growth.results import by_observer
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import GrowthSettings
from pecvel.mocks.observer import farthest_cz, observer_position
from pecvel.mocks.particles import ParticleSampler, tracer_weights
from pecvel.mocks.settings import ParticleSurvey, SurveyPairSettings
from pecvel.mocks.truth import truth_of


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
    survey = ParticleSurvey(depth=box / 2, cz_max=farthest_cz(box, omega_m), sigma_v=sigma_v)
    sampler = ParticleSampler(survey, snapshot, Cosmology().h, stream(seed, "growth mocks"))
    weights = [np.ones((1, 1, 1), np.float32)] * 2
    if bias_exponent:
        truth = truth_of(snapshot, 2 * round(box / 8))
        weights[1] = tracer_weights(truth, bias_exponent, survey.bias_smoothing)
    sparse, dense = map(sampler.chance, sizes, weights)
    for observer in range(observers):
        position = observer_position(observer, box, seed)
        distances, redshifts = (sampler.seen_from(position, chance) for chance in (sparse, dense))
        # Particles are drawn from a smooth field, so any group among them would be chance.
        yield distances, redshifts.assign(group=variable("group", 0 * redshifts["id"].values))


@stamped("growth_mocks")
def growth_rates(
    settings: SurveyPairSettings,
    snapshot: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    gravity: dict[str, Any],
    growth: dict[str, Any],
) -> xr.Dataset:
    """`fsigma8(observer, strategy, smoothing)` and its error, for the observers of one box.

    `gravity` and `growth` are the settings of those stages, which are under test.
    """
    s, theory = settings, LinearTheory.of(power)
    tested = GrowthSettings.parse(growth | {"relation": "inverse"})
    pairs = survey_pairs(
        snapshot.load(), s.observers, (s.distances, s.redshifts), s.sigma_v, s.bias_exponent, seed
    )

    def compare(distances: xr.Dataset, redshifts: xr.Dataset) -> Comparisons:
        grid = Gravity(gravity_of(redshifts, theory, **gravity))
        return Comparisons(distances, grid, theory, tested)

    observers = (compare(*pair) for pair in track(pairs, "mock observers", s.observers))
    method, smoothing = tested.chosen()
    result = by_observer(observers, sorted({*s.smoothings, smoothing}))
    result["true_fsigma8"] = described((), theory.fsigma8, "1", "the simulation's")
    return result.assign_attrs(
        default_method=method,
        default_smoothing=smoothing,
        cz_min=growth["cz_min"],
    )
