"""The errors that a survey's observers state, and those that they really make."""

from itertools import groupby

import numpy as np
import xarray as xr

from pecvel.core.measured import with_error
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.fields.scatter.variables import Variables
from pecvel.mocks.forecast.settings import Forecast
from pecvel.mocks.skies.ensemble import jackknife


def _errors(each: xr.Dataset, name: str) -> Variables:
    """Of the variable `name` over the observers. Those of a vector are for one component."""
    offset, units = each[name] - each[f"true_{name}"], each[name].attrs["units"]
    parts = xr.Dataset(
        {"offset": offset, "square": offset**2, "stated": each[f"{name}_error"] ** 2}
    )
    parts = parts.mean(set(parts.sizes) & {"component"}, skipna=False)
    statistics = {
        "expected": (lambda mean: mean["stated"] ** 0.5, "rms of the errors that the fits state"),
        "scatter": (lambda mean: mean["square"] ** 0.5, "rms difference from the truth"),
        "bias": (lambda mean: mean["offset"], "mean difference from the truth"),
    }
    found: Variables = {}
    for key, (statistic, meaning) in statistics.items():
        pair = jackknife(statistic, parts)
        dims = list(map(str, pair[0].dims))
        found |= with_error(f"{name}_{key}", dims, pair, units, meaning, axis=0)
    return found


def _of_survey(observers: list[xr.Dataset]) -> xr.Dataset:
    seeds = [one.attrs["box_seed"] for one in observers]
    each = xr.concat(observers, "observer").drop_attrs(deep=False)
    each = each.assign_coords(box_seed=described("observer", seeds, "1", "seed of the box"))
    return each.assign(_errors(each, "fsigma8") | _errors(each, "bulk_flow")).reset_coords()


@stamped("forecast")
def gather(settings: Forecast, *observers: xr.Dataset) -> xr.Dataset:
    """`fsigma8_expected(survey, route)` and `bulk_flow_expected(survey, radius)`, and the rest.

    The `observers` come one survey after another. docs/forecasts.md lists the variables.
    """
    surveys = groupby(observers, lambda one: one.attrs["survey"])
    found = {name: _of_survey([one.load() for one in group]) for name, group in surveys}
    count = np.arange(settings.observers)
    return (
        xr.concat(found.values(), "survey")
        .assign_coords(
            survey=labels("survey", found, "survey of distances"),
            observer=described("observer", count, "1", "mock observer"),
        )
        .assign_attrs(redshift_survey=settings.redshift_survey or "")
    )
