"""The settings of mock surveys and the scoreboard."""

from pecvel.settings import Model


class SurveysConfig(Model):
    """Mock surveys and the scoreboard."""
