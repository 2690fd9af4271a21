"""The data of Figure 4: one x-y slice of ∂V_z/∂z in every field."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """No settings: the slice is the middle of the box."""


@stage
def run(settings: Settings, *fields: xr.Dataset) -> xr.Dataset:
    """`gradient(field, x, y)`."""
    import numpy as np
    import xarray as xr

    from pecvel.core.storage import described, labels
    from pecvel.mesh.dataset import grid_of
    from pecvel.paper.distant.dataset import line_of_sight_gradient

    first, grid = fields[0], grid_of(fields[0])
    middle = grid.size // 2
    slices = np.empty((len(fields), grid.size, grid.size), np.float32)
    for plane, field in zip(slices, fields, strict=True):
        plane[...] = line_of_sight_gradient(grid, field["velocity"].values)[:, :, middle]
    names = labels("field", (field.attrs["field"] for field in fields), "velocity field")
    return xr.Dataset(
        {"gradient": described(("field", "x", "y"), slices, "H0", "dV_z/dz")},
        {"field": names, "x": first["x"], "y": first["y"], "z": first["z"][middle].variable},
        {key: first.attrs[key] for key in ("smoothing", "distance_error")},
    )
