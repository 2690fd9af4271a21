"""The graticule of a map of the sky."""

import numpy as np
from matplotlib.axes import Axes


def galactic_grid(sky: Axes) -> None:
    """Label Mollweide axes whose x is minus the longitude, so that it rises to the left."""
    ticks, latitudes = np.arange(-120, 121, 60), np.arange(-60, 61, 30)
    sky.set_xticks(np.radians(ticks), [f"{-tick % 360}°" for tick in ticks])
    sky.set_yticks(np.radians(latitudes), [f"{b}°".replace("-", "−") for b in latitudes])
    sky.minorticks_off()
    sky.grid(linewidth=0.3)
