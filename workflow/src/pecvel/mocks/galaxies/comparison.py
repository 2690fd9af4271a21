"""Mock redshift surveys beside a real one, measured by the same code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.cosmology.power import Spectrum
from pecvel.mocks.galaxies.magnitudes import apparent_mag
from pecvel.mocks.galaxies.population import Population
from pecvel.mocks.galaxies.settings import CheckSettings, GalaxySettings
from pecvel.mocks.galaxies.statistics import RICHNESS, SAMPLES, SEPARATIONS, Yardstick
from pecvel.mocks.observer import Sightings, SurveyCuts, farthest_cz, observer_position

Statistics = dict[str, Array]

STATISTICS = {
    "counts": ("cz", "1", "galaxies in each shell"),
    "bright_share": ("cz", "1", "share that is a magnitude above the limit"),
    **{f"xi_{name}": ("separation", "1", f"correlation of {name} galaxies") for name in SAMPLES},
    "membership": ("richness", "1", "share of the galaxies in such groups"),
    "dispersion": ("group_richness", "km/s", "mean velocity dispersion of such groups"),
}
"""The dimension, units and meaning of each."""
_FARTHEST = 20_000.0
"""[km/s]. Beyond this, 2MRS holds only giants, and too few to measure."""
_BIAS = 1.3
"""Roughly that of a flux-limited survey. It only scales the allowance for missing waves."""


def yardstick_for(boxes: Sequence[xr.Dataset], check: CheckSettings) -> Yardstick:
    """The cuts that a real survey shares with mocks from all the `boxes` of halos."""
    box, omega_m = min(float(b.attrs["box"]) for b in boxes), float(boxes[0].attrs["omega_m"])
    cz_max = min(farthest_cz(box, omega_m), _FARTHEST)
    return Yardstick(omega_m, check.mag_limit, check.latitude_min, cz_max)


def whole_sky(population: Population, place: Array, rule: Yardstick) -> xr.Dataset:
    """The redshift survey of an observer at a `place` [Mpc/h], before the `rule` cuts it."""
    galaxies = population.seen_from(place, rule.mag_limit, min(population.box / 2, rule.depth + 30))
    tracers = {name: galaxies[name].values for name in ("id", "offset", "velocity")}
    seen = Sightings(tracers, 0, population.omega_m, 1)
    mag = apparent_mag(galaxies["absolute_mag"].values, seen.luminosity_distance, seen.cz)
    return seen.catalog(np.arange(len(mag)), {"mag": mag}, SurveyCuts(-np.inf, np.inf, 0, 90))


def observe(population: Population, seed: int, observers: int, rule: Yardstick) -> list[Statistics]:
    """The statistics of each observer's survey, in the box of that `seed`."""
    places = (observer_position(index, population.box, seed) for index in range(observers))
    return [rule.measure(whole_sky(population, place, rule)) for place in places]


@stamped("galaxy_check")
def compare_galaxies(
    settings: CheckSettings,
    survey: xr.Dataset,
    power: xr.Dataset,
    *boxes: xr.Dataset,
    seeds: Sequence[int],
    galaxies: dict[str, Any],
) -> xr.Dataset:
    """Each statistic of the real `survey`, and the mocks' `_mock`, `_mean` and `_scatter` of it.

    `galaxies` are the settings under test, and each of the `boxes` of halos has one of the `seeds`.
    The scatter of the counts includes that of a box's own mean density, which a simulation lacks.
    """
    rule, model = yardstick_for(boxes, settings), GalaxySettings.parse(galaxies)
    real, mocks = rule.measure(survey), []
    for halos, seed in track(zip(boxes, seeds, strict=True), "boxes", len(boxes)):
        # A copy in memory, which is freed before the next box is read.
        mocks += observe(Population(halos.compute(), model, seed), seed, settings.observers, rule)
    missing = _BIAS * Spectrum.of(power).sigma(
        np.cbrt(3 / (4 * np.pi)) * float(boxes[0].attrs["box"])
    )
    result = xr.Dataset(
        coords=_bins(rule), attrs={"boxes": len(boxes), "mag_limit": rule.mag_limit}
    )
    result["missing_waves"] = described((), missing, "1", "rms density of a box, which it lacks")
    for name, (dim, units, meaning) in STATISTICS.items():
        each = np.ma.masked_invalid([mock[name] for mock in mocks])
        mean, scatter = each.mean(axis=0), each.std(axis=0, ddof=1)
        if name == "counts":
            scatter = np.hypot(scatter, missing * mean)
        result[name] = described(dim, real[name], units, meaning)
        result[f"{name}_mock"] = described(("observer", dim), each, units, f"{meaning}, in mocks")
        result[f"{name}_mean"] = described(dim, mean, units, "mean over the observers")
        result[f"{name}_scatter"] = described(dim, scatter, units, "scatter between observers")
    for name, volume in rule.volumes.items():
        result[f"xi_{name}"].attrs["depth"] = volume.depth
    return result


def _bins(rule: Yardstick) -> dict[str, xr.Variable]:
    cz = (rule.shells[1:] + rule.shells[:-1]) / 2
    separation = np.sqrt(SEPARATIONS[1:] * SEPARATIONS[:-1])
    return {
        "cz": described("cz", cz, "km/s", "middle of the shell, in the CMB frame"),
        "separation": described("separation", separation, "Mpc/h", "separation in redshift space"),
        "richness": described("richness", RICHNESS, "1", "fewest members"),
        "group_richness": described("group_richness", RICHNESS[1:], "1", "fewest members"),
    }
