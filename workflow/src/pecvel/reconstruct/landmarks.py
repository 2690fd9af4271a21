"""The clusters by which a map of the nearby universe is recognised."""

import numpy as np
import xarray as xr
from scipy.ndimage import maximum_filter

from pecvel.core.checks import Array
from pecvel.cosmology.frames import from_supergalactic, supergalactic_rotation, unit_vectors
from pecvel.mesh.dataset import AXES

Places = dict[str, tuple[float, float, float]]

#: Galactic longitude and latitude [degrees], and a rough distance [Mpc/h]: labels, not data.
CLUSTERS: Places = {
    "Virgo": (283.8, 74.5, 12),
    "Centaurus": (302.4, 21.6, 33),
    "Hydra": (269.6, 26.5, 41),
    "Norma": (325.3, -7.3, 49),
    "Perseus": (150.6, -13.3, 52),
    "Coma": (58.1, 88.0, 71),
    "Hercules": (31.6, 44.5, 110),
    "Shapley": (312.0, 30.7, 144),
}


def supergalactic_positions(clusters: Places = CLUSTERS) -> dict[str, Array]:
    """SGX, SGY and SGZ [Mpc/h] of each cluster."""
    return {
        name: supergalactic_rotation() @ unit_vectors(lon, lat) * distance
        for name, (lon, lat, distance) in clusters.items()
    }


def peaks(data: xr.Dataset) -> dict[str, Array]:
    """The same of a map's highest maxima, which stand in for clusters if it has no landmarks."""
    density = data["density"].transpose(*AXES).values
    nodes = np.argwhere(density == maximum_filter(density, 5))
    highest = nodes[np.argsort(-density[tuple(nodes.T)])[: len(CLUSTERS)]]
    places = data["x"].values[highest] @ from_supergalactic(data.attrs["axes"])
    return {f"peak {number}": place for number, place in enumerate(places, 1)}
