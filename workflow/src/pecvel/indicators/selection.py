"""The selection functions S^frw and S^inv of a model population and survey."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, Surface, evaluate_weight, increasing, matched
from pecvel.indicators.lognormal import modulus_from_distance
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


def _integrate(integrand: Callable[..., Array], grid: Array, *arguments: Array) -> Array:
    """The integral over `grid` for each element of the arguments, in bounded memory."""
    pieces = 1 + arguments[0].size * grid.size // _MAX_ELEMENTS
    columns = (np.array_split(argument.reshape(-1, 1), pieces) for argument in arguments)
    integrals = [np.trapezoid(integrand(*piece), grid) for piece in zip(*columns, strict=True)]
    return np.concatenate(integrals).reshape(arguments[0].shape)
