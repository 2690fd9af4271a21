"""The bias and scatter of fσ8 over mock observers."""

import numpy as np
import xarray as xr

from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described


@stamped("growth_bias")
def growth_bias(settings: Model, *boxes: xr.Dataset) -> xr.Dataset:
    """`bias`, `bias_error`, `scatter` and `error_ratio` over strategy and smoothing.

    Each box has `fsigma8` and `fsigma8_error` over observer, strategy and smoothing.
    """
    names = ["fsigma8", "fsigma8_error"]
    stacked = xr.concat([box[names].load() for box in boxes], "seed")
    true = float(boxes[0]["true_fsigma8"])
    value, error = (stacked[name].values / true for name in names)
    scatter, count = value.std(axis=(0, 1), ddof=1), value.shape[0] * value.shape[1]
    # Observers in one box share its long waves, which the scatter of the boxes' means includes.
    between = value.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(len(boxes))
    found = {
        "bias": (value.mean(axis=(0, 1)) - 1, "mean fsigma8 over the true one, less 1"),
        "bias_error": (np.maximum(between, scatter / np.sqrt(count)), "its standard error"),
        "scatter": (scatter, "standard deviation of fsigma8, over the true one"),
        "error_ratio": (np.sqrt(np.mean(error**2, axis=(0, 1))) / scatter, "error bar / scatter"),
    }
    dims = ("strategy", "smoothing")
    summary = {name: described(dims, v, "1", meaning) for name, (v, meaning) in found.items()}
    kept = {key: boxes[0].attrs[key] for key in ("default_method", "default_smoothing", "cz_min")}
    result = stacked.assign(summary | {"true_fsigma8": boxes[0]["true_fsigma8"].variable})
    return result.drop_attrs(deep=False).assign_attrs(kept, observers=count)
