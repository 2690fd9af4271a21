"""The paper's recipes for distances, tried on mocks whose true distances are known.

They are the Feast-Landy-Szalay correction (section 4.1), the three Fundamental Planes (Appendix A),
the counted selection (Appendix B) and posterior samples (Appendix D).
"""

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, PlaneSurvey, mock_catalog
from pecvel.catalogs.populations import EARLY_TYPES
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres
from pecvel.indicators.conditional import observed_given_true, true_given_observed
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.fundamental_plane import FORMS
from pecvel.indicators.lognormal import corrected_distance
from pecvel.indicators.malmquist import fls_mean_distance, smoothed_counts
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.resampling import resampled_as_printed, resampled_expectation, resampled_pdf
from pecvel.indicators.selection import magnitude_limited_forward
from pecvel.paper.measures import central_edges, histogram_density, mean_of, profile

_NODES = 200
_FLS_BINS, _RESAMPLES, _SELECTION_STEPS = 24, 20, 60
_PLANE_BINS, _PLANE_NODES = 16, 120
_SELECTION_BINS = 12
# In σ_ln: how far inside the counted range a true distance must be for its scatter to fit.
_MARGIN = 4.0
_RESAMPLED_BINS, _SHELLS = 30, 19


def fls_trial(
    model: ToyModel, galaxies: int, bandwidth: float, rng: np.random.Generator
) -> xr.Dataset:
    """⟨r|d⟩ − d [Mpc/h] at raw d, for an inverse and a forward survey of the toy's density.

    `truth` (relation, bin) uses the true distances, and `exact` (relation, distance) is eq 23 or
    17. `counts` is eq 32 on each catalogue, and `corrected` (distance) is eq 33 on the forward
    one with S^frw counted from it; their errors are from the bootstrap.
    """
    survey = ForwardSurvey(mag_limit=model.survey.mag_limit)
    inverse = toy_catalog(model, rng, galaxies)
    forward = mock_catalog(survey, model.parent, galaxies, rng)
    # The range that both catalogues fill.
    ends = np.array([central_edges(c["distance"].values, 1) for c in (inverse, forward)])
    edges = np.linspace(ends[:, 0].max(), ends[:, 1].min(), _FLS_BINS + 1)
    d = np.linspace(edges[0], edges[-1], _NODES)
    truth, exact, counts = [], [], []
    for catalog, prior in ((inverse, model.prior), (forward, model.parent)):
        measured, sigma = catalog["distance"].values, float(catalog["sigma_ln"][0])
        truth.append(profile(catalog["true_distance"].values - measured, measured, edges))
        exact.append(true_given_observed(d, sigma, prior).mean() - d)
        counts.append(_fls_shift(catalog, d, bandwidth, rng))
    corrected = _fls_shift(forward, d, bandwidth, rng, survey.mag_limit)
    curve = ("relation", "distance")
    return xr.Dataset(
        {
            "exact": described(curve, exact, "Mpc/h", "mean of r - d by quadrature"),
            **with_error("truth", ("relation", "bin"), truth, "Mpc/h", "mean of r - d", 1),
            **with_error("counts", curve, counts, "Mpc/h", "r - d from the counts f", 1),
            **with_error("corrected", ("distance",), corrected, "Mpc/h", "r - d from f/S", 0),
        },
        {
            "relation": labels("relation", ["inverse", "forward"], "Tully-Fisher relation"),
            "distance": described("distance", d, "Mpc/h", "raw measured distance"),
            "bin": bin_centres("bin", edges),
        },
        {"galaxies": galaxies},
    )


def _fls_shift(
    catalog: xr.Dataset,
    d: Array,
    bandwidth: float,
    rng: np.random.Generator,
    mag_limit: float | None = None,
) -> tuple[Array, Array]:
    """r̄ − d and its error from the catalogue alone; with a `mag_limit`, S^frw is divided out."""
    distance, mag = catalog["distance"].values, catalog["mag"].values
    sigma = float(catalog["sigma_ln"][0])
    steps = np.linspace(d[0], d[-1] * np.exp(2 * sigma**2), _SELECTION_STEPS)

    def estimate(rows: np.ndarray) -> Array:
        selection = None
        if mag_limit is not None:
            selection = selection_from_counts(distance[rows], mag[rows], mag_limit, steps)
        return fls_mean_distance(d, sigma, smoothed_counts(distance[rows], bandwidth), selection)

    size = distance.size
    resampled = [estimate(rng.integers(size, size=size)) for _ in range(_RESAMPLES)]
    return estimate(np.arange(size)) - d, np.std(resampled, axis=0, ddof=1)


def plane_trial(parent: DistancePrior, galaxies: int, rng: np.random.Generator) -> xr.Dataset:
    """⟨ln d/r⟩ at fixed r and ⟨ln r/d⟩ at fixed raw d, for each form on the density `parent`.

    `bias` (form, given, bin) is measured, and `exact` (form, given, distance) is eqs A4-A6.
    """
    surveys = [PlaneSurvey(EARLY_TYPES, form) for form in FORMS]
    catalogs = [mock_catalog(survey, parent, galaxies, rng) for survey in surveys]
    edges = central_edges(catalogs[0]["true_distance"].values, _PLANE_BINS)
    x = np.linspace(edges[0], edges[-1], _PLANE_NODES)
    bias, exact = [], []
    for survey, catalog in zip(surveys, catalogs, strict=True):
        r, d = catalog["true_distance"].values, catalog["distance"].values
        bias.append([profile(np.log(d / r), r, edges), profile(np.log(r / d), d, edges)])
        sigma = EARLY_TYPES.plane(survey.form).sigma_ln
        selection = EARLY_TYPES.selection(survey.form, survey.mag_limit)
        conditionals = (
            observed_given_true(x, sigma, joint_selection=selection),
            true_given_observed(x, sigma, parent, selection),
        )
        exact.append([each.expectation(np.log) - np.log(x) for each in conditionals])
    meaning = "mean log of the other distance over the given one"
    return xr.Dataset(
        {
            "exact": described(("form", "given", "distance"), exact, "1", f"exact {meaning}"),
            **with_error("bias", ("form", "given", "bin"), bias, "1", meaning, 2),
        },
        {
            "form": labels("form", FORMS, "form of the Fundamental Plane"),
            "given": labels("given", ["r", "d"], "distance that is held fixed"),
            "distance": described("distance", x, "Mpc/h", "the given distance"),
            "bin": bin_centres("bin", edges),
        },
        {"galaxies": galaxies},
    )


def selection_trial(
    parent: DistancePrior, galaxies: int, steps: int, rng: np.random.Generator
) -> xr.Dataset:
    """A forward survey of the density `parent`, with S^frw counted in `steps` steps (eq B2).

    `selection` and `exact_selection` (distance) are 1 at the first distance. `bias` and
    `exact_bias` (correction, bin) are ⟨d_c/r − 1⟩ at fixed r, without and with S^frw.
    """
    survey = ForwardSurvey()
    catalog, sigma = mock_catalog(survey, parent, galaxies, rng), survey.relation.sigma_ln
    r, d = catalog["true_distance"].values, catalog["distance"].values
    grid = central_edges(d, steps, tail=0.005)
    counted = selection_from_counts(d, catalog["mag"].values, survey.mag_limit, grid)
    true = magnitude_limited_forward(survey.relation, survey.widths, survey.mag_limit)

    edges = np.linspace(grid[0], grid[-1] * np.exp(-_MARGIN * sigma), _SELECTION_BINS + 1)
    centres, r, d = bin_centres("bin", edges), r[d < grid[-1]], d[d < grid[-1]]
    bias = [profile(corrected_distance(d, sigma, s) / r - 1, r, edges) for s in (None, counted)]
    scatter = observed_given_true(centres.values, sigma, true)
    means = [
        scatter.expectation(lambda x: corrected_distance(x, sigma)),
        scatter.expectation(lambda x: corrected_distance(x, sigma, true)),
    ]
    dims, measured = ("correction", "bin"), (counted.selection, counted.error)
    return xr.Dataset(
        {
            **with_error("selection", ("distance",), measured, "1", "S counted by F/T", 0),
            "exact_selection": described("distance", true(grid) / true(grid[0]), "1", "true S"),
            **with_error("bias", dims, bias, "1", "mean of d_c/r - 1 at fixed r", 1),
            "exact_bias": described(dims, means / centres.values - 1, "1", "bias by quadrature"),
        },
        {
            "correction": labels("correction", ["lognormal", "selection"], "what d_c corrects"),
            "distance": described("distance", grid, "Mpc/h", "raw measured distance"),
            "bin": centres,
        },
        {"galaxies": galaxies},
    )


def resample(
    r: float, sigma_ln: float, prior: DistancePrior, count: int, rng: np.random.Generator
) -> Array:
    """r̂ [Mpc/h] of `count` galaxies at `r`: each is measured, then drawn from its P(r|d)."""
    measured = rng.lognormal(np.log(r), sigma_ln, count)
    return true_given_observed(measured, sigma_ln, prior).sample(rng)


def resampling_trial(
    model: ToyModel, distance: float, galaxies: int, rng: np.random.Generator
) -> xr.Dataset:
    """P(r̂|r) [h/Mpc] at r = `distance`, and ⟨r̂|r⟩ − r [Mpc/h] in shells of `galaxies` each.

    `density` and `shift` are measured. `model_density` and `model_shift` are over `formula`:
    eq D1, eq D6 as printed, and eq D6 with the selection that eq D3 leaves out.
    """
    sigma, prior = model.sigma_ln, model.prior
    sample = resample(distance, sigma, prior, galaxies, rng)
    edges = central_edges(sample, _RESAMPLED_BINS, tail=0.001)
    r_hat = np.linspace(edges[0], edges[-1], _NODES)
    shells = np.linspace(0, model.r_max, _SHELLS + 2)[1:-1]
    shift = [mean_of(resample(at, sigma, prior, galaxies, rng) - at) for at in shells]
    r = np.linspace(shells[0], shells[-1], _NODES)
    densities = [resampled_pdf(r_hat, distance, sigma, prior)]
    means = [resampled_expectation(lambda x: x, r, sigma, prior)]
    for weight in (model.parent, prior):
        densities.append(resampled_as_printed(distance, sigma, weight).pdf(r_hat))
        means.append(resampled_as_printed(r, sigma, weight).mean())
    histogram = histogram_density(sample, edges)
    return xr.Dataset(
        {
            **with_error("density", ("bin",), histogram, "h/Mpc", "distribution of samples", 0),
            **with_error("shift", ("shell",), shift, "Mpc/h", "mean sample minus true distance"),
            "model_density": described(("formula", "r_hat"), densities, "h/Mpc", "P(r_hat|r)"),
            "model_shift": described(("formula", "r"), means - r, "Mpc/h", "mean of r_hat - r"),
        },
        {
            "formula": labels("formula", ["exact", "printed", "printed_selected"], "formula"),
            "r_hat": described("r_hat", r_hat, "Mpc/h", "sampled distance"),
            "r": described("r", r, "Mpc/h", "true distance"),
            "shell": described("shell", shells, "Mpc/h", "true distance of the simulated galaxies"),
            "bin": bin_centres("bin", edges),
        },
        {"galaxies": galaxies, "true_distance": distance},
    )
