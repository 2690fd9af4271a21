"""From raw observables and redshifts to a relation and a catalogue of distances."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.cosmology.parameters import Cosmology
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """A calibration of Tully-Fisher or the Fundamental Plane."""

    relation: Literal["inverse", "forward"] = "inverse"
    """The inverse bears any selection on magnitude; the forward, any on linewidth."""
    curvature: bool | None = None
    """Whether the relation has a quadratic term; null keeps one that the data show."""
    mag_limit: float | None = None
    """Faintest magnitude to keep; the forward relation's sample must be complete to it."""
    speed_min: float | None = None
    """Lowest log_width or log_dispersion to keep, for the forward relation."""
    cz_min: float = Field(default=2000.0, ge=500)
    """Lowest CMB-frame redshift in the fit [km/s]. Galaxies outside still get distances."""
    cz_max: float = Field(default=30_000.0, ge=1000, le=100_000)
    """Highest redshift in the fit [km/s]."""
    sigma_v: float = Field(default=250.0, ge=0, le=1000)
    """Random motion that no flow shares [km/s]."""
    h: float = Field(default=Cosmology.model_fields["h"].default, ge=0.3, le=1.2)
    """The H0/(100 km/s/Mpc) in which moduli are given. Redshifts alone cannot measure it."""


@stage
def run(settings: Settings, table: xr.Dataset, power: xr.Dataset, *, name: str = "") -> xr.Dataset:
    """The catalogue with `mu` and `mu_err`; docs/calibration.md lists the relation's variables."""
    from pecvel.cosmology.power import Spectrum
    from pecvel.growth.calibration.distances import Request, calibrate
    from pecvel.growth.calibration.summary import calibration_verdict

    spectrum = Spectrum.of(power)
    rate, omega_m = float(power["growth_rate"]), float(power.attrs["omega_m"])
    found = calibrate(table.load(), Request(**settings.model_dump()), spectrum, rate, omega_m)
    return found.assign_attrs(verdict=calibration_verdict(found))
