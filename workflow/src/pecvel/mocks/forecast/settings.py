"""The settings of a forecast."""

from typing import Annotated

from pydantic import Field, field_validator

from pecvel.core.settings import Model


class FlowSpheres(Model):
    """The bulk flows of a forecast."""

    radii: list[Annotated[int, Field(ge=10, le=150, multiple_of=5)]] = Field(
        default=[50, 100], min_length=1
    )
    """Radii of the spheres whose bulk flow is forecast [Mpc/h], in multiples of 5."""


class Forecast(FlowSpheres):
    """The target `forecast`; see docs/forecasts.md."""

    surveys: list[str] = Field(default=["galaxy-tf"], min_length=1)
    """Surveys of distances, by their names under galaxy_surveys or surveys."""
    redshift_survey: str | None = "galaxy-2mrs"
    """The one of galaxy_surveys whose gravity they are compared with; null leaves that out."""
    observers: int = Field(default=8, ge=2, le=1000)
    """Mock observers of each survey."""

    @field_validator("surveys")
    @classmethod
    def _once(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(names))
