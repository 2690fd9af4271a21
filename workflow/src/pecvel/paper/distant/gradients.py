"""What Figures 4 and 5 show: ∂V_z/∂z in each field, with errors from its spread across the box."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.measured import Measured, with_error
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.units import HUBBLE
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Grid, Real, convolve
from pecvel.paper.measures import jackknife
from pecvel.paper.printed import FIGURE5_WIDTHS

_BLOCKS = 4
"""Jackknife blocks along each axis."""
_BINS = 120
_REACH = 7.5
"""Half the range of a histogram, in widths of the true field."""
_MEASURES = {
    "sigma": ("H0", "standard deviation of dV_z/dz"),
    "ratio": ("1", "sigma over that of the true field"),
    "correlation": ("1", "correlation coefficient with the true field"),
}


def line_of_sight_gradient(grid: Grid, velocity: Real) -> Real:
    """∂V_z/∂z in units of H0, of a `velocity` in km/s."""
    return convolve(velocity, grid.z_derivative() / HUBBLE, axes=(2,))


def _leave_one_out(a: Real, b: Real) -> NDArray[np.float64]:
    """The mean product of two cubes without each block in turn."""
    starts = np.arange(_BLOCKS) * len(a) // _BLOCKS
    parts = zip(np.split(a, starts[1:]), np.split(b, starts[1:]), strict=True)
    sums = np.array([np.einsum("ijk,ijk->jk", *pair) for pair in parts], float)
    for axis in (1, 2):
        sums = np.add.reduceat(sums, starts, axis=axis)
    side = np.diff(starts, append=len(a))
    cells = np.einsum("i,j,k", side, side, side)
    return ((sums.sum() - sums) / (a.size - cells)).ravel()


def _jackknife(estimates: NDArray[np.float64]) -> Measured:
    return Measured(*jackknife(estimates).tolist())


def rms(field: Real) -> Measured:
    """The root mean square of a cube."""
    return _jackknife(np.sqrt(_leave_one_out(field, field)))


def rms_ratio(field: Real, reference: Real) -> Measured:
    """The rms of `field` over that of `reference`; their shared cosmic variance cancels."""
    return _jackknife(np.sqrt(_leave_one_out(field, field) / _leave_one_out(reference, reference)))


def correlation(field: Real, reference: Real) -> Measured:
    """The correlation coefficient of two cubes of zero mean."""
    variances = _leave_one_out(field, field) * _leave_one_out(reference, reference)
    return _jackknife(_leave_one_out(field, reference) / np.sqrt(variances))


@stamped("fig4")
def gradient_slices(settings: Model, *fields: xr.Dataset) -> xr.Dataset:
    """Figure 4: `gradient` (field, x, y) [H0] of each `field_dataset`, in the middle of the box."""
    first, grid = fields[0], grid_of(fields[0])
    middle = grid.size // 2
    slices = np.empty((len(fields), grid.size, grid.size), np.float32)
    for plane, field in zip(slices, fields, strict=True):
        plane[...] = line_of_sight_gradient(grid, field["velocity"].values)[:, :, middle]
    result = _labelled(fields).assign_coords(
        x=first["x"], y=first["y"], z=first["z"][middle].variable
    )
    return result.assign(gradient=described(("field", "x", "y"), slices, "H0", "dV_z/dz"))


@stamped("fig5")
def gradient_distributions(settings: Model, *fields: xr.Dataset) -> xr.Dataset:
    """Figure 5: `pdf` (field, gradient) [1/H0], and each field's `sigma` [H0].

    Its `ratio` and `correlation` are with the first of `fields`, which is the truth.
    """
    grid, result = grid_of(fields[0]), _labelled(fields)
    reference = line_of_sight_gradient(grid, fields[0]["velocity"].values)
    reach = _REACH * rms(reference).value
    edges = np.linspace(-reach, reach, _BINS + 1)
    pdfs, rows = [], []
    for field in fields:
        gradient = line_of_sight_gradient(grid, field["velocity"].values)
        counts = np.histogram(gradient, _BINS, (-reach, reach))[0]
        pdfs.append(counts / (gradient.size * np.diff(edges)))
        rows.append(
            [rms(gradient), rms_ratio(gradient, reference), correlation(gradient, reference)]
        )
    printed = [FIGURE5_WIDTHS.get(name, np.nan) for name in result["field"].values]
    result = result.assign(
        gradient=described("gradient", (edges[1:] + edges[:-1]) / 2, "H0", "dV_z/dz"),
        pdf=described(("field", "gradient"), pdfs, "1/H0", "probability density of dV_z/dz"),
        printed_sigma=described("field", printed, "H0", "width printed in the paper"),
    )
    for (key, meaning), pairs in zip(_MEASURES.items(), np.swapaxes(rows, 0, 1), strict=True):
        result.update(with_error(key, ("field",), pairs, *meaning))
    return result


def _labelled(fields: Sequence[xr.Dataset]) -> xr.Dataset:
    names = labels("field", (field.attrs["field"] for field in fields), "velocity field")
    attrs = {key: fields[0].attrs[key] for key in ("smoothing", "distance_error")}
    return xr.Dataset(coords={"field": names}, attrs=attrs)


@stamped("ensemble")
def ensemble_mean(settings: Model, *members: xr.Dataset, seeds: list[int]) -> xr.Dataset:
    """The mean `gradient_distributions` of `seeds`, with each measure's `_by_seed` and `_scatter`.

    An `_error` is the standard error of the mean. A few seeds can agree by chance, so it is never
    less than their jackknife errors imply.
    """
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
