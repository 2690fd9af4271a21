"""The settings of real catalogues."""

from pecvel.settings import Model


class CatalogsConfig(Model):
    """Real catalogues."""
