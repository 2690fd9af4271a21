"""The settings of mock surveys whose galaxies are particles."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pecvel.core.settings import MeshSize, Model


class ParticleSurvey(Model):
    """A mock survey."""

    galaxies: int = Field(default=10_000, ge=300, le=5_000_000)
    """Galaxies that an average observer sees."""
    indicator: Literal["inverse", "forward", "plane"] = "inverse"
    """The inverse or forward Tully-Fisher relation, or the Fundamental Plane."""
    scatter: float = Field(default=0.43, ge=0.02, le=1)
    """Scatter of the distance moduli [mag]."""
    mag_limit: float = Field(default=11.75, ge=5, le=20)
    """Faintest apparent K magnitude."""
    selection_scale: float | None = Field(default=None, gt=0)
    """If set [Mpc/h], an inverse relation's luminosities give the selection exp(−r/scale)."""
    depth: float = Field(default=185.0, ge=30)
    """Farthest true distance [Mpc/h]: beyond cz_max, and at most half the box."""
    cz_min: float | None = None
    """Lowest redshift [km/s]."""
    cz_max: float | None = Field(default=16_000.0, gt=0)
    """Highest redshift [km/s]."""
    latitude_min: float = Field(default=5.0, ge=0, le=80)
    """Half-width of the hidden Galactic plane [degrees]."""
    declination_max: float = Field(default=90.0, ge=-60, le=90)
    """Northern edge of the survey [degrees]."""
    shallower_half: float = Field(default=0.0, ge=0, le=3)
    """By how much the limit is brighter over half the sky [mag]; no estimator is told."""
    sigma_v: float = Field(default=150.0, ge=0, le=2000)
    """Random motion added to the simulation's [km/s]."""
    bias_exponent: float = Field(default=0.0, ge=-0.5, le=2)
    """α: a particle hosts a galaxy with a chance ∝ (1 + δ)^α."""
    bias_smoothing: float = Field(default=5.0, gt=0)
    """Gaussian smoothing of that δ [Mpc/h]."""
    position: tuple[float, float, float] | None = None
    """The first observer [Mpc/h]; null draws it. The others are spread through the box."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.selection_scale and self.indicator != "inverse":
            raise ValueError("selection_scale needs the inverse indicator")
        if self.cz_max is not None and self.cz_min is not None and self.cz_min >= self.cz_max:
            raise ValueError("cz_min must be below cz_max")
        return self


class ReplicaSettings(Model):
    """Mocks that copy a real catalogue's selection and errors."""

    sigma_v: float = Field(default=150.0, ge=0, le=2000)
    """Random motion added to the simulation's [km/s]."""


class SurveyPairSettings(Model):
    """Mock observers, each with a distance survey and a redshift survey."""

    particles: MeshSize = 180
    """Particles a side."""
    box: float = Field(default=400.0, ge=200)
    """Side of the box [Mpc/h]. The surveys end at nine tenths of half of it."""
    observers: int = Field(default=8, ge=1, le=64)
    """Observers in each box."""
    distances: int = Field(default=10_000, ge=300)
    """Galaxies with a Tully-Fisher distance, good to 0.43 mag."""
    redshifts: int = Field(default=35_000, ge=3000)
    """Galaxies in the redshift survey."""
    sigma_v: float = Field(default=150.0, ge=0, le=1000)
    """Random motion added to the simulation's [km/s]."""
    bias_exponent: float = Field(default=0.0, ge=-0.5, le=2)
    """α: a particle hosts a galaxy of the redshift survey with a chance ∝ (1 + δ)^α."""
    smoothings: list[float] = [10.0, 15.0, 20.0]  # noqa: RUF012
    """Smoothings to try besides the default [Mpc/h]."""
