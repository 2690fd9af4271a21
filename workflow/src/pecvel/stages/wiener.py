"""One Wiener filter of the distant observer's tracers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """A filter has no settings: its inputs say all about the prior and the errors."""


@stage
def run(settings: Settings, observed: xr.Dataset, power: xr.Dataset, *, name: str) -> xr.Dataset:
    """The field `wiener`, `wiener_coupled` or `wiener_as_printed`, from `observed_distance`."""
    from pecvel.cosmology.power import Spectrum
    from pecvel.errors import InputError
    from pecvel.mesh.dataset import grid_of
    from pecvel.paper.distant.dataset import field_dataset
    from pecvel.paper.distant.filters import LinearModel, filtered_velocity
    from pecvel.paper.distant.tracers import TracerSums

    if observed.attrs["field"] != "observed_distance":
        raise InputError(f"a filter needs 'observed_distance', not '{observed.attrs['field']}'")
    grid = grid_of(observed)
    smoothing, error = float(observed.attrs["smoothing"]), float(observed.attrs["distance_error"])
    spectrum = Spectrum.of(power)
    model = LinearModel(grid, spectrum, float(power["growth_rate"]), error)
    cells = TracerSums(grid, observed["count"].values, observed["momentum"].values)
    velocity = filtered_velocity(name, cells, model, smoothing)
    return field_dataset(name, grid, velocity, smoothing, error)
