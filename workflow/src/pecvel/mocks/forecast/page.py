"""A forecast as a Markdown page."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.core.markdown import paragraphs, plus_minus, table
from pecvel.core.measured import stored

_HEADER = ["quantity", "expected error", "scatter about the truth", "bias"]


def _cells(data: xr.Dataset, name: str, digits: int) -> list[str]:
    expected = float(data[f"{name}_expected"])
    if np.isnan(expected):
        return ["–"] * 3
    others = (plus_minus(*stored(data, f"{name}_{key}")) for key in ("scatter", "bias"))
    return [f"**{expected:.{digits}f}**", *others]


def _section(one: xr.Dataset) -> Iterator[str]:
    routes = {"alone": "fσ8 from velocities alone"}
    if against := one.attrs["redshift_survey"]:
        routes["gravity"] = f"fσ8 against `{against}`"
    rows = [[text, *_cells(one.sel(route=key), "fsigma8", 3)] for key, text in routes.items()]
    rows += [
        [f"bulk flow in {radius:g} Mpc/h [km/s]", *_cells(one.sel(radius=radius), "bulk_flow", 0)]
        for radius in one["radius"].values
    ]
    yield f"## `{one['survey'].item()}`"
    yield (
        f"An observer has {one['objects'].mean():,.0f} distances on average, out to "
        f"cz = {one['depth'].max():,.0f} km/s."
    )
    yield table(_HEADER, rows)
    if any("–" in row for row in rows):
        yield (
            "A dash marks a fit that some observer could not make, and whose log says why. A "
            "survey of particles has no redshift survey to be compared with."
        )


def page(data: xr.Dataset) -> str:
    """A table for each survey."""
    return paragraphs(
        "# Forecast",
        f"Each survey was made and fitted by {data.sizes['observer']} mock observers, for whom fσ8 "
        f"is {data['true_fsigma8'].mean():.3f}. The expected error is the rms of the errors that "
        "their fits state. The scatter should be near it, or below it for a survey without flaws. "
        "A bulk flow's errors are those of one component.",
        *(block for name in data["survey"].values for block in _section(data.sel(survey=name))),
    )
