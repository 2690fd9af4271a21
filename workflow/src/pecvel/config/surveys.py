"""The settings of mock surveys and the scoreboard."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from pecvel.config.galaxies import GalaxiesConfig
from pecvel.config.halos import HalosConfig
from pecvel.core.settings import plain_names
from pecvel.errors import InputError
from pecvel.mocks.scoring.settings import Scoreboard, ScoreSettings
from pecvel.mocks.settings import ParticleSurvey
from pecvel.mocks.skies.settings import PRESETS, Boxes, GalaxySurvey, SkySettings, check_groupings
from pecvel.stages.truth import Settings as TruthSettings

_REFERENCE = {
    "scatter": 0.391,
    "selection_scale": 45,
    "depth": 250,
    "cz_max": None,
    "latitude_min": 0,
}
_DEEP = {"depth": 320, "cz_max": 30_000}
_PRESETS: dict[str, dict[str, Any]] = {
    "2mtf": {
        "galaxies": 2000,
        "indicator": "forward",
        "scatter": 0.48,
        "mag_limit": 11.25,
        "depth": 125,
        "cz_max": 10_000,
    },
    "cf4-tf": {},
    "cf4": {
        "galaxies": 50_000,
        "indicator": "plane",
        "scatter": 0.52,
        "mag_limit": 12.5,
        "bias_exponent": 0.4,
    }
    | _DEEP,
    "future": {"galaxies": 200_000, "scatter": 0.4, "mag_limit": 13.5, "declination_max": 30}
    | _DEEP,
    "patchy": {"shallower_half": 0.75},
    "reference": _REFERENCE,
    "reference-dense": _REFERENCE | {"galaxies": 50_000},
}


class SurveysConfig(GalaxiesConfig, HalosConfig):
    """Mock surveys and the scoreboard."""

    truth: TruthSettings = TruthSettings()
    surveys: dict[str, ParticleSurvey] = Field(
        default={name: ParticleSurvey.parse(values) for name, values in _PRESETS.items()}
    )
    """Mock surveys by name. Add your own; docs/mocks.md lists the keys and their defaults."""
    galaxy_surveys: dict[str, GalaxySurvey] = Field(default=PRESETS, min_length=1)
    """Surveys of the galaxies in halos, by name; docs/mocks.md lists their keys too."""
    boxes: Boxes = Boxes()
    scores: ScoreSettings = ScoreSettings()
    scoreboard: Scoreboard = Scoreboard()

    _survey_names = field_validator("surveys", "galaxy_surveys")(plain_names)
    _groupings = field_validator("galaxy_surveys")(check_groupings)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for name in self.surveys.keys() & self.galaxy_surveys.keys():
            raise ValueError(f"{name} is in both surveys and galaxy_surveys; rename one")
        return self

    @property
    def sky(self) -> SkySettings:
        """The galaxies and their surveys."""
        return SkySettings(galaxies=self.galaxies, surveys=self.galaxy_surveys)

    def survey(self, name: str) -> ParticleSurvey:
        """One survey's settings, refused unless the simulation can hold it."""
        if name not in self.surveys:
            raise InputError(f"no survey is called {name!r}; there are {', '.join(self.surveys)}")
        box, particles, _ = self.mock_box
        if self.surveys[name].depth > box / 2:
            raise InputError(
                f"surveys.{name}.depth = {self.surveys[name].depth:g} Mpc/h is more than half the "
                f"box of {box:g}; lower it and cz_max, or enlarge the box"
            )
        if particles and (cell := box / self.truth.mesh(particles, box)) > min(
            self.scores.smoothings
        ):
            raise InputError(
                f"the true fields have cells of {cell:.3g} Mpc/h; leave smaller values out of "
                "scores.smoothings, or use more particles"
            )
        return self.surveys[name]
