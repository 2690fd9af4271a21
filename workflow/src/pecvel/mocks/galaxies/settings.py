"""The parameters of the galaxies. Light to import: the workflow's settings are built from it."""

from pydantic import Field

from pecvel.core.settings import Model


class GalaxySettings(Model):
    """How galaxies occupy halos; docs/galaxies.md says which defaults are fitted to 2MRS."""

    phi_star: float = Field(default=0.0125, ge=1e-3, le=0.05)
    """φ* of the Schechter function, before scatter [(h/Mpc)³]."""
    m_star: float = Field(default=-23.25, ge=-25, le=-21)
    """Its M* − 5 log h in the K band."""
    alpha: float = Field(default=-0.95, ge=-1.4, le=-0.3)
    """Its faint-end slope."""
    scatter: float = Field(default=0.35, ge=0, le=0.8)
    """Scatter of the magnitude at a fixed halo mass [mag]."""
    satellites: float = Field(default=0.8, ge=0, le=3)
    """Faint satellites for each unit of a 10¹⁴ M☉/h halo's mass, over the cosmic mean."""
    satellite_slope: float = Field(default=0.95, ge=0.5, le=1.5)
    """Their number grows as this power of the halo's mass."""
    velocity_bias: float = Field(default=1.0, ge=0, le=2)
    """Their velocity dispersion, over the halo's virial one."""
    field_exponent: float = Field(default=0.0, ge=-1, le=2)
    """Outside halos, a particle's share of the galaxies goes as this power of the density."""
    extent: float = Field(default=1.0, gt=0, le=3)
    """Radius that holds the satellites, over that of 200 times the mean density."""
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
