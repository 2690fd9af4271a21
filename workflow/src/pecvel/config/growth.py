"""The settings of calibration and the growth rate."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.core.settings import Model, plain_names
from pecvel.fields.gravity.settings import SURVEY_MAPS, GravitySettings, GridSettings
from pecvel.growth.alone.settings import AloneSettings
from pecvel.growth.calibration.settings import CalibrationSettings, PlaneSettings
from pecvel.growth.settings import GrowthSettings
from pecvel.mocks.forecast.settings import Forecast
from pecvel.mocks.settings import SurveyPairSettings


class NamedTable(ReadSettings):
    """A table that must be named."""

    path: str
    """The table."""


class CalibrationJob(CalibrationSettings):
    """A table of raw observables, and how to calibrate it."""

    table: NamedTable
    """Its path, and any preset and columns."""


class SurveyFiles(Model):
    """A redshift survey, with any maps of its sky."""

    redshift_survey: NamedTable | None = None
    """A flux-limited table: its path, and any preset and columns."""
    survey_mask: str | None = None
    """A HEALPix map of that survey's completeness; see docs/gravity.md."""
    survey_depth: str | None = None
    """A HEALPix map of its magnitude limit."""

    def maps(self) -> dict[str, str]:
        """The paths of the HEALPix maps that are given, by name."""
        return self.model_dump(include=set(SURVEY_MAPS), exclude_none=True)

    @model_validator(mode="after")
    def _has_its_survey(self) -> Self:
        if self.maps() and not self.redshift_survey:
            raise ValueError("survey_mask and survey_depth describe a redshift_survey")
        return self


class ComparisonJob(SurveyFiles):
    """Distances, and any redshift survey or density grid to compare them with."""

    distances: NamedTable
    """The distance catalogue: its path, and any preset and columns."""
    density_grid: GridSettings | None = None
    """Your own grid, in place of a redshift survey."""

    @model_validator(mode="after")
    def _has_one_gravity(self) -> Self:
        if self.redshift_survey and self.density_grid:
            raise ValueError("give either redshift_survey or density_grid, not both")
        grid = self.density_grid
        if grid and grid.path.lower().endswith(".npy") and grid.galaxy_sigma8 is None:
            raise ValueError("a .npy density_grid needs galaxy_sigma8 to give a growth rate")
        return self


class GrowthConfig(Model):
    """Calibration and the growth rate."""

    calibrations: dict[str, CalibrationJob] = {}  # noqa: RUF012
    """Tables of raw observables by name, for the target `calibrations`; see docs/calibration.md."""
    planes: dict[str, PlaneSettings] = {}  # noqa: RUF012
    """Fundamental Plane tables without positions by name, for the same target."""
    comparisons: dict[str, ComparisonJob] = {}  # noqa: RUF012
    """Fits of the growth rate by name, for the target `growth`; see docs/growth.md."""
    growth_boxes: int = Field(default=13, ge=2, le=1000)
    """Simulations, of successive seeds, in the target `growth_ensemble`."""
    gravity: GravitySettings = GravitySettings()
    growth: GrowthSettings = GrowthSettings()
    growth_alone: AloneSettings = AloneSettings()
    forecast: Forecast = Forecast()
    growth_mocks: SurveyPairSettings = SurveyPairSettings()

    _entry_names = field_validator("calibrations", "planes", "comparisons")(plain_names)
