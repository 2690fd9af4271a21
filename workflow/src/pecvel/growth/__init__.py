"""The growth rate fσ8, and the calibration of distances from raw observables."""

from typing import TYPE_CHECKING

from pecvel.core.sources import lazily

if TYPE_CHECKING:
    from pecvel.catalogs.reading.catalog import read
    from pecvel.growth.calls import calibrate, fit_plane, grid_gravity, growth, survey_gravity

__all__ = ["calibrate", "fit_plane", "grid_gravity", "growth", "read", "survey_gravity"]
__getattr__ = lazily(__name__)
