"""A distant observer's tracers on a mesh: the fields V(r), V_obs(d) and V_obs(s) of §7.1."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import Chunk, Chunks, described
from pecvel.core.units import HUBBLE
from pecvel.mesh.cloud import Slab
from pecvel.mesh.dataset import AXES, coordinates
from pecvel.mesh.grid import Grid, Real
from pecvel.paper.distant.settings import PlacementSettings

COLUMNS = {
    "true": ("true_distance", "true_distance"),
    "observed_distance": ("distance", "distance"),
    "redshift": ("distance", "redshift_distance"),
}
"""For each field, the distance taken from s to give a velocity, and where that is placed."""


@dataclass(frozen=True)
class TracerSums:
    """Cloud-in-cell sums over tracers: their `count`, and their velocities' `momentum` [km/s]."""

    grid: Grid
    count: Real
    momentum: Real

    def mean_velocity(self) -> Real:
        """The mean velocity in each cell [km/s]; zero where there is no tracer."""
        empty = np.zeros_like(self.momentum)
        return np.divide(self.momentum, self.count, out=empty, where=self.count > 0)

    def field(self, smoothing: float) -> Real:
        """The cell means smoothed by a Gaussian of standard deviation `smoothing` [Mpc/h].

        Empty cells carry no weight; counting them as at rest would shrink the field. Far from
        every tracer it fades to zero.
        """
        occupied = (self.count > 0).astype(np.float32)
        weight = np.maximum(self.grid.smooth(occupied, smoothing), 1e-3 * occupied.mean())
        return self.grid.smooth(self.mean_velocity(), smoothing) / weight


class Accumulator:
    """Sums chunks of a distant observer's catalogue into the `TracerSums` of one field."""

    def __init__(self, grid: Grid, field: str) -> None:
        self._distance, self._coordinate = COLUMNS[field]
        self.columns = list({"x", "y", "redshift_distance", *COLUMNS[field]})
        self._count, self._momentum = Slab(grid), Slab(grid)

    def add(self, chunk: Chunk) -> None:
        """Deposit a chunk that has at least `columns`."""
        position = np.stack([chunk["x"], chunk["y"], chunk[self._coordinate]], axis=1)
        velocity = HUBBLE * (chunk["redshift_distance"] - chunk[self._distance])
        self._count.deposit(position)
        self._momentum.deposit(position, velocity)

    def cells(self) -> TracerSums:
        """The sums so far."""
        return TracerSums(self._count.grid, self._count.total(), self._momentum.total())


def field_dataset(
    name: str, grid: Grid, velocity: Real, smoothing: float, distance_error: float
) -> xr.Dataset:
    """The smoothed line-of-sight `velocity` [km/s] of the field called `name`."""
    return xr.Dataset(
        {"velocity": described(AXES, velocity, "km/s", "smoothed line-of-sight velocity")},
        coordinates(grid),
        {"field": name, "box": grid.box, "smoothing": smoothing, "distance_error": distance_error},
    )


@stamped("placement")
def placed_field(settings: PlacementSettings, catalog: xr.Dataset, *, name: str) -> xr.Dataset:
    """The field `true`, `observed_distance` or `redshift`, and the sums that it is made from."""
    grid = Grid(settings.mesh, float(catalog.attrs["box"]))
    accumulator = Accumulator(grid, name)
    for chunk in track(Chunks(catalog, accumulator.columns), f"field {name}"):
        accumulator.add(chunk)
    cells = accumulator.cells()
    velocity = cells.field(settings.smoothing)
    field = field_dataset(name, grid, velocity, settings.smoothing, catalog.attrs["distance_error"])
    return field.assign(
        count=described(AXES, cells.count, "1", "cloud-in-cell count of tracers"),
        momentum=described(AXES, cells.momentum, "km/s", "cloud-in-cell sum of velocities"),
    )
