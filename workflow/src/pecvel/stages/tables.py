"""The data of Tables 1 and 2, measured on mocks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.core.units import USUAL_SIGMA_V
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Tables 1 and 2, by measurement."""

    parent_galaxies: int = Field(default=1_000_000, ge=100_000, le=5_000_000)
    """Galaxies in each sample of Table 1, before the magnitude limit."""
    galaxies: int = Field(default=600_000, ge=1000, le=5_000_000)
    """Galaxies in the toy catalogue of Table 2."""
    sigma_v: float = Field(default=USUAL_SIGMA_V, gt=0, le=5000)
    """Velocity dispersion of Table 2's last column, and of its hybrid placement [km/s]."""


@stage
def run(settings: Settings, toy: xr.Dataset, *, seed: int) -> xr.Dataset:
    """Table 1's `effect(question, relation)` and Table 2's `bias(placement, case)`."""
    from pecvel.catalogs.toy import model_of
    from pecvel.core.streams import stream
    from pecvel.paper.measures import SIGNIFICANCE
    from pecvel.paper.tables import placement_table, relation_table

    first = relation_table(settings.parent_galaxies, stream(seed, "table 1"))
    rng = stream(seed, "table 2")
    second = placement_table(model_of(toy), settings.galaxies, settings.sigma_v, rng)
    return first.merge(second).assign_attrs(significance=SIGNIFICANCE)
