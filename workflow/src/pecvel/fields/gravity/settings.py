"""The settings of a gravity grid, from a redshift survey or from a user's file."""

from pydantic import Field

from pecvel.core.settings import Model

SURVEY_MAPS = ("survey_mask", "survey_depth")
"""The HEALPix maps that may come with a redshift survey."""


class GravitySettings(Model):
    """Gravity from a redshift survey."""

    radius: float = Field(default=200.0, ge=60, le=400)
    """Depth to which the survey is used [Mpc/h], if it reaches so far."""
    cell: float = Field(default=6.0, ge=3, le=12)
    """Side of a cell [Mpc/h]."""
    mag_limit: float | None = None
    """Faintest magnitude to use. Brighter limits, on all or part of the sky, are inferred."""
    dispersion: float = Field(default=150.0, ge=0, le=600)
    """Random motion that is left once groups are collapsed [km/s]."""


class GridSettings(Model):
    """A grid of the galaxies' real-space density contrast, on Galactic axes."""

    path: str
    """A NetCDF, FITS or .npy file."""
    cell: float | None = Field(default=None, gt=0)
    """Side of a cell [Mpc/h], with the observer at the centre; for a file that states none."""
    galaxy_sigma8: float | None = Field(default=None, ge=0.1, le=5)
    """The galaxies' bias times the linear σ8, which turns β into fσ8."""
    reach: float | None = Field(default=None, gt=0)
    """Distance beyond which the grid holds no data [Mpc/h]; all is trusted unless given."""
    noise_power: float | None = Field(default=None, gt=0)
    """White noise of the density [(Mpc/h)³], about 1/n̄, for the error bars; 1000 unless given."""
