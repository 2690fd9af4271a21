"""Galaxies as points of a regression, placed by their redshifts.

A redshift gives the modulus up to the galaxy's velocity. That adds scatter, and also a shift,
because more galaxies move in from one side than from the other.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.polynomial import Polynomial

from pecvel.catalogs.merging import identify
from pecvel.catalogs.schema import column, directions, heliocentric_stretch, surveys_of
from pecvel.core.checks import Array, Index, Mask, Profile
from pecvel.core.optimum import Differenced, most_probable
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance, velocity_response
from pecvel.fields.radial import continued
from pecvel.growth.calibration.leverage import core_of, leverage_of, unexplained
from pecvel.growth.calibration.relations import OBSERVABLES, observables
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance

_SOFTENING = 6.0
"""[Mpc/h]. Twice a usual velocity: at that velocity, hypot(s, this) is the mean distance at s."""


@dataclass(frozen=True)
class Sample:
    """The points (`x`, `others`) → `y`, with the regressors measured from their pivots.

    A `forward` sample has Q as y, and `headroom` [mag] by which each galaxy could be fainter and
    still be seen. Q takes its `modulus` from the redshift distance `s` [Mpc/h], which is too high
    by `per_speed` [mag] a km/s; `blur` [mag²] is the part of that which no flow shares. Galaxies of
    one `unit` have one velocity. `reference` is x without any error of the measured distance, and
    little of the velocity's. `leverage` and `rarity` are those of `leverage_of`.
    """

    forward: bool
    pivot: float
    centre: Array
    span: tuple[float, float]
    x: Array
    others: Array
    y: Array
    x_error: Array
    y_error: Array
    headroom: Array
    s: Array
    direction: Array
    modulus: Array
    per_speed: Array
    blur: Array
    survey: Index
    unit: Index
    reference: Array
    leverage: Array
    rarity: Array
    core: Mask

    def only(self, rows: Mask) -> "Sample":
        """Some of the galaxies, with the same pivots."""
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)[4:]})

    @cached_property
    def members(self) -> tuple[Index, Index]:
        """The rows that share a unit, unit by unit, and where in that list each one's starts."""
        rows = np.flatnonzero(np.bincount(self.unit)[self.unit] > 1)
        # By position, so that the order of the table's rows does not matter.
        rows = rows[np.lexsort((self.direction[rows, 2], self.unit[rows]))]
        return rows, np.searchsorted(self.unit[rows], self.unit[rows])


def placed(
    catalog: xr.Dataset,
    indicator: str,
    cz: Array,
    fitted: Mask,
    mag_limit: float | None,
    sigma_v: float,
    omega_m: float,
    normal: Mask | bool = True,
) -> Sample:
    """Every galaxy at its group's redshift `cz` [km/s]; forward if there is a `mag_limit`.

    The `fitted` ones set the pivots, and those that are also `normal` the luminosity distribution.
    """
    data, forward = observables(catalog, indicator), mag_limit is not None
    s, survey = comoving_distance(cz, omega_m), surveys_of(catalog)[1]
    # A member's own motion in its group does not move it, but it does dim it.
    stretch = heliocentric_stretch(catalog) * (LIGHT + column(catalog, "cz_cmb")) / (LIGHT + cz)
    softened = modulus_from_distance(np.hypot(np.maximum(s, 0), _SOFTENING) * stretch)
    modulus = np.where(fitted, modulus_from_distance(np.maximum(s, 1) * stretch), softened)
    per_speed = velocity_response(cz, omega_m) / np.maximum(s, 1) / LN_PER_MAG
    blur, unit = fitted * (per_speed * sigma_v) ** 2, identify(catalog)[1]

    order = slice(None, None, 1 if forward else -1)
    x, y = (data.speed, data.apparent - modulus)[order]
    x_error, y_error = (data.speed_error, data.apparent_error)[order]
    core = fitted.copy()
    core[fitted] = core_of(x[fitted], data.others[fitted], y[fitted], survey[fitted])
    leverage, rarity = leverage_of(x, data.others, modulus, core)
    reference = x if forward else data.apparent - softened
    if not forward:
        x = x + blur * _shift(modulus, unexplained(x, data.others, core), core & normal, unit)
    pivot, centre = round(float(np.median(x[core])), 1), np.zeros(data.others.shape[1])
    terms = slice(len(OBSERVABLES[indicator]) - 2)
    centre[terms] = np.round(np.median(data.others[core, terms], axis=0), 1)
    low, high = np.quantile(x[core] - pivot, [0.005, 0.995])
    headroom = np.inf + x if mag_limit is None else mag_limit - column(catalog, "mag")
    return Sample(
        forward, pivot, centre, (low, high), x - pivot, data.others - centre, y, x_error, y_error,
        headroom, s, directions(catalog), modulus, per_speed, blur, survey, unit,
        reference - pivot, leverage, rarity, core,
    )  # fmt: skip


def _shift(modulus: Array, unusual: Array, core: Mask, unit: Index) -> Array:
    """⟨Q | apparent, redshift⟩ − Q for each mag² of blur, by Tweedie's formula."""
    # A margin keeps a window open for a single cluster, whose galaxies have one modulus.
    near, far = modulus[core].min() - 0.05, modulus[core].max() + 0.05
    there = (unusual + modulus)[core]
    score = truncated_score(unusual[core], there - far, there - near)(unusual)
    # A group moves as one. And the error is Gaussian in distance, not in its logarithm.
    return (np.bincount(unit, score) / np.bincount(unit))[unit] + 1.5 * LN_PER_MAG


def truncated_score(values: Array, low: Array, high: Array) -> Profile:
    """dln p/dx, for p = exp(a quartic) and `values` seen only between each `low` and `high`."""
    centre, width = values.mean(), values.std()
    z, first, last = ((edge - centre) / width for edge in (values, low, high))
    grid = np.linspace(max(first.min(), z.min() - 5), min(last.max(), z.max() + 5), 801)
    # Beyond the bulk of the sample the exponent goes on in a straight line.
    edges = np.quantile(z, [0.002, 0.998])
    powers = [Polynomial.basis(n) for n in range(1, 5)]

    def basis(x: Array) -> Array:
        return np.transpose([continued(power, x, edges) for power in powers])

    on_grid, own = basis(grid), basis(z)

    def terms(weights: Array) -> Array:
        exponent = on_grid @ weights
        density = np.exp(exponent - exponent.max())
        total = np.cumsum(density) - density / 2
        seen = np.interp(last, grid, total) - np.interp(first, grid, total)
        return own @ weights - exponent.max() - np.log(seen + 1e-12)

    normal, widths = np.array([0, -0.5, 0, 0]), np.array([1, 1, 0.3, 0.1])
    likelihood = Differenced(terms, widths > 0)
    weights = most_probable(likelihood, normal, normal, widths, "the luminosity distribution").best
    slope = Polynomial([0, *weights]).deriv() / width
    return lambda x: slope(np.clip((x - centre) / width, *edges))
