"""The settings of a calibration, and of a plane without positions."""

from typing import Literal

from pydantic import Field

from pecvel.catalogs.reading.settings import TableOptions
from pecvel.core.settings import Model
from pecvel.core.units import USUAL_SIGMA_V
from pecvel.cosmology.parameters import Cosmology


class CalibrationSettings(Model):
    """A calibration of Tully-Fisher or the Fundamental Plane."""

    relation: Literal["inverse", "forward"] = "inverse"
    """The inverse bears any selection on magnitude; the forward, any on linewidth."""
    curvature: bool | None = None
    """Whether the relation has a quadratic term; the data decide unless given."""
    mag_limit: float | None = None
    """Faintest magnitude to keep; the forward relation's sample must be complete to it."""
    speed_min: float | None = None
    """Lowest log_width or log_dispersion to keep, for the forward relation."""
    cz_min: float = Field(default=2000.0, ge=500)
    """Lowest CMB-frame redshift in the fit [km/s]. Galaxies outside still get distances."""
    cz_max: float = Field(default=30_000.0, ge=1000, le=100_000)
    """Highest redshift in the fit [km/s]."""
    sigma_v: float = Field(default=USUAL_SIGMA_V, ge=0, le=1000)
    """Random motion that no flow shares [km/s]."""
    h: float = Field(default=Cosmology.model_fields["h"].default, ge=0.3, le=1.2)
    """The H0/(100 km/s/Mpc) in which moduli are given. Redshifts alone cannot measure it."""


class PlaneSettings(TableOptions):
    """A table of log_radius, log_brightness and log_dispersion."""

    path: str
    """The table."""
    error_correlation: float = Field(default=-0.95, ge=-1, le=1)
    """Correlation of the errors of radius and brightness, which come from one profile fit."""
