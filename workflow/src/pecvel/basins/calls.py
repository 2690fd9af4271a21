"""`pecvel basins` as Python calls."""

import os
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.basins.finder import make_basins
from pecvel.basins.membership import probabilities
from pecvel.basins.settings import KINDS, BasinSettings
from pecvel.core.checks import finite, matched, non_negative
from pecvel.core.signatures import takes
from pecvel.core.storage import opened
from pecvel.cosmology.frames import unit_vectors
from pecvel.errors import InputError

Result = xr.Dataset | str | os.PathLike[str]


@takes(BasinSettings)
def find_basins(map: Result, *, seed: int = 1, **options: Any) -> xr.Dataset:
    """Find a map's attractors and repellers, and their basins, in its constrained realisations.

    The Dataset has `attractor_position` [Mpc/h], `attractor_volume` and `attractor_probability`,
    the likeliest `attractor_basin(x, y, z)`, and the same for repellers. docs/basins.md lists the
    rest.

    Parameters
    ----------
    map
        What `reconstruct` returned, or its file.
    seed
        Seed of the realisations.
    """
    settings = BasinSettings.parse(options)
    if seed < 0:
        raise InputError(f"the seed must not be negative, and is {seed}")
    with opened(map, "a map") as stored:
        return make_basins(settings, stored, seed=seed)


def basin_probabilities(
    basins: Result, glon: ArrayLike, glat: ArrayLike, distance: ArrayLike, kind: str = "attractor"
) -> xr.DataArray:
    """The probability that each of some places lies in each basin.

    The array is over `place` and `attractor_fate` or `repeller_fate`, which is the number of the
    basin. It is 0 for a streamline that leaves the data, and −1 for one whose end is too rare to
    be listed.

    Parameters
    ----------
    basins
        What `find_basins` returned, or its file.
    glon, glat
        Galactic longitudes and latitudes [degrees].
    distance
        Comoving distances [Mpc/h].
    kind
        Either "attractor" or "repeller".
    """
    if kind not in KINDS:
        raise InputError(f"kind must be {' or '.join(KINDS)}, not {kind!r}")
    sky = {"glon": finite("glon", glon), "glat": finite("glat", glat)}
    lon, lat, r = (x.ravel() for x in matched(**sky, distance=non_negative("distance", distance)))
    if np.any(np.abs(lat) > 90):
        raise InputError("glat must lie between −90 and 90 degrees")
    with opened(basins, "a result") as stored:
        if f"{kind}_samples" not in stored:
            raise InputError("these are not basins; give the result of `pecvel basins`")
        return probabilities(stored, unit_vectors(lon, lat) * r[:, None], kind)
