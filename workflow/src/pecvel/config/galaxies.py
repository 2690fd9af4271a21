"""The settings of the galaxies in halos."""

from pecvel.core.settings import Model
from pecvel.mocks.galaxies.settings import GalaxySettings


class GalaxiesConfig(Model):
    """Galaxies in halos."""

    galaxies: GalaxySettings = GalaxySettings()
