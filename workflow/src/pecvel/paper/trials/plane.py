"""The three Fundamental Plane estimators under a magnitude limit, against the truth (App. A)."""

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import PlaneSurvey, mock_catalog
from pecvel.catalogs.populations import EARLY_TYPES
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres
from pecvel.indicators.conditional import observed_given_true, true_given_observed
from pecvel.indicators.fundamental_plane import FORMS
from pecvel.indicators.prior import DistancePrior
from pecvel.paper.measures import central_edges, profile

_BINS, _NODES = 16, 120


def plane_trial(parent: DistancePrior, galaxies: int, rng: np.random.Generator) -> xr.Dataset:
    """⟨ln d/r⟩ at fixed r and ⟨ln r/d⟩ at fixed raw d, for each form on the density `parent`.

    `bias` (form, given, bin) is measured, and `exact` (form, given, distance) is eqs A4-A6.
    """
    surveys = [PlaneSurvey(EARLY_TYPES, form) for form in FORMS]
    catalogs = [mock_catalog(survey, parent, galaxies, rng) for survey in surveys]
    edges = central_edges(catalogs[0]["true_distance"].values, _BINS)
    x = np.linspace(edges[0], edges[-1], _NODES)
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
