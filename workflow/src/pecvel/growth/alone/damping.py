"""How much of the flow's power is lost by reading it at the redshifts of clustered objects.

Random motions spill objects out of dense places, against the infall, and close pairs are more often
falling together than any two points are. Both grow with the objects' clustering.
"""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.catalogs.schema import column, directions, surveys_of
from pecvel.core.checks import Array
from pecvel.core.streams import stream
from pecvel.cosmology.frames import even_directions

_UNCLUSTERED, _SLOPE = 4.2, 8.8
"""[Mpc/h]. They leave no bias in five kinds of survey of the calibration boxes."""
DAMPING_DOUBT = 0.2
"""The error of the damping's logarithm: twice its scatter between those kinds."""
_MOST = 1.5
"""No mock is more clustered. A catalogue that seems so more likely has a patchy selection."""
_USUAL, _PRIOR_PAIRS = 1.0, 15.0
"""A prior on the clustering, with the weight of so many pairs, for the sparsest catalogues."""
_RADIUS = 8.0
"""[Mpc/h] within which pairs are counted."""
_TELLING = 80.0
"""[Mpc/h]. Pairs count most there: nearer ones show one cluster, and farther ones little flow."""
_PATCHES, _SHUFFLES = 12, 3


def _pairs(s: Array, direction: Array) -> float:
    tree, weight = KDTree(s[:, None] * direction), 2 * s * _TELLING / (s**2 + _TELLING**2)
    return float(tree.count_neighbors(tree, _RADIUS, weights=weight) - weight @ weight) / 2


def clustering_of(catalog: xr.Dataset) -> float:
    """The excess of close pairs in a prepared catalogue, over those with shuffled redshifts.

    They are shuffled within each survey and part of the sky, which keeps the selection there.
    """
    s, direction = np.maximum(column(catalog, "redshift_distance"), 0), directions(catalog)
    part = surveys_of(catalog)[1] * _PATCHES + KDTree(even_directions(_PATCHES)).query(direction)[1]
    order, rng = np.lexsort([direction[:, 0], s, part]), stream(0, "shuffle")
    s, direction, part = s[order], direction[order], part[order]
    shuffles = (np.lexsort([rng.random(len(s)), part]) for _ in range(_SHUFFLES))
    expected = np.mean([_pairs(s[each], direction) for each in shuffles])
    ratio = (_pairs(s, direction) + _PRIOR_PAIRS * (1 + _USUAL)) / (expected + _PRIOR_PAIRS)
    return float(ratio - 1)


def damping_for(clustering: float) -> float:
    """The standard deviation [Mpc/h] of the Gaussian that stands for these losses."""
    return float(_UNCLUSTERED + _SLOPE * np.clip(clustering, 0, _MOST))
