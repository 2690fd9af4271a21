"""One observer's mock of a real catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Mocks that copy a real catalogue's selection and errors."""

    sigma_v: float = Field(default=150.0, ge=0, le=2000)
    """Random motion added to the simulation's [km/s]."""


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    table: xr.Dataset,
    *,
    seed: int,
    h: float,
    observer: int,
    survey: str = "",
    cz_min: float | None = None,
    cz_max: float | None = None,
) -> xr.Dataset:
    """The catalogue and its truth, in the form of the stage `mock`. Galaxies trace the mass."""

    from pecvel.catalogs.preparation import prepare
    from pecvel.core.streams import Keyed, stream
    from pecvel.mocks.observer import observer_position
    from pecvel.mocks.replica import Selection, replica

    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    real = prepare(table.load(), omega_m, cz_min, cz_max)
    position = observer_position(int(observer), box, Keyed(stream(seed, "observers")))
    rng = stream(seed, f"replica {observer}")
    return replica(Selection(real), snapshot, position, settings.sigma_v, h, rng)
