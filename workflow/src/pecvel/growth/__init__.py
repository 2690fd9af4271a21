"""The growth rate fσ8, and the calibration of distances from raw observables."""

from typing import TYPE_CHECKING

from pecvel.core.sources import lazily

if TYPE_CHECKING:
    from pecvel.fields.gravity.calls import survey_gravity
    from pecvel.growth.calls import calibrate, fit_plane, grid_gravity, growth, read

__all__ = ["calibrate", "fit_plane", "grid_gravity", "growth", "read", "survey_gravity"]
__getattr__, __dir__ = lazily(__name__), __all__.copy
