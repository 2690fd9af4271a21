"""The claims of sections 2-4, about distances."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, InverseSurvey
from pecvel.catalogs.toy import ToyModel
from pecvel.core.measured import Measured, stored
from pecvel.fields.binning import regress
from pecvel.indicators.conditional import observed_counts, true_given_observed
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.indicators.luminosity import Schechter
from pecvel.indicators.malmquist import (
    fls_mean_distance,
    logarithmic_slope,
    malmquist_log_shift,
    malmquist_mean_distance,
)
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.selection import magnitude_limited_forward, magnitude_limited_inverse
from pecvel.indicators.tully_fisher import consistent_inverse, magnitude_given_width
from pecvel.paper.claims.verdict import Claim, Relation, computed
from pecvel.paper.measures import mean_of, scatter_of
from pecvel.paper.tables import DISTANCE, NO_LIMIT, log_ratio_at_fixed_d

_TABLE1: dict[tuple[str, str], tuple[str, Relation, str]] = {
    ("complete", "forward"): ("Table 1, eq 26", "=", "no selection"),
    ("limited", "forward"): ("eq 25", "≠", "magnitude limit"),
    ("limited", "inverse"): ("Table 1, eq 27", "=", "magnitude limit"),
    ("corrected", "inverse"): ("eqs 27, 36", "=", "magnitude limit"),
    ("corrected", "forward"): ("§5", "=", "magnitude limit"),
    ("enters_d_given_r", "forward"): ("Table 1", "≠", "on selecting"),
    ("enters_d_given_r", "inverse"): ("Table 1", "=", "on selecting"),
    ("enters_r_given_d", "forward"): ("Table 1", "=", "on selecting"),
    ("enters_r_given_d", "inverse"): ("Table 1", "≠", "on selecting"),
}


def claims(tables: xr.Dataset, galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    """The claims, from Table 1's data and from samples of `galaxies`."""
    yield from _relations(galaxies, rng)
    for (question, relation), (section, expected, case) in _TABLE1.items():
        quantity = f"{tables['measure'].sel(question=question).item()}: {relation}, {case}"
        effect = stored(tables, "effect", question=question, relation=relation)
        yield Claim(f"{relation}_{question}", section, quantity, expected, 0, effect)
    yield from _malmquist(galaxies, rng)
    yield from _counts()


def _relations(galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    forward, inverse = ForwardSurvey(mag_limit=NO_LIMIT), InverseSurvey()
    seen = forward.observe(np.full(galaxies, DISTANCE), rng)
    fit, a = regress(seen["log_width"], seen["mag"]), forward.relation.slope
    product = Measured(a * fit.slope, abs(a) * fit.error)
    yield Claim("slopes_not_inverse", "§2", "product aγ of the two slopes", "≠", 1, product)

    widths = inverse.relation.log_width(inverse.luminosity.m_star + np.array([-1.5, 3]))
    bright, faint = magnitude_given_width(widths, inverse.relation, inverse.luminosity).variance()
    quantity = "variance of P(M|η), bright over faint, under a Schechter function"
    yield Claim("relations_inconsistent", "§2.1", quantity, "≠", 1, computed(bright / faint))

    relation, shell = inverse.relation, inverse.observe(np.full(galaxies, DISTANCE), rng)
    printed = relation.scatter / abs(relation.slope) / LN_PER_MAG
    quantity = f"σ_ln for σ_η = {relation.scatter:g} and |γ| = {abs(relation.slope):g}"
    scatter = scatter_of(np.log(shell["distance"]))
    yield Claim("inverse_scatter", "below eq 20", quantity, "=", printed, scatter)

    twin = consistent_inverse(forward.relation, forward.widths)
    observables = seen["mag"], seen["log_width"]
    difference = forward.relation.modulus(*observables) - twin.modulus(*observables)
    slope = computed(regress(difference, seen["log_width"]).slope)
    quantity = "slope of forward minus inverse modulus in η"
    yield Claim("modulus_difference", "eq 24", quantity, "=", 1 / twin.slope - a, slope)


def _malmquist(galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    survey = ForwardSurvey()
    sigma, log_ratio = survey.relation.sigma_ln, log_ratio_at_fixed_d(survey, galaxies, rng)
    shift, factor = mean_of(log_ratio / sigma**2), mean_of(np.exp(log_ratio))
    printed = float(malmquist_mean_distance(1.0, sigma))
    yield Claim("homogeneous_log", "eq 29", "⟨ln r/d⟩/σ² at fixed d, uniform n", "=", 3, shift)
    yield Claim("homogeneous_mean", "eq 29", "⟨r/d⟩ at fixed d, uniform n", "=", printed, factor)

    d, selection = 150.0, magnitude_limited_inverse(Schechter(), survey.mag_limit)
    slope = logarithmic_slope(selection, d)
    exact = true_given_observed(d, sigma, DistancePrior(selection=selection))
    case, note = f"at d = {d:g} Mpc/h, inverse, uniform n", "right to first order only"
    printed = float(malmquist_log_shift(sigma, slope))
    shift = computed(exact.expectation(np.log) - np.log(d))
    yield Claim("selected_log", "eq 30", f"⟨ln r/d⟩ {case}", "=", printed, shift, note=note)
    printed, mean = float(malmquist_mean_distance(d, sigma, slope)), computed(exact.mean())
    yield Claim("selected_mean", "eq 31", f"⟨r⟩ {case}", "=", printed, mean, note=note)


def _counts() -> Iterator[Claim]:
    toy, survey = ToyModel(), ForwardSurvey()
    sigma, quantity = toy.sigma_ln, f"⟨r|d⟩ at d = {DISTANCE:g} Mpc/h in the toy model"
    forward = magnitude_limited_forward(survey.relation, survey.widths, survey.mag_limit)
    f = partial(observed_counts, sigma_ln=sigma, prior=toy.prior)
    g = partial(observed_counts, sigma_ln=sigma, prior=toy.parent, forward_selection=forward)
    without_jacobian = fls_mean_distance(DISTANCE, sigma, lambda d: d * f(d))
    cases = {
        "fls_inverse": ("eq 32", "inverse", fls_mean_distance(DISTANCE, sigma, f), toy.prior),
        "fls_jacobian": ("eqs 20, 32", "with f from eq 20 as printed", without_jacobian, toy.prior),
        "fls_forward": (
            "eq 33",
            "forward",
            fls_mean_distance(DISTANCE, sigma, g, forward),
            toy.parent,
        ),
    }
    for name, (section, case, formula, prior) in cases.items():
        exact = computed(true_given_observed(DISTANCE, sigma, prior).mean())
        yield Claim(name, section, f"{quantity}, {case}", "=", float(formula), exact)
