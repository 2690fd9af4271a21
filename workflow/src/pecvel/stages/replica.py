"""One observer's mock of a real catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.mocks.settings import ReplicaSettings
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

Settings = ReplicaSettings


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
    from pecvel.core.streams import stream
    from pecvel.mocks.observer import observer_position
    from pecvel.mocks.replica import CopiedSelection, replica

    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    real = prepare(table.load(), omega_m, cz_min, cz_max)
    position = observer_position(int(observer), box, seed)
    rng = stream(seed, f"replica {observer}")
    return replica(CopiedSelection(real), snapshot, position, settings.sigma_v, h, rng)
