"""The clusters by which a map of the nearby universe is recognised."""

import numpy as np
from numpy.typing import NDArray

from pecvel.cosmology.frames import supergalactic_rotation, unit_vectors

#: Galactic longitude and latitude [degrees], and a rough distance [Mpc/h]: labels, not data.
CLUSTERS = {
    "Virgo": (283.8, 74.5, 12),
    "Centaurus": (302.4, 21.6, 33),
    "Hydra": (269.6, 26.5, 41),
    "Norma": (325.3, -7.3, 49),
    "Perseus": (150.6, -13.3, 52),
    "Coma": (58.1, 88.0, 71),
    "Hercules": (31.6, 44.5, 110),
    "Shapley": (312.0, 30.7, 144),
}


def supergalactic_positions() -> dict[str, NDArray[np.float64]]:
    """SGX, SGY and SGZ [Mpc/h] of each cluster."""
    return {
        name: supergalactic_rotation() @ unit_vectors(lon, lat) * distance
        for name, (lon, lat, distance) in CLUSTERS.items()
    }
