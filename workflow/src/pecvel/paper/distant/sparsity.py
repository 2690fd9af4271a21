"""How the distant observer's filters fare as the tracers thin out."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pecvel.mesh.grid import Grid
from pecvel.paper.distant.observer import DistantObserver, select
from pecvel.paper.distant.tracers import Accumulator, TracerSums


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
