"""The claims of Appendices A, B, D and E."""

from collections.abc import Iterator
from operator import itemgetter

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, PlaneSurvey, mock_catalog
from pecvel.catalogs.populations import EARLY_TYPES
from pecvel.catalogs.toy import ToyModel
from pecvel.core.measured import Measured, stored
from pecvel.core.storage import settings_of
from pecvel.core.units import HUBBLE
from pecvel.fields.joint_posterior import joint_maximum
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.lognormal import modulus_from_distance
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.selection import forward_selection, magnitude_limited_forward
from pecvel.paper.claims.verdict import Claim, computed, only_if
from pecvel.paper.gibbs_chain import chain_mean
from pecvel.paper.measures import mean_of, scatter_of, slope_of
from pecvel.paper.printed import FIGURE6_GALAXY
from pecvel.paper.tables import DISTANCE, NO_LIMIT
from pecvel.paper.trials import resample

_LENGTHS_AND_SPEEDS = itemgetter("distance", "redshift", "distance_error", "sigma_v", "field_rms")


def claims(fig6: xr.Dataset, galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    """The claims, from the data of Figure 6 and from samples of `galaxies`."""
    yield from _plane(galaxies, rng)
    yield from _selection(galaxies, rng)
    yield from _resampling(galaxies, rng)
    as_printed = FIGURE6_GALAXY.items() <= settings_of(fig6)["fig6"].items()
    yield from only_if(as_printed, list(_gibbs(fig6)), "this run's galaxy is not the paper's")
    yield _calibration(galaxies, rng)


def _plane(galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    def distances(form: str, mag_limit: float = NO_LIMIT) -> np.ndarray:
        survey = PlaneSurvey(EARLY_TYPES, form, mag_limit)
        return survey.observe(np.full(galaxies, DISTANCE), rng)["distance"]

    # The scatter of each of ρ, i and s about its regression on the other two.
    rho, i, s = np.diag(np.linalg.inv(EARLY_TYPES.covariance)) ** -0.5
    modulus = scatter_of(modulus_from_distance(distances("forward")))
    yield Claim("plane_modulus", "eqs A2, A4", "scatter of μ = 5 log d, forward", "=", rho, modulus)
    widths = {
        "forward": ("eq A4", rho),
        "brightness": ("eq A5", i),
        "dispersion": ("eq A6", abs(EARLY_TYPES.plane("dispersion").b) * s),
    }
    for form, (section, printed) in widths.items():
        quantity, scatter = f"scatter of log d, {form} form", scatter_of(np.log10(distances(form)))
        yield Claim(f"plane_width_{form}", section, quantity, "=", printed, scatter)
    for form in ("brightness", "dispersion"):
        bias = mean_of(np.log10(distances(form, 12.0) / DISTANCE))
        quantity = f"⟨log d/r⟩ at fixed r under a magnitude limit, {form} form"
        note = "zero if the selection depends on r alone"
        yield Claim(f"plane_bias_{form}", widths[form][0], quantity, "=", 0, bias, note=note)


def _selection(galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    survey, edges = ForwardSurvey(), np.arange(40.0, 121, 10)
    catalog = mock_catalog(survey, ToyModel().parent, galaxies // 4, rng)
    counted = selection_from_counts(catalog["distance"], catalog["mag"], survey.mag_limit, edges)
    true = magnitude_limited_forward(survey.relation, survey.widths, survey.mag_limit)(edges)
    ratio, quantity = Measured(counted.selection[-1], counted.error[-1]), "S(120)/S(40) by F/T"
    yield Claim("counted_selection", "eqs B1-B2", quantity, "=", true[-1] / true[0], ratio)
    note = "F is a count, and is printed as the rise of S"
    yield Claim("sign_of_f", "above eq B2", quantity, ">", 1, ratio, note=note)

    near, nearer = forward_selection(
        [30.0, 15.0],
        survey.relation,
        survey.widths.pdf,
        lambda mag, eta: (mag < survey.mag_limit) & (eta > survey.widths.mean),
        np.linspace(-1, 1, 2001),
    )
    quantity = "S(30)/S(15) where a cut in η is the tighter one"
    yield Claim("flat_selection", "below eq B2", quantity, "=", 1, computed(near / nearer))


def _resampling(galaxies: int, rng: np.random.Generator) -> Iterator[Claim]:
    sigma = ToyModel().sigma_ln
    log_ratio = np.log(resample(DISTANCE, sigma, UNIFORM, galaxies, rng) / DISTANCE)
    scatter, shift = scatter_of(log_ratio / sigma), mean_of(log_ratio / sigma**2)
    yield Claim(
        "resampled_scatter", "eq D6", "scatter of ln r̂ at fixed r, over σ", "=", 2**0.5, scatter
    )
    falling = resample(DISTANCE, sigma, DistancePrior(lambda r: r**-2.0), galaxies, rng)
    ratio = mean_of(falling / DISTANCE)
    yield Claim("resampled_unbiased", "below eq D6", "⟨r̂|r⟩/r for n ∝ r⁻²", "=", 1, ratio)
    yield Claim("resampled_shift", "eq D7", "⟨ln r̂/r⟩/σ² at fixed r, uniform n", "=", 6, shift)


def _gibbs(fig6: xr.Dataset) -> Iterator[Claim]:
    d, s, *widths = _LENGTHS_AND_SPEEDS(FIGURE6_GALAXY)
    r_max, v_max = map(float, joint_maximum(d, s, *widths))
    r, velocity = stored(fig6, "r_mean"), stored(fig6, "V_mean")
    yield Claim("gibbs_mean", "Fig. 6", "mean sampled r [Mpc/h]", "=", 99.6, r, 0.05)
    nearer, note = (
        chain_mean((fig6["r"].values < d).astype(float)),
        '"negligible", read as under 1%',
    )
    yield Claim(
        "gibbs_tail", "Fig. 6", "fraction of samples nearer than d", "<", 0.01, nearer, note=note
    )
    correlation, note = stored(fig6, "correlation"), '"strong", read as beyond one half'
    yield Claim(
        "gibbs_correlation", "Fig. 6", "correlation of r and V", "<", -0.5, correlation, note=note
    )
    yield Claim("joint_distance", "eq E4", "mean sampled r against r_max [Mpc/h]", "=", r_max, r)
    yield Claim(
        "joint_velocity", "eq E5", "mean sampled V against V_max [km/s]", "=", v_max, velocity
    )


def _calibration(galaxies: int, rng: np.random.Generator) -> Claim:
    _, r, sigma_d, sigma_v, field_rms = _LENGTHS_AND_SPEEDS(FIGURE6_GALAXY)
    flow = rng.normal(0, field_rms, galaxies)
    d, s = rng.normal(r, sigma_d, galaxies), r + rng.normal(flow, sigma_v) / HUBBLE
    slope = slope_of(joint_maximum(d, s, sigma_d, sigma_v, field_rms)[1], flow)
    quantity = "slope of the posterior mean V on the true V"
    note = "the shrinkage of any posterior mean"
    return Claim("gibbs_biased", "§5.4, §E.3", quantity, "<", 1, slope, note=note)
