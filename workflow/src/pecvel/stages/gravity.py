"""The density and predicted velocity, from a flux-limited redshift survey."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr

FIGURE = "footprint"
"""It is drawn from this stage's result by `pecvel.growth.figures.footprint`."""


class Settings(Model):
    """Gravity from a redshift survey."""

    radius: float = Field(default=200.0, ge=60, le=400)
    """Depth to which the survey is used [Mpc/h], if it reaches so far."""
    cell: float = Field(default=6.0, ge=3, le=12)
    """Side of a cell [Mpc/h]."""
    mag_limit: float | None = None
    """Faintest magnitude to use. Brighter limits, on all or part of the sky, are inferred."""
    dispersion: float = Field(default=150.0, ge=0, le=600)
    """Random motion that is left once groups are collapsed [km/s]."""


@stage
def run(
    settings: Settings,
    survey: xr.Dataset,
    power: xr.Dataset,
    *,
    survey_mask: str | None = None,
    survey_depth: str | None = None,
    name: str = "",
) -> xr.Dataset:
    """`density(x, y, z)` and `velocity(component, x, y, z)`; docs/gravity.md lists the rest.

    `survey_mask` and `survey_depth` name HEALPix maps of the completeness and the magnitude limit.
    """
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.gravity.healpix_files import read_depth, read_mask
    from pecvel.fields.gravity.reconstruction import gravity_of

    spectrum = Spectrum.of(power)
    rate, omega_m = float(power["growth_rate"]), float(power.attrs["omega_m"])
    mask = read_mask(survey_mask) if survey_mask else None
    depth = read_depth(survey_depth) if survey_depth else None
    options = settings.model_dump()
    return gravity_of(survey.load(), spectrum, rate, omega_m, mask=mask, depth=depth, **options)
