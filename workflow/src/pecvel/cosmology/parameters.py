"""The cosmological parameters. Light to import: settings are built from it."""

from typing import Self

from pydantic import Field, model_validator

from pecvel.core.settings import Model

NEUTRINO_MASS_PER_DENSITY = 93.14
"""Σm_ν / (Ων h²) [eV]."""

K_MIN, K_MAX = 1e-4, 50.0
"""The wavenumbers [h/Mpc] for which CAMB is run."""


class Cosmology(Model):
    """Flat ΛCDM; the defaults are Planck 2018."""

    omega_m: float = Field(default=0.3111, ge=0.05, le=1)
    """Ωm today, massive neutrinos included."""
    omega_b_h2: float = Field(default=0.02242, ge=0.005, le=0.04)
    """Ωb h²."""
    h: float = Field(default=0.6766, ge=0.3, le=1.2)
    """H0 / (100 km/s/Mpc)."""
    n_s: float = Field(default=0.9665, ge=0.5, le=1.5)
    """Primordial spectral index."""
    sigma8: float = Field(default=0.8102, gt=0, le=3)
    """Linear rms of the matter density today in spheres of 8 Mpc/h."""
    neutrino_mass: float = Field(default=0.06, ge=0, le=1)
    """Sum of neutrino masses [eV]. It shapes the linear power only."""

    @property
    def omega_cdm_h2(self) -> float:
        """Ωc h²: the matter that is neither baryons nor neutrinos."""
        neutrinos = self.neutrino_mass / NEUTRINO_MASS_PER_DENSITY
        return self.omega_m * self.h**2 - self.omega_b_h2 - neutrinos

    @model_validator(mode="after")
    def _has_dark_matter(self) -> Self:
        if self.omega_cdm_h2 <= 0:
            raise ValueError(
                "baryons and neutrinos exceed all matter; raise omega_m or lower omega_b_h2"
            )
        return self


class PowerSettings(Cosmology):
    """Flat ΛCDM; the defaults are Planck 2018."""

    power_table: str | None = None
    """Text file of k [h/Mpc] and linear P(k) [(Mpc/h)³] at z = 0, to use instead of CAMB."""
