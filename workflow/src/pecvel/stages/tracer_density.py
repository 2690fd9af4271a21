"""The data of the figure of each filter's amplitude and error against tracer density."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

    from pecvel.paper.distant.filters import LinearModel

FEWEST_TRACERS = 30
_THEORY_POINTS = 40
_MEASURES = {
    "amplitude": "rms of the filtered dV_z/dz over the truth's",
    "residual": "rms of the filter's error in dV_z/dz over the truth's rms",
}


class Settings(Model):
    """The figure of the filters against tracer density."""

    densities: tuple[PositiveFloat, ...] = Field(
        default=(1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2), max_length=16
    )
    """Densities [(h/Mpc)³] tried besides every particle, where the box has 30 tracers or more."""


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    distance_error: float,
    mesh: int,
    smoothing: float,
) -> xr.Dataset:
    """`amplitude` and `residual` of ∂V_z/∂z over (filter, density), measured and in theory."""
    import numpy as np
    import xarray as xr

    from pecvel.core.progress import track
    from pecvel.core.storage import described, labels
    from pecvel.core.streams import stream
    from pecvel.cosmology.power import Spectrum
    from pecvel.mesh.grid import Grid
    from pecvel.paper.distant.dataset import line_of_sight_gradient
    from pecvel.paper.distant.filters import FILTERS, LinearModel, filtered_velocity, is_dense
    from pecvel.paper.distant.observer import DistantObserver
    from pecvel.paper.distant.sparsity import nested_samples
    from pecvel.paper.distant.widths import rms_ratio

    grid = Grid(mesh, float(snapshot.attrs["box"]))
    observer = DistantObserver(snapshot, distance_error, stream(seed, "distant observer"))
    lowest, highest = FEWEST_TRACERS / grid.box**3, observer.particle_density
    densities = sorted({n for n in settings.densities if lowest <= n < highest} | {highest})
    spectrum = Spectrum.of(power)
    model = LinearModel(grid, spectrum, float(power["growth_rate"]), distance_error)

    true_cells, samples = nested_samples(observer, grid, densities)
    truth = line_of_sight_gradient(grid, true_cells.field(smoothing))
    scores, dense = np.empty((2, 2, len(FILTERS), len(densities))), []
    for column, cells in enumerate(track(samples, "filtering", len(densities))):
        dense.append(is_dense(cells))
        for row, name in enumerate(FILTERS):
            estimate = line_of_sight_gradient(
                grid, filtered_velocity(name, cells, model, smoothing)
            )
            scores[:, :, row, column] = (
                rms_ratio(estimate, truth),
                rms_ratio(estimate - truth, truth),
            )

    result = xr.Dataset(
        {"cell_means": described("density", dense, "1", "data are cell means, not count-weighted")},
        {
            "filter": labels("filter", FILTERS, "Wiener filter"),
            "density": described("density", densities, "(h/Mpc)^3", "mean tracer density"),
        },
        {"smoothing": smoothing, "distance_error": distance_error},
    )
    for (key, meaning), (value, error) in zip(_MEASURES.items(), scores, strict=True):
        dims = ("filter", "density")
        result[key] = described(dims, value, "1", meaning)
        result[f"{key}_error"] = described(dims, error, "1", f"jackknife error of {key}")
    return _with_suppression(_with_theory(result, model, smoothing))


def _with_theory(result: xr.Dataset, model: LinearModel, smoothing: float) -> xr.Dataset:
    import numpy as np

    from pecvel.core.storage import described
    from pecvel.paper.distant.filters import expected_performance

    measured = result["density"].values
    densities = np.geomspace(measured[0] / 1.5, measured[-1] * 1.5, _THEORY_POINTS)
    curves = [expected_performance(n, model, densities, smoothing) for n in result["filter"].values]
    result["theory_density"] = described("theory_density", densities, "(h/Mpc)^3", "tracer density")
    for (key, meaning), curve in zip(_MEASURES.items(), np.swapaxes(curves, 0, 1), strict=True):
        dims = ("filter", "theory_density")
        result[f"theory_{key}"] = described(dims, curve, "1", f"{meaning}, in linear theory")
    return result


def _with_suppression(result: xr.Dataset) -> xr.Dataset:
    from pecvel.core.storage import described
    from pecvel.paper.distant.sparsity import density_for_amplitude
    from pecvel.paper.printed import FIGURE5_WIDTHS

    printed = FIGURE5_WIDTHS["wiener"] / FIGURE5_WIDTHS["true"]
    densities = result["density"].values
    needed = [density_for_amplitude(densities, row, printed) for row in result["amplitude"].values]
    return result.assign(
        printed_amplitude=described((), printed, "1", "the paper's Wiener width over its true one"),
        density_for_printed=described(
            "filter", needed, "(h/Mpc)^3", "density at which the amplitude is the paper's"
        ),
    )
