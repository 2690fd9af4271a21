"""The settings of the scoreboard."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from pecvel.core.settings import Model
from pecvel.core.units import USUAL_SIGMA_V


class ScoreSettings(Model):
    """How mock surveys are filtered and scored."""

    radius: int = Field(default=150, ge=80, le=300, multiple_of=10)
    """Scores are kept out to here [Mpc/h]."""
    cell: float = Field(default=4.0, ge=2, le=10)
    """Cell of the filter's finest mesh [Mpc/h]."""
    sigma_v: float = Field(default=USUAL_SIGMA_V, gt=0)
    """Random motion that the filters assume [km/s]."""
    smoothings: tuple[PositiveFloat, ...] = (5.0, 8.0, 12.0, 20.0)
    """Gaussian smoothings at which fields are compared [Mpc/h]."""
    headline: float = 8.0
    """The one of them that the table and the maps use."""

    @model_validator(mode="after")
    def _has_headline(self) -> Self:
        if self.headline not in self.smoothings or len(set(self.smoothings)) < len(self.smoothings):
            raise ValueError("smoothings must differ from each other, and headline be one of them")
        return self


class Scoreboard(Model):
    """Which mocks are scored. Only the named target `scoreboard` scores more than one."""

    observers: int = Field(default=8, ge=2, le=1000)
    """Observers of each survey."""
    surveys: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The surveys to score; null takes all."""
    example: str = "cf4-tf"
    """The survey whose maps the default target draws."""
    detailed: str = "reference"
    """The survey that also gets coverage, wrong assumptions and the figure of profiles."""
    realizations: int = Field(default=6, ge=0, le=1000)
    """Constrained realisations behind each coverage."""
