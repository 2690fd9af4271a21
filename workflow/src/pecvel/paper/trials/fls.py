"""The Feast-Landy-Szalay correction from the data alone, against the truth (section 4.1)."""

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, mock_catalog
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.malmquist import fls_mean_distance, smoothed_counts
from pecvel.paper.measures import central_edges, profile

_BINS, _NODES, _RESAMPLES, _SELECTION_STEPS = 24, 200, 20, 60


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
    edges = np.linspace(ends[:, 0].max(), ends[:, 1].min(), _BINS + 1)
    d = np.linspace(edges[0], edges[-1], _NODES)
    truth, exact, counts = [], [], []
    for catalog, prior in ((inverse, model.prior), (forward, model.parent)):
        measured, sigma = catalog["distance"].values, float(catalog["sigma_ln"][0])
        truth.append(profile(catalog["true_distance"].values - measured, measured, edges))
        exact.append(true_given_observed(d, sigma, prior).mean() - d)
        counts.append(_shift(catalog, d, bandwidth, rng))
    corrected = _shift(forward, d, bandwidth, rng, survey.mag_limit)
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


def _shift(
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
