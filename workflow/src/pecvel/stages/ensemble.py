"""The data of Figure 5 from several seeds: their mean, with errors from their scatter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """No settings."""


@stage
def run(settings: Settings, *members: xr.Dataset, seeds: list[int]) -> xr.Dataset:
    """The mean of the `fig5` results of `seeds`, with each measure's `_by_seed` and `_scatter`.

    An `_error` is the standard error of the mean. A few seeds can agree by chance, so it is never
    less than their jackknife errors imply.
    """
    import numpy as np

    from pecvel.core.storage import described

    result, count = members[0].compute(), len(members)
    # Each seed's bins are scaled to its own true width.
    bins = {"gradient": result["gradient"].values}
    pdfs = [member["pdf"].interp(bins, kwargs={"fill_value": 0}).values for member in members]
    result["pdf"] = result["pdf"].copy(data=np.mean(pdfs, axis=0))
    for key in [str(name) for name in result if f"{name}_error" in result]:
        values = np.array([member[key].values for member in members])
        jackknife = np.mean([member[f"{key}_error"].values ** 2 for member in members], axis=0)
        scatter, units = values.std(axis=0, ddof=1), result[key].attrs["units"]
        error = np.sqrt(np.maximum(scatter**2, jackknife) / count)
        result[key] = result[key].copy(data=values.mean(axis=0))
        result[f"{key}_error"] = described("field", error, units, f"error of the mean {key}")
        result[f"{key}_scatter"] = described("field", scatter, units, f"scatter of {key} by seed")
        result[f"{key}_by_seed"] = described(("seed", "field"), values, units, f"each seed's {key}")
    return result.assign_coords(seed=described("seed", seeds, "1", "seed of the simulation"))
