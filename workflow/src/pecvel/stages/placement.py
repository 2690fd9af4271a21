"""One placement of the distant observer's tracers, as a field on a mesh."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import MeshSize, Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The mesh on which the distant observer's fields are built."""

    mesh: MeshSize = 256
    """Cells a side."""
    smoothing: float = Field(default=20.0, gt=0)
    """Standard deviation of the Gaussian that smooths every field [Mpc/h]."""


@stage
def run(settings: Settings, catalog: xr.Dataset, *, name: str) -> xr.Dataset:
    """The field `true`, `observed_distance` or `redshift`, and the sums that it is made from."""
    from pecvel.core.progress import track
    from pecvel.core.storage import Chunks, described
    from pecvel.mesh.dataset import AXES
    from pecvel.mesh.grid import Grid
    from pecvel.paper.distant.dataset import field_dataset
    from pecvel.paper.distant.tracers import Accumulator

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
