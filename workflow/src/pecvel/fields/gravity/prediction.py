"""The density and predicted velocity, from a flux-limited redshift survey."""

import xarray as xr

from pecvel.core.stamping import stamped
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.healpix import read_depth, read_mask
from pecvel.fields.gravity.reconstruction import gravity_of
from pecvel.fields.gravity.settings import GravitySettings


@stamped("gravity")
def make_gravity(
    settings: GravitySettings,
    survey: xr.Dataset,
    power: xr.Dataset,
    *,
    survey_mask: str | None = None,
    survey_depth: str | None = None,
) -> xr.Dataset:
    """`density(x, y, z)` and `velocity(component, x, y, z)`; docs/gravity.md lists the rest.

    `survey_mask` and `survey_depth` name HEALPix maps of the completeness and the magnitude limit.
    """

    mask = read_mask(survey_mask) if survey_mask else None
    depth = read_depth(survey_depth) if survey_depth else None
    options = settings.model_dump()
    return gravity_of(survey.load(), LinearTheory.of(power), mask=mask, depth=depth, **options)
