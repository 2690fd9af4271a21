"""The parameters of the galaxies. Light to import: the workflow's settings are built from it."""

from pydantic import Field

from pecvel.core.settings import Model

PRIORS = {
    "phi_star": (0.0125, 0.004),
    "m_star": (-23.2, 0.3),
    "alpha": (-0.9, 0.15),
    "bright_tail": (0.5, 0.4),
    "satellites": (1.0, 0.4),
    "satellite_slope": (0.95, 0.15),
    "velocity_bias": (1.0, 0.25),
    "field_exponent": (0.2, 0.4),
    "extent": (1.2, 0.3),
}
"""The centre and width of a Gaussian for each fitted parameter. The fit starts at the centres."""


class GalaxySettings(Model):
    """How galaxies occupy halos; docs/galaxies.md says which defaults are fitted to 2MRS."""

    phi_star: float = Field(default=0.01393, ge=1e-3, le=0.05)
    """φ* of the Schechter function [(h/Mpc)³]."""
    m_star: float = Field(default=-23.123, ge=-25, le=-22)
    """Its M* − 5 log h in the K band."""
    alpha: float = Field(default=-0.727, ge=-1.4, le=-0.3)
    """Its faint-end slope."""
    bright_tail: float = Field(default=0.813, ge=0, le=2)
    """Beyond 5 L*, magnitudes are stretched by 1 plus this, for the giants in clusters."""
    satellites: float = Field(default=1.209, ge=0, le=3)
    """Faint satellites for each unit of a 10¹⁴ M☉/h halo's mass, over the cosmic mean."""
    satellite_slope: float = Field(default=0.996, ge=0.5, le=1.5)
    """Their number grows as this power of the halo's mass."""
    velocity_bias: float = Field(default=0.861, ge=0, le=2)
    """Their velocity dispersion, over the halo's virial one."""
    field_exponent: float = Field(default=0.183, ge=-1, le=2)
    """Outside halos, a particle's share of the galaxies goes as this power of the density."""
    extent: float = Field(default=1.428, ge=0.1, le=3)
    """Radius that holds the satellites, over that of 200 times the mean density."""
    scatter: float = Field(default=0.7, ge=0, le=1.5)
    """Scatter in the logarithm of a central's rank by luminosity, at a fixed halo mass."""
    concentration: float = Field(default=5.0, ge=1, le=30)
    """Concentration of their NFW profile."""
    central_velocity_bias: float = Field(default=0.2, ge=0, le=1)
    """The central galaxy's velocity dispersion, over the halo's virial one."""
    early_in_field: float = Field(default=0.22, ge=0, le=1)
    """Share of early types outside halos."""
    early_in_clusters: float = Field(default=0.7, ge=0, le=1)
    """Their share among the satellites of the heaviest halos, whose centrals are all early."""
    early_mass: float = Field(default=1e13, gt=0)
    """Halo mass at which the share is halfway from the field's to the clusters' [M☉/h]."""
    faint_limit: float = Field(default=-16.0, ge=-21, le=-14)
    """M − 5 log h of the faintest galaxy that exists."""


class CheckSettings(Model):
    """How mock galaxies are compared with a real survey, and fitted to it."""

    mag_limit: float = Field(default=11.75, ge=10.5, le=13)
    """K magnitude to which the survey is complete."""
    latitude_min: float = Field(default=10.0, ge=0, le=60)
    """Galactic latitude beyond which it is complete [degrees]."""
    observers: int = Field(default=8, ge=4, le=64)
    """Mock observers in each box."""
