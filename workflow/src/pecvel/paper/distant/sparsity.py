"""How the distant observer's filters fare as the tracers thin out."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.measured import with_error
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.streams import stream
from pecvel.cosmology.power import Spectrum
from pecvel.mesh.grid import Grid
from pecvel.paper.distant.fields import Accumulator, TracerSums
from pecvel.paper.distant.filters import (
    FILTERS,
    LinearModel,
    expected_performance,
    filtered_velocity,
    is_dense,
)
from pecvel.paper.distant.gradients import line_of_sight_gradient, rms_ratio
from pecvel.paper.distant.observer import STREAM, DistantObserver, select
from pecvel.paper.distant.settings import FEWEST_TRACERS, SparsitySettings
from pecvel.paper.printed import FIGURE5_WIDTHS

_THEORY_POINTS = 40
_MEASURES = {
    "amplitude": "rms of the filtered dV_z/dz over the truth's",
    "residual": "rms of the filter's error in dV_z/dz over the truth's rms",
}


@stamped("tracer_density")
def density_scan(
    settings: SparsitySettings,
    snapshot: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    distance_error: float,
    mesh: int,
    smoothing: float,
) -> xr.Dataset:
    """`amplitude` and `residual` of ∂V_z/∂z over (filter, density), measured and in theory."""
    grid = Grid(mesh, float(snapshot.attrs["box"]))
    observer = DistantObserver(snapshot, distance_error, stream(seed, STREAM))
    lowest, highest = FEWEST_TRACERS / grid.box**3, observer.particle_density
    densities = sorted({n for n in settings.densities if lowest <= n < highest} | {highest})
    model = LinearModel(grid, Spectrum.of(power), float(power["growth_rate"]), distance_error)
    result = _measured(observer, model, densities, smoothing)
    return _with_suppression(_with_theory(result, model, smoothing))


def _measured(
    observer: DistantObserver, model: LinearModel, densities: Sequence[float], smoothing: float
) -> xr.Dataset:
    grid = model.grid
    true_cells, samples = nested_samples(observer, grid, densities)
    truth = line_of_sight_gradient(grid, true_cells.field(smoothing))
    scores, dense = np.empty((len(_MEASURES), len(FILTERS), len(densities), 2)), []
    for column, cells in enumerate(track(samples, "filtering", len(densities))):
        dense.append(is_dense(cells))
        for row, name in enumerate(FILTERS):
            found = line_of_sight_gradient(grid, filtered_velocity(name, cells, model, smoothing))
            scores[:, row, column] = rms_ratio(found, truth), rms_ratio(found - truth, truth)

    result = xr.Dataset(
        {"cell_means": described("density", dense, "1", "data are cell means, not count-weighted")},
        {
            "filter": labels("filter", FILTERS, "Wiener filter"),
            "density": described("density", densities, "(h/Mpc)^3", "mean tracer density"),
        },
        {"smoothing": smoothing, "distance_error": model.distance_error},
    )
    for (key, meaning), pairs in zip(_MEASURES.items(), scores, strict=True):
        result.update(with_error(key, ("filter", "density"), pairs, "1", meaning))
    return result


def _with_theory(result: xr.Dataset, model: LinearModel, smoothing: float) -> xr.Dataset:
    measured = result["density"].values
    densities = np.geomspace(measured[0] / 1.5, measured[-1] * 1.5, _THEORY_POINTS)
    curves = [expected_performance(n, model, densities, smoothing) for n in result["filter"].values]
    result["theory_density"] = described("theory_density", densities, "(h/Mpc)^3", "tracer density")
    for (key, meaning), curve in zip(_MEASURES.items(), np.swapaxes(curves, 0, 1), strict=True):
        dims = ("filter", "theory_density")
        result[f"theory_{key}"] = described(dims, curve, "1", f"{meaning}, in linear theory")
    return result


def _with_suppression(result: xr.Dataset) -> xr.Dataset:
    printed = FIGURE5_WIDTHS["wiener"] / FIGURE5_WIDTHS["true"]
    densities = result["density"].values
    needed = [density_for_amplitude(densities, row, printed) for row in result["amplitude"].values]
    return result.assign(
        printed_amplitude=described((), printed, "1", "the paper's Wiener width over its true one"),
        density_for_printed=described(
            "filter", needed, "(h/Mpc)^3", "density at which the amplitude is the paper's"
        ),
    )


def nested_samples(
    observer: DistantObserver, grid: Grid, densities: Sequence[float]
) -> tuple[TracerSums, Iterator[TracerSums]]:
    """The true field of all particles, and V_obs(d) at each of the increasing `densities`.

    One pass over the snapshot serves all: a tracer is deposited once, for the sparsest sample
    that holds it, and each sample is the sum of those before it.
    """
    truth = Accumulator(grid, "true")
    layers = [Accumulator(grid, "observed_distance") for _ in densities]
    for chunk in observer.tracers():
        truth.add(chunk)
        rest = {name: chunk[name] for name in layers[0].columns}
        rest["entry"] = observer.entry_density(chunk["id"])
        for layer, below in zip(layers[::-1], [*densities[-2::-1], 0.0], strict=True):
            sparser = rest["entry"] < below
            layer.add(select(rest, ~sparser))
            rest = dict(select(rest, sparser))
    return truth.cells(), _running_sums(layers)


def _running_sums(layers: list[Accumulator]) -> Iterator[TracerSums]:
    total = layers.pop(0).cells()
    yield total
    while layers:
        more = layers.pop(0).cells()
        total = TracerSums(total.grid, total.count + more.count, total.momentum + more.momentum)
        yield total


def density_for_amplitude(
    densities: NDArray[np.float64], amplitudes: NDArray[np.float64], target: float
) -> float:
    """The lowest density at which `amplitudes` rises through `target`; NaN if it never does."""
    crossings = np.flatnonzero((amplitudes[:-1] < target) & (amplitudes[1:] >= target))
    if not crossings.size:
        return np.nan
    pair = slice(crossings[0], crossings[0] + 2)
    return float(np.exp(np.interp(target, amplitudes[pair], np.log(densities[pair]))))
