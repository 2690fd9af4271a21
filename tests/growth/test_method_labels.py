"""A method that a user adds to the growth rate's table appears in its figures."""

import numpy as np
import xarray as xr

from pecvel.growth.figures import scan as growth_scan
from pecvel.mocks.figures import growth_bias

METHODS = ["mine", "redshift"]


def ones(*dims):
    return dims, np.ones([2] * len(dims))


def rows(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_the_scan_names_a_new_method():
    values = {"fsigma8_scan": ones("smoothing", "cz_min"), "fsigma8_by_method": ones("strategy")}
    data = xr.Dataset(
        values | {f"{name}_error": value for name, value in values.items()},
        {"smoothing": [4, 8], "cz_min": [0, 1000], "strategy": METHODS},
        {"prior_fsigma8": 0.4, "fit_method": "mine", "fit_smoothing": 4, "fit_cz_min": 0},
    )
    assert rows(growth_scan.draw(data).axes[1]) == ["mine", "redshift (Appendix C)"]


def test_the_ensemble_shows_a_new_method():
    data = xr.Dataset(
        dict.fromkeys(("bias", "bias_error", "scatter"), ones("strategy", "smoothing"))
        | {"fsigma8": ones("observer", "strategy", "smoothing"), "true_fsigma8": 0.4},
        {"smoothing": [4, 8], "strategy": METHODS},
        {"default_smoothing": 4, "default_method": "redshift", "observers": 2},
    )
    assert rows(growth_bias.draw(data).axes[0]) == ["redshift (Appendix C)", "mine"]
