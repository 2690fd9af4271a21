"""The distances that a survey measures for galaxies, with their raw observables and flaws.

A galaxy's error depends only on the seed, the indicator and its id. It goes into the linewidth or
the velocity dispersion, so the raw observables give the very distances that the catalogue states.
"""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.observables import Columns
from pecvel.catalogs.populations import early_types_with, tully_fisher_with
from pecvel.core.checks import Array, Index
from pecvel.indicators.lognormal import LN_PER_MAG, corrected_distance, modulus_from_distance
from pecvel.mocks.galaxies.hosts import Draws
from pecvel.mocks.observer import NORTH_POLE, Sightings
from pecvel.mocks.skies.settings import Flaws, GalaxySurvey

_BRIGHT = -23.0
"""M − 5 log h, near that of L*."""
_CLUSTER_MASS = 1e14
"""[M☉/h]"""
_OUTLIER_SHIFT = (1.5, 4.0)
"""[mag]"""
_NEAREST_CZ = 300.0
"""[km/s]. A lower redshift says nothing of a galaxy's luminosity."""


def observing_chance(survey: GalaxySurvey, galaxies: xr.Dataset) -> Array:
    """The chance that each of the `galaxies` is observed, if it passes the survey's cuts."""
    early, absolute = galaxies["early"].values, galaxies["absolute_mag"].values
    suitable = {
        "none": 1,
        "tully-fisher": ~early,
        "plane": early,
        "supernova": 10 ** (0.4 * (_BRIGHT - absolute)),
    }[survey.indicator]
    cluster = (1 + galaxies["halo_mass"].values / _CLUSTER_MASS) ** survey.cluster_exponent
    return np.minimum(survey.share * suitable * cluster, 1)


def _scatter(survey: GalaxySurvey, absolute: Array) -> Array:
    return survey.scatter + survey.dwarf_scatter * np.maximum(absolute - _BRIGHT, 0)


def flaw_offsets(
    flaws: Flaws, indicator: str, seen: Sightings, rows: Index, draws: Draws
) -> tuple[Array, NDArray[np.bool_]]:
    """What the `flaws` add to the moduli [mag] of some `rows`, and which of them are outliers."""
    outlier = draws.uniform(f"{indicator} outlier", seen.id[rows]) < flaws.outlier_share
    lobe = 2 * draws.uniform(f"{indicator} shift", seen.id[rows]) - 1
    shift = np.copysign(np.interp(abs(lobe), (0, 1), _OUTLIER_SHIFT), lobe)
    southern = seen.direction[rows] @ NORTH_POLE < 0
    smooth = flaws.drift * seen.cz[rows] / 10_000 + flaws.southern_offset * southern
    return smooth + outlier * shift, outlier


def _plane(absolute: Array, r: Array, error: Array, deviates: Array, scatter: float) -> Columns:
    """Sizes and brightnesses that give each `absolute` magnitude, and dispersions to suit."""
    types = early_types_with(scatter)
    drawn = types.mean + deviates @ np.linalg.cholesky(types.covariance).T
    # M is linear in (ρ, i, s), so a Gaussian draw can be moved to a given M along one direction.
    slope = np.array([-5, -2.5, 0])
    miss = absolute - (types.zero_point + drawn @ slope - modulus_from_distance(1.0))
    along = types.covariance @ slope
    size, brightness, _ = drawn.T + along[:, None] * miss / (slope @ along)
    plane = types.plane("dispersion")
    return {
        "log_radius": size - np.log10(r),
        "log_brightness": brightness,
        "log_dispersion": (size + error / 5 - plane.a * brightness - plane.c) / plane.b,
    }


def measure(
    survey: GalaxySurvey, seen: Sightings, rows: Index, absolute: Array, flaw: Array, draws: Draws
) -> Columns:
    """What `Sightings.catalog` takes, for `rows` with these `absolute` magnitudes and `flaw` [mag].

    Magnitudes are corrected to the rest frame, as those of a distance survey are.
    """
    kind, ids, r = survey.indicator, seen.id[rows], seen.luminosity_distance[rows]
    error = _scatter(survey, absolute) * draws.normal(f"{kind} error", ids) + flaw
    mag, distance = absolute + modulus_from_distance(r), r * np.exp(LN_PER_MAG * error)
    # An error that was stated for the true luminosity would give the true distance away.
    guess = mag - modulus_from_distance(np.maximum(seen.cz[rows], _NEAREST_CZ) / 100)
    sigma_ln = LN_PER_MAG * survey.flaws.stated_errors * _scatter(survey, guess)
    found = {
        "distance": distance,
        "corrected_distance": corrected_distance(distance, sigma_ln),
        "sigma_ln": sigma_ln,
    }
    if kind == "tully-fisher":
        width = tully_fisher_with(survey.scatter).log_width(absolute - error)
        return found | {"mag": mag, "log_width": width}
    if kind == "plane":
        deviates = draws.vector("structure", ids)
        return found | {"mag": mag} | _plane(absolute, r, error, deviates, survey.scatter)
    return found
