"""The settings of calibration and the growth rate."""

from pecvel.settings import Model


class GrowthConfig(Model):
    """Calibration and the growth rate."""
