"""The toy model's magnitude-limited catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The toy model of section 6 and its catalogue. as_printed.yaml has the printed values."""

    galaxies: int = Field(default=20_000, ge=100, le=5_000_000)
    """Galaxies that pass the magnitude limit."""
    centre: float = Field(default=80.0, ge=0)
    """Distance r0 of the overdensity [Mpc/h]."""
    scale: float = Field(default=10.0, gt=0)
    """Its radius r_s [Mpc/h]."""
    amplitude: float = Field(default=1.0, ge=-1)
    """Its central density contrast."""
    growth_rate: float = Field(default=1.0, ge=0)
    """Linear growth rate f."""
    angle: float = Field(default=0.0, ge=0, le=180)
    """Angle θ between the line of sight and the centre [degrees]."""
    r_max: float = Field(default=200.0, gt=0)
    """Largest true distance [Mpc/h]."""
    mag_limit: float = 12.0
    """Faintest apparent magnitude."""
    width_slope: float = Field(default=0.12, gt=0)
    """|γ| of the inverse Tully-Fisher relation [1/mag]."""
    width_scatter: float = Field(default=0.036, gt=0)
    """Its scatter σ_η; over |γ|, that is the scatter in magnitudes."""
    alpha: float = Field(default=-0.87, ge=-3, le=3)
    """Faint-end slope of the Schechter function."""
    m_star: float = -22.98
    """Its characteristic absolute magnitude, for h = 1."""
    faint_limit: float = -16.0
    """Its faintest absolute magnitude."""


@stage
def run(settings: Settings, *, seed: int) -> xr.Dataset:
    """The catalogue, with each galaxy's r, s, d_c, r̄ and r̂ as `position`."""
    from pecvel.catalogs.observables import InverseSurvey
    from pecvel.catalogs.toy import ToyModel
    from pecvel.core.streams import stream
    from pecvel.indicators.luminosity import Schechter
    from pecvel.indicators.tully_fisher import InverseTullyFisher
    from pecvel.paper.toy_profiles import located_catalog

    # The zero point of the linewidths cancels in every distance.
    relation = InverseTullyFisher(-settings.width_slope, 0.0, settings.width_scatter)
    luminosity = Schechter(settings.alpha, settings.m_star, settings.faint_limit)
    geometry = {"centre", "scale", "amplitude", "growth_rate", "angle", "r_max"}
    model = ToyModel(
        survey=InverseSurvey(relation, luminosity, settings.mag_limit),
        **settings.model_dump(include=geometry),
    )
    return located_catalog(model, stream(seed, "toy catalogue"), settings.galaxies)
