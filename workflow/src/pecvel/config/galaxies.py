"""The settings of the galaxies in halos."""

from pydantic import Field

from pecvel.config.growth import NamedTable
from pecvel.core.settings import Model
from pecvel.mocks.galaxies.settings import CheckSettings, GalaxySettings


class GalaxyCheck(CheckSettings):
    """A real redshift survey, for the targets `galaxy_check` and `galaxy_fit`."""

    survey: NamedTable | None = None
    """Its path, and any preset and columns. It must be of the whole sky, in the K band."""

    def cuts(self) -> CheckSettings:
        """The settings of the stages that measure it."""
        return CheckSettings.parse(self.model_dump(exclude={"survey"}))


class GalaxiesConfig(Model):
    """Galaxies in halos."""

    galaxy_limit: float = Field(default=-21.0, ge=-26, le=-14)
    """M − 5 log h of the faintest galaxy in galaxies.nc. Surveys go as faint as they can see."""
    galaxies: GalaxySettings = GalaxySettings()
    galaxy_check: GalaxyCheck = GalaxyCheck()
