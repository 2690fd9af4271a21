"""Whether a catalogue's distances can measure H0."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pecvel.core.units import HUBBLE


def hubble_scale(attrs: Mapping[Hashable, Any]) -> float:
    """The H0 [km/s/Mpc] of a catalogue's distances; NaN if their scale is only assumed."""
    return np.nan if "nominal_h" in attrs else HUBBLE * attrs["h"]
