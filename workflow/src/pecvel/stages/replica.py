"""One observer's mock of a real catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.errors import InputError
from pecvel.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

_FEWEST = 300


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
    import numpy as np

    from pecvel.catalogs.mock import observer_position
    from pecvel.catalogs.preparation import prepare
    from pecvel.catalogs.replica import Selection, replica
    from pecvel.storage import described, labels
    from pecvel.streams import Keyed, stream

    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    real = prepare(table.load(), omega_m, cz_min, cz_max)
    if (count := real.sizes["galaxy"]) < _FEWEST:
        raise InputError(
            f"{count} objects are too few to copy (it takes {_FEWEST}); set mocks: false"
        )
    selection = Selection(real)
    wanted = selection.density * box**3 / snapshot.sizes["particle"]
    share, volume = np.minimum(wanted, 1).mean(axis=0), selection.r**3
    if share @ volume < 0.8 * wanted.mean(axis=0) @ volume:
        raise InputError("the simulation has too few particles to copy this catalogue; use more")
    position = observer_position(int(observer), box, Keyed(stream(seed, "observers")))
    rng = stream(seed, f"replica {observer}")
    catalog = replica(selection, snapshot, position, settings.sigma_v, h, rng)
    return catalog.assign(
        true_selection=described("radius", share, "1", "share that is seen, over the whole sky"),
        true_bias=described((), 1.0, "1", "linear bias of the galaxies"),
        true_observer=described("component", position, "Mpc/h", "observer's place in the box"),
    ).assign_coords(
        radius=described("radius", selection.r, "Mpc/h", "true distance"),
        component=labels("component", "xyz", "axis"),
    )
