"""The claims of sections 5 and 8 and Appendix C, about velocities."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.catalogs.toy import ToyModel
from pecvel.core.checks import Array
from pecvel.core.measured import stored
from pecvel.core.units import HUBBLE
from pecvel.fields.placements import Assumptions, crossover_distance
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.maximum_posterior import most_probable_distance_in_flow
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.redshift import (
    expanded_mean_distance,
    real_space_distance,
    redshift_distance,
    true_given_redshift,
)
from pecvel.paper.claims.verdict import ON_A_GRID, Claim, Relation, computed, untested
from pecvel.paper.printed import TABLE2_UNBIASED

_SIGMA_V = Assumptions().sigma_v
_AT_REST: dict[str, tuple[str, Relation]] = {
    "distance": ("§5.1", "≠"),
    "observed-at-mean-distance": ("eq 39", "≠"),
    "mean-distance": ("eq 40", "="),
    "redshift": ("eq 43", "="),
}
_NOTES = {"redshift_flow": "a second-order effect: the flow belongs to r_t, but is placed at s"}


def claims(tables: xr.Dataset) -> Iterator[Claim]:
    """The claims of section 5, from Table 2's data and by quadrature."""
    flowing: dict[str, tuple[str, Relation]] = {
        name: ("Table 2", "=" if unbiased else "≠") for name, unbiased in TABLE2_UNBIASED.items()
    }
    for case, words, rows in (
        ("flow", "in the toy's flow", flowing),
        ("rest", "at rest", _AT_REST),
    ):
        for name, (section, relation) in rows.items():
            quantity = f"bias of {tables['symbol'].sel(placement=name).item()} {words} [km/s]"
            bias = stored(tables, "bias", placement=name, case=case)
            key = f"{name}_{case}".replace("-", "_")
            yield Claim(key, section, quantity, relation, 0, bias, note=_NOTES.get(key, ""))
    yield _one_to_one()
    yield from _expansions()
    yield from _waves()
    yield _bayesian_limit()


def summary_claims(growth_bias: xr.Dataset | None = None) -> Iterator[Claim]:
    """The claims of section 8; that on the growth rate, if the mock ensemble has been run."""
    quantity = "crossover distance for 250 km/s and 10% errors [Mpc/h]"
    yield Claim("crossover", "§8", quantity, "=", 15, computed(crossover_distance(250, 0.1)), 0.5)
    yield _growth_rate(growth_bias)


def _growth_rate(ensemble: xr.Dataset | None) -> Claim:
    name, section = "growth_rate_unbiased", "§8, App. C"
    quantity = "fractional bias of fσ8 with galaxies at their redshifts"
    if ensemble is None:
        return untested(name, section, quantity, "needs the target growth_ensemble")
    # The argument is one of linear theory, so it gets the largest scales that were tried.
    at, smoothing = ensemble.attrs, float(ensemble["smoothing"].max())
    smoothest = ensemble.sel(smoothing=smoothing)
    best = stored(smoothest, "bias", strategy=at["default_method"])
    note = (
        f"{at['observers']} mock observers, smoothing {smoothing:g} Mpc/h; "
        f"the method {at['default_method']} has {best.value:+.3f} ± {best.error:.3f}"
    )
    bias = stored(smoothest, "bias", strategy="redshift")
    return Claim(name, section, quantity, "=", 0, bias, note=note)


def wave_response(wavelength: float, sigma_v: float, beta: float = 0.5) -> float:
    """The galaxy-weighted slope of ⟨V_obs|s⟩ on V(r_t), for a plane wave along the line of sight.

    The wave [Mpc/h] has a density contrast of 0.3 and the linear flow of `beta` = f/b.
    """
    k, contrast = 2 * np.pi / wavelength, 0.3

    def flow(r: Array) -> Array:
        return -HUBBLE * beta * contrast * np.sin(k * r) / k

    # Dividing out r² leaves only the part of the bias that the wave itself causes.
    prior = DistancePrior(lambda r: (1 + contrast * np.cos(k * r)) / r**2, r_min=1.0)
    s = wavelength * (3 + np.arange(64) / 64)
    posterior = true_given_redshift(s, sigma_v, prior, flow)
    weight, true = np.exp(posterior.log_evidence()), flow(real_space_distance(s, flow))
    return float(np.sum(weight * true * HUBBLE * (s - posterior.mean())) / np.sum(weight * true**2))


def _one_to_one() -> Claim:
    walls = DistancePrior(
        lambda r: 1 + 1000 * sum(np.exp(-((r - at) ** 2) / 2) for at in (50, 120))
    )
    d = np.geomspace(20, 300, 200)
    mean = true_given_observed(d, ToyModel().sigma_ln, walls).mean()
    least = computed(np.min(np.diff(np.log(mean)) / np.diff(np.log(d))), ON_A_GRID)
    quantity = "least d ln r̄/d ln d across two thin, dense walls"
    note = "r̄(d) is said to be generally not one-to-one"
    return Claim("mean_not_monotonic", "§5.2", quantity, "<", 0, least, note=note)


def _expansions() -> Iterator[Claim]:
    toy = ToyModel()
    cases = [
        ("shift_smooth", "eqs 45-46", "eq45", 100.0, UNIFORM, None, "uniform n, no flow"),
        ("shift_toy", "eqs 45-46", "eq45", 70.0, toy.prior, toy.velocity, "toy model"),
        ("shift_appendix", "App. C", "appendix_c", 70.0, toy.prior, toy.velocity, "toy model"),
    ]
    for name, section, form, r_t, prior, flow, case in cases:
        s = redshift_distance(r_t, flow)
        printed = float(expanded_mean_distance(s, _SIGMA_V, prior, flow, form)) - r_t
        exact = computed(true_given_redshift(s, _SIGMA_V, prior, flow).mean() - r_t)
        quantity = f"⟨r|s⟩ − r_t at r_t = {r_t:g}, {case}, σ_v = {_SIGMA_V:g} km/s [Mpc/h]"
        yield Claim(name, section, quantity, "≈", printed, exact)
    quantity, length = f"σ_v/H0 for §8's {_SIGMA_V:g} km/s [Mpc/h]", computed(_SIGMA_V / HUBBLE)
    yield Claim("dispersion_length", "below eq 46", quantity, "≈", 20, length)


def _waves() -> Iterator[Claim]:
    long, short = wave_response(120, _SIGMA_V), wave_response(30, _SIGMA_V)
    wave = f"V_obs(s) for a wave of {{}} Mpc/h, β = 0.5, σ_v = {_SIGMA_V:g} km/s".format
    yield Claim("large_scale_error", "§5.3", f"error of {wave(120)}", "<", 0.1, computed(1 - long))
    quantity, note = f"amplitude of {wave(120)}", "the shift is said to be uncorrelated with V"
    yield Claim("shift_uncorrelated", "§5.3, App. C", quantity, "=", 1, computed(long), note=note)
    quantity, note = f"amplitude of {wave(30)}", "said to be unbiased on scales above σ_v/H0"
    yield Claim("unbiased_scale", "§1, Table 2", quantity, "≈", 1, computed(short), note=note)


def _bayesian_limit() -> Claim:
    toy, d, r_t = ToyModel(), 90.0, 100.0
    s = redshift_distance(r_t, toy.velocity)
    best = most_probable_distance_in_flow(d, s, toy.sigma_ln, 50.0, toy.prior, toy.velocity)
    quantity = "(r_max − d)/(r_t − d) in the toy model, σ_v = 50 km/s"
    return Claim("redshift_dominates", "eq 52", quantity, "≈", 1, computed((best - d) / (r_t - d)))
