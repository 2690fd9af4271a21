"""The data of Figure 5: the distribution of ∂V_z/∂z in every field."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

_BINS = 120
_REACH = 7.5
"""Half the range of the histogram, in widths of the true field."""


class Settings(Model):
    """No settings: the bins follow from the true field's width."""


@stage
def run(settings: Settings, truth: xr.Dataset, *others: xr.Dataset) -> xr.Dataset:
    """`pdf(field, gradient)`, and each field's `sigma`, `ratio` to and `correlation` with truth."""
    import numpy as np
    import xarray as xr

    from pecvel.core.storage import described, labels
    from pecvel.mesh.dataset import grid_of
    from pecvel.paper.distant.dataset import line_of_sight_gradient
    from pecvel.paper.distant.widths import correlation, rms, rms_ratio
    from pecvel.paper.printed import FIGURE5_WIDTHS

    grid, names = grid_of(truth), [field.attrs["field"] for field in (truth, *others)]
    reference = line_of_sight_gradient(grid, truth["velocity"].values)
    reach = _REACH * rms(reference).value
    edges = np.linspace(-reach, reach, _BINS + 1)
    pdfs, rows = [], []
    for field in (truth, *others):
        gradient = line_of_sight_gradient(grid, field["velocity"].values)
        counts = np.histogram(gradient, _BINS, (-reach, reach))[0]
        pdfs.append(counts / (gradient.size * np.diff(edges)))
        rows.append(
            [rms(gradient), rms_ratio(gradient, reference), correlation(gradient, reference)]
        )

    printed = [FIGURE5_WIDTHS.get(name, np.nan) for name in names]
    variables = {
        "pdf": described(("field", "gradient"), pdfs, "1/H0", "probability density of dV_z/dz"),
        "printed_sigma": described("field", printed, "H0", "width printed in the paper"),
    }
    measures = [
        ("sigma", "H0", "standard deviation of dV_z/dz"),
        ("ratio", "1", "sigma over that of the true field"),
        ("correlation", "1", "correlation coefficient with the true field"),
    ]
    for (key, units, meaning), (value, error) in zip(
        measures, np.transpose(rows, (1, 2, 0)), strict=True
    ):
        variables[key] = described("field", value, units, meaning)
        variables[f"{key}_error"] = described("field", error, units, f"jackknife error of {key}")
    coords = {
        "field": labels("field", names, "velocity field"),
        "gradient": described("gradient", (edges[1:] + edges[:-1]) / 2, "H0", "dV_z/dz"),
    }
    attrs = {key: truth.attrs[key] for key in ("smoothing", "distance_error")}
    return xr.Dataset(variables, coords, attrs)
