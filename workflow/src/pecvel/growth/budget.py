"""From a fitted amplitude to fσ8, and the parts of its error."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from math import hypot
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import column
from pecvel.core.measured import Measured
from pecvel.errors import InputError
from pecvel.growth.comparison import AmplitudeFit
from pecvel.growth.sample import FEWEST_GALAXIES, Comparisons

SOURCES = ("distance noise", "shot noise", "cosmic variance", "modelling")
_UNMODELLED = 0.03
"""Relative: 2% from the mocks' calibration of the flow, and 2% from how galaxies fill them."""
_SMOOTHINGS, _NEAREST_CZ, _FARTHEST_CZ = (5.0, 10.0, 15.0, 20.0), 2000.0, 10_000.0
"""Other reasonable choices: these [Mpc/h], cz_min raised by so much, and this cz_max [km/s]."""


class GrowthEstimate(NamedTuple):
    """`fsigma8` and `beta` with their total errors.

    `budget` has the error of fσ8 from each of `SOURCES`. Its modelling includes the `calibration`
    of the distances, and any `spread` between the `choices`. Each of those has its fσ8, and the
    error of its difference from `fsigma8`.
    """

    fsigma8: Measured
    beta: Measured
    budget: tuple[float, ...]
    calibration: float
    spread: float
    choices: dict[str, Measured]


def growth_of(amplitude: Measured, grid: xr.Dataset) -> tuple[Measured, Measured]:
    """fσ8 and β for a fitted factor on the velocity of `grid`.

    A grid from redshifts was made with an assumed β, which this undoes. Its counts fix b + f/3,
    and the radial flow has the density b + 3f/5, so the factor is f/(b + 3f/5) over its assumed
    value.
    """
    beta, sigma8 = float(grid["beta"]), float(grid["galaxy_sigma8"])
    distorted = beta * grid.attrs.get("from_redshifts", 0)
    feedback = (3 / 5 - 1 / 3) * distorted / (1 + distorted / 3)
    divisor = 1 + feedback * (1 - amplitude.value)
    ratio, error = amplitude.value / divisor, amplitude.error * (1 + feedback) / divisor**2
    bias = 1 + distorted * (1 - ratio) / 3
    if divisor <= 0 or bias <= 0:
        raise InputError("the velocities are far larger than gravity allows; check both catalogues")
    scale = float(grid["galaxy_sigma8_error"]) / sigma8 / (1 + distorted / 3)
    return (
        Measured(ratio * beta * sigma8, np.hypot(error, ratio * scale) * beta * sigma8),
        Measured(ratio * beta / bias, error * beta * (1 + distorted / 3) / bias**2),
    )


def _other_fits(
    comparisons: Comparisons, method: str, smoothing: float
) -> Iterator[tuple[str, AmplitudeFit, np.ndarray | slice]]:
    """Each other choice that the data allow, the fit under it, and the rows that it has."""
    for radius in _SMOOTHINGS:
        with suppress(InputError):
            if radius != smoothing:
                fit = comparisons[method].fit(method, radius)
                yield f"smoothing {radius:g} Mpc/h", fit, slice(None)
    cz = column(comparisons.catalog, "cz_cmb")
    lowest = comparisons.catalog.attrs["cz_min"] + _NEAREST_CZ
    cuts = {f"cz > {lowest:g} km/s": cz > lowest, f"cz < {_FARTHEST_CZ:g} km/s": cz < _FARTHEST_CZ}
    for name, rows in cuts.items():
        with suppress(InputError):
            if FEWEST_GALAXIES <= rows.sum() < len(rows):
                yield name, comparisons.among(method, rows).fit(method, smoothing), rows


def _choices(
    comparisons: Comparisons, method: str, smoothing: float, fit: AmplitudeFit
) -> dict[str, Measured]:
    """The amplitude under other choices, each with the noise of its difference from the `fit`'s."""
    found = {}
    for name, other, rows in _other_fits(comparisons, method, smoothing):
        shared = float(other.weight @ fit.echo[rows])
        variance = max(other.amplitude.error**2 + fit.amplitude.error**2 - 2 * shared, 0)
        found[name] = Measured(other.amplitude.value, np.sqrt(variance))
    return found


def _spread(amplitude: Measured, choices: Collection[Measured]) -> float:
    """The rms by which the `choices` move an `amplitude`, beyond what noise alone would.

    Noise is already in the error. A choice counts less, the more of it that choice adds.
    """
    if not choices:
        return 0.0
    value, noise = np.transpose(list(choices))
    excess = (value - amplitude.value) ** 2 - noise**2
    weights = (amplitude.error**2 + noise**2) ** -2
    return float(np.sqrt(max(np.average(excess, weights=weights), 0)))


def measured_growth(
    comparisons: Comparisons, method: str, smoothing: float, *, spread: bool = False
) -> GrowthEstimate:
    """By one method and at one `smoothing` [Mpc/h]; with the `spread`, if that is asked for."""
    one, grid = comparisons[method], comparisons.gravity.grid
    fit = one.fit(method, smoothing)
    value, errors = fit.amplitude.value, one.errors(fit)
    choices = _choices(comparisons, method, smoothing, fit) if spread else {}
    moved = _spread(fit.amplitude, choices.values())
    modelling = hypot(errors.drift, errors.calibration, moved, _UNMODELLED * value)
    total = hypot(errors.own, errors.field, modelling)
    fsigma8, beta = growth_of(Measured(value, total), grid)
    cosmic = growth_of(Measured(value, 0.0), grid)[0].error
    unit = np.sqrt(fsigma8.error**2 - cosmic**2) / total
    budget = unit * errors.own, unit * errors.field, cosmic, unit * modelling
    others = {
        name: Measured(fsigma8.value + unit * (other - value), unit * noise)
        for name, (other, noise) in choices.items()
    }
    return GrowthEstimate(fsigma8, beta, budget, unit * errors.calibration, unit * moved, others)
