"""The density and predicted velocity, from a flux-limited redshift survey."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Gravity from a redshift survey."""

    radius: float = Field(default=200.0, ge=60, le=400)
    """Depth to which the survey is used [Mpc/h], if it reaches so far."""
    cell: float = Field(default=6.0, ge=3, le=12)
    """Side of a cell [Mpc/h]."""
    mag_limit: float | None = None
    """Faintest magnitude to which the survey is complete; null takes its faintest."""
    dispersion: float = Field(default=150.0, ge=0, le=600)
    """Random motion that is left once groups are collapsed [km/s]."""


@stage
def run(settings: Settings, survey: xr.Dataset, power: xr.Dataset, *, name: str = "") -> xr.Dataset:
    """`density(x, y, z)` and `velocity(component, x, y, z)`; docs/growth.md lists the rest."""
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.gravity.reconstruction import gravity_of

    spectrum = Spectrum.of(power)
    rate, omega_m = float(power["growth_rate"]), float(power.attrs["omega_m"])
    return gravity_of(survey.load(), spectrum, rate, omega_m, **settings.model_dump())
