"""The selection functions S^frw and S^inv: from a model, or from the data by counting."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pecvel.errors import InputError
from pecvel.indicators.checks import (
    Array,
    Profile,
    Surface,
    evaluate_weight,
    finite,
    increasing,
    matched,
    non_negative,
    positive,
)
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance
from pecvel.indicators.luminosity import GaussianWidths, Schechter
from pecvel.indicators.tully_fisher import ForwardTullyFisher, InverseTullyFisher

_MAX_ELEMENTS = 1_000_000


def forward_selection(
    d: ArrayLike, relation: ForwardTullyFisher, width_pdf: Profile, survey: Surface, grid: ArrayLike
) -> Array:
    """S^frw in the shape of `d` [Mpc/h], for any φ(η) and `survey` S(m, η) (eq 15).

    `grid` holds the values of η to integrate over; it must resolve any step in S.
    """
    eta = increasing("grid", grid)
    population = evaluate_weight("linewidth distribution", width_pdf, eta)

    def integrand(modulus: Array) -> Array:
        mag = modulus + relation.absolute_mag(eta)
        return population * evaluate_weight("selection S(m, η)", survey, mag, eta)

    return _integrate(integrand, eta, modulus_from_distance(d))


def inverse_selection(
    r: ArrayLike,
    d: ArrayLike,
    relation: InverseTullyFisher,
    luminosity_pdf: Profile,
    survey: Surface,
    grid: ArrayLike,
) -> Array:
    """S^inv(r, d) in the common shape of `r` and `d` [Mpc/h], for any Φ(M) and S(m, η) (eq 21).

    `grid` holds the absolute magnitudes to integrate over; it must resolve any step in S.
    """
    magnitude = increasing("grid", grid)
    population = evaluate_weight("luminosity function", luminosity_pdf, magnitude)

    def integrand(true_modulus: Array, modulus: Array) -> Array:
        mag = magnitude + true_modulus
        eta = relation.log_width(mag - modulus)
        return population * evaluate_weight("selection S(m, η)", survey, mag, eta)

    moduli = matched(r=modulus_from_distance(r), d=modulus_from_distance(d))
    return _integrate(integrand, magnitude, *moduli)


def magnitude_limited_forward(
    relation: ForwardTullyFisher, widths: GaussianWidths, mag_limit: float
) -> Callable[[ArrayLike], Array]:
    """The function S^frw(d) of a survey cut only in apparent magnitude (eq B1)."""
    # Mirroring η makes "brighter" mean "above the threshold" for either sign of the slope.
    mirrored = GaussianWidths(-np.sign(relation.slope) * widths.mean, widths.scatter)

    def selection(d: ArrayLike) -> Array:
        headroom = mag_limit - modulus_from_distance(d) - relation.intercept
        return mirrored.fraction_above(-headroom / abs(relation.slope))

    return selection


def magnitude_limited_inverse(
    luminosity: Schechter, mag_limit: float
) -> Callable[[ArrayLike], Array]:
    """The function S^inv(r) of a survey cut only in apparent magnitude (eq 21)."""
    return lambda r: luminosity.fraction_brighter(mag_limit - modulus_from_distance(r))


@dataclass(frozen=True)
class CountedSelection:
    """A selection function at `distance` [Mpc/h], 1 at the first, with its standard error."""

    distance: Array
    selection: Array
    error: Array

    def __call__(self, d: ArrayLike) -> Array:
        """S in the shape of `d`: log-linear between the entries, and 1 nearer than the first."""
        distance = non_negative("distance", d)
        if np.any(distance > self.distance[-1]):
            raise InputError(
                f"the selection was counted only out to {self.distance[-1]:g} Mpc/h, "
                f"but is needed at {distance.max():g}"
            )
        seen = self.selection > 0
        log_selection = np.log(self.selection[seen])
        return np.exp(np.interp(distance, self.distance[seen], log_selection, right=-np.inf))


def selection_from_counts(
    d: ArrayLike, mag: ArrayLike, mag_limit: ArrayLike, edges: ArrayLike
) -> CountedSelection:
    """S^frw at `edges` [Mpc/h] from a magnitude-limited sample, for any n(r) (eq B2).

    T counts galaxies nearer than an edge that would still be seen at it, and F those of them
    that would be lost by the next, so F is positive, unlike the printed one. Each step multiplies
    S by 1 − F/T, which is exact for any step size. With redshift distances for `d`, this gives
    the selection function of a redshift survey.
    """
    grid = increasing("edges", edges)
    distance, headroom = matched(
        distance=positive("distance", d),
        mag=non_negative("mag_limit − mag", finite("mag_limit", mag_limit) - finite("mag", mag)),
    )
    first = np.searchsorted(grid, distance.ravel(), side="right")
    beyond = np.searchsorted(grid, (distance * np.exp(LN_PER_MAG * headroom)).ravel(), side="right")
    # A galaxy counts in T at the edges first <= k < beyond, and in F at the last of them.
    counted = first < beyond
    joining, leaving = (np.bincount(k[counted], minlength=grid.size + 1) for k in (first, beyond))
    total, lost = np.cumsum(joining - leaving)[: grid.size - 1], leaving[1 : grid.size]
    if not total.all():
        raise InputError(
            f"no galaxy nearer than {grid[np.argmin(total)]:g} Mpc/h would be visible there, so "
            "the selection cannot be counted; narrow the range of the edges"
        )
    selection = np.cumprod(np.append(1.0, 1 - lost / total))
    # Greenwood's formula for a product of binomial fractions.
    log_variance = np.cumsum(np.append(0.0, lost / (total * np.maximum(total - lost, 1))))
    return CountedSelection(grid, selection, selection * np.sqrt(log_variance))


def _integrate(integrand: Callable[..., Array], grid: Array, *arguments: Array) -> Array:
    """The integral over `grid` for each element of the arguments, in bounded memory."""
    pieces = 1 + arguments[0].size * grid.size // _MAX_ELEMENTS
    columns = (np.array_split(argument.reshape(-1, 1), pieces) for argument in arguments)
    integrals = [np.trapezoid(integrand(*piece), grid) for piece in zip(*columns, strict=True)]
    return np.concatenate(integrals).reshape(arguments[0].shape)
