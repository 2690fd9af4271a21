"""S^frw counted from the data, and the distances that it corrects, against the truth (App. B)."""

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, mock_catalog
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres
from pecvel.indicators.conditional import observed_given_true
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.lognormal import corrected_distance
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.selection import magnitude_limited_forward
from pecvel.paper.measures import central_edges, profile

_BINS = 12
# In σ_ln: how far inside the counted range a true distance must be for its scatter to fit.
_MARGIN = 4.0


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

    edges = np.linspace(grid[0], grid[-1] * np.exp(-_MARGIN * sigma), _BINS + 1)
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
