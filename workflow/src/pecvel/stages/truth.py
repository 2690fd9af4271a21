"""The snapshot's density and velocity on a mesh, for mock surveys."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The true fields, against which mock surveys are scored."""

    cell: float = Field(default=4.0, gt=0)
    """Side of a cell [Mpc/h], rounded to fit the box; never less than the particles' spacing."""

    def mesh(self, particles: int, box: float) -> int:
        """Cells a side."""
        return min(max(8 * round(box / self.cell / 8 + 0.25), 8), particles - particles % 2)


@stage
def run(settings: Settings, snapshot: xr.Dataset) -> xr.Dataset:
    """`density(x, y, z)` and `velocity(component, x, y, z)`."""
    from pecvel.mocks.truth import truth_of

    particles = round(snapshot.sizes["particle"] ** (1 / 3))
    return truth_of(snapshot, settings.mesh(particles, float(snapshot.attrs["box"])))
