"""The settings of the surveys of galaxies in halos, and of the ensemble's boxes."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pecvel.core.settings import MeshSize, Model, Seed
from pecvel.mocks.galaxies.settings import GalaxySettings

ROLES = ("calibration", "judging")


class Flaws(Model):
    """What is wrong with a survey's distances. No estimator is told."""

    outlier_share: float = Field(default=0.0, ge=0, le=0.5)
    """Share of the moduli that are off by 1.5 to 4 mag, either way."""
    drift: float = Field(default=0.0, ge=-1, le=1)
    """Rise of the zero point for each 10,000 km/s of redshift [mag]."""
    southern_offset: float = Field(default=0.0, ge=-1, le=1)
    """By how much the moduli are too large south of the celestial equator [mag]."""
    stated_errors: float = Field(default=1.0, ge=0.1, le=10)
    """The errors that the catalogue states, over the true ones."""


class GalaxySurvey(Model):
    """A survey of the galaxies in halos."""

    indicator: Literal["none", "tully-fisher", "plane", "supernova"] = "none"
    """What gives distances: nothing, late types, early types, or supernovae in any host."""
    mag_limit: float = Field(default=11.75, ge=8, le=15)
    """Faintest K magnitude."""
    shallow_limit: float | None = Field(default=None, ge=8)
    """A brighter limit for the northern sky, apart from the Galactic cap, as 2M++ has."""
    share: float = Field(default=1.0, gt=0, le=1)
    """Chance that a suitable galaxy is observed; for supernovae, a host of luminosity L*."""
    cluster_exponent: float = Field(default=0.0, ge=-3, le=3)
    """That chance goes as (1 + M/10¹⁴ M☉/h) to this power, in a halo of mass M."""
    cz_max: float | None = Field(default=None, ge=1000)
    """Highest redshift [km/s]. No survey goes beyond nine tenths of half the box."""
    latitude_min: float = Field(default=5.0, ge=0, le=80)
    """Half-width of the hidden Galactic plane [degrees]."""
    declination_max: float = Field(default=90.0, ge=-60, le=90)
    """Northern edge of the survey [degrees]."""
    scatter: float = Field(default=0.4, ge=0.02, le=1)
    """Scatter of the distance moduli of bright galaxies [mag]."""
    dwarf_scatter: float = Field(default=0.0, ge=0, le=0.3)
    """Its rise for each magnitude fainter than M = −23."""
    grouped_by: str | None = None
    """The redshift survey whose groups the galaxies with distances take."""
    flaws: Flaws = Flaws()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.shallow_limit or 0) > self.mag_limit:
            raise ValueError("shallow_limit must be brighter than mag_limit")
        if self.indicator == "none" and (self.flaws != Flaws() or self.grouped_by):
            raise ValueError("flaws and grouped_by need distances; give an indicator")
        return self


def check_groupings(surveys: dict[str, GalaxySurvey]) -> dict[str, GalaxySurvey]:
    """`surveys`, refused unless each `grouped_by` names a redshift survey among them."""
    choices = [name for name, survey in surveys.items() if survey.indicator == "none"]
    for name, survey in surveys.items():
        if survey.grouped_by not in (None, *choices):
            raise ValueError(
                f"{name}.grouped_by must name a redshift survey ({', '.join(choices) or 'none'}), "
                f"not {survey.grouped_by!r}"
            )
    return surveys


PRESETS = {
    "galaxy-2mrs": GalaxySurvey(),
    "galaxy-2mpp": GalaxySurvey(mag_limit=12.5, shallow_limit=11.5),
    "galaxy-tf": GalaxySurvey(
        indicator="tully-fisher",
        share=0.5,
        cluster_exponent=-1,
        cz_max=16_000,
        scatter=0.38,
        dwarf_scatter=0.07,
        grouped_by="galaxy-2mrs",
    ),
    "galaxy-fp": GalaxySurvey(
        indicator="plane", share=0.6, cz_max=16_000, scatter=0.52, grouped_by="galaxy-2mrs"
    ),
    "galaxy-sn": GalaxySurvey(indicator="supernova", mag_limit=12.5, share=0.005, scatter=0.13),
}


class SkySettings(Model):
    """The galaxies of a box, and the surveys that each observer makes of them."""

    galaxies: GalaxySettings = GalaxySettings()
    surveys: dict[str, GalaxySurvey] = Field(default=PRESETS, min_length=1)

    @model_validator(mode="after")
    def _grouped(self) -> Self:
        check_groupings(self.surveys)
        return self

    def only(self, name: str) -> Self:
        """The same with only the surveys that the one called `name` takes."""
        needed = (name, self.surveys[name].grouped_by)
        return self.model_copy(update={"surveys": {n: self.surveys[n] for n in needed if n}})


class Boxes(Model):
    """The ensemble of galaxy surveys; see docs/mocks.md."""

    calibration: tuple[Seed, ...] = (1, 2, 3, 4)
    """Seeds of the boxes on which a method may be tuned."""
    judging: tuple[Seed, ...] = Field(default=(5, 6, 7, 8), min_length=1)
    """Seeds of the boxes that are kept back to judge it, and that the scoreboard takes."""
    observers: int = Field(default=8, ge=1, le=64)
    """Observers in each box."""
    particles: MeshSize = 384
    """Particles a side."""
    box: float = Field(default=400.0, ge=100)
    """Side of a box [Mpc/h]."""
    steps: int = Field(default=20, ge=1, le=10_000)
    """Time steps of each simulation."""
    mesh_factor: int = Field(default=2, ge=1, le=4)
    """Its force-mesh cells per particle, along an axis."""

    @model_validator(mode="after")
    def _apart(self) -> Self:
        seeds = self.calibration + self.judging
        if twice := [seed for seed in seeds if seeds.count(seed) > 1]:
            raise ValueError(f"seed {twice[0]} is listed twice; a box either calibrates or judges")
        return self
