"""Which of a map's objects may hold a target's own distance."""

import numpy as np
import xarray as xr

from pecvel.catalogs.places import Places, Reach, galaxies_worth
from pecvel.catalogs.schema import directions
from pecvel.core.checks import Array, Index

SAME_GALAXY = Reach(0.04, 200.0)
"""Holds a supernova and its host's centre, and two measurements of one redshift."""
_SAME_GROUP = Reach(2.0, 150.0)
"""Holds a member that has been given its group's redshift, and that group in another catalogue."""
_SAME_PLACE = Reach(0.06, 4000.0)
"""Holds a galaxy, and the same galaxy with the redshift of its cluster."""
_SAME_REDSHIFT = Reach(_SAME_GROUP.across, 1.0)
"""Holds the members of a group that have all been given its redshift."""


def share_a_redshift(direction: Array, cz: Array) -> np.ndarray:
    """Whether another galaxy nearby has each one's very `cz`, which is then their group's."""
    rows = np.flatnonzero(np.isfinite(cz + direction.sum(axis=1)))
    known = Places(direction, cz).only(rows)
    one, other = known.pairs(known, _SAME_REDSHIFT)
    apart = np.linalg.norm(known.direction[one] - known.direction[other], axis=1) * known.lever[one]
    return np.bincount(rows[one[apart > SAME_GALAXY.across]], minlength=len(cz)) > 0


def objects_of(result: xr.Dataset) -> tuple[Places, Array, Array]:
    """A map's objects, the galaxies known to be in each, and how many its precision is worth."""
    if not result.sizes.get("galaxy"):
        return Places(np.empty((0, 3)), np.empty(0)), np.empty(0), np.empty(0)
    places = Places(directions(result), result["cz_cmb"].values)
    return places, result["members"].values.astype(float), galaxies_worth(result["sigma_ln"].values)


def matches(result: xr.Dataset, targets: Places, grouped: np.ndarray, slack: float = 1.0) -> Index:
    """Of shape (2, pair): each object of a map that may hold a target's distance, and that target.

    Some targets' redshifts are `grouped`. Redshifts may differ by `slack` times the usual.
    """
    objects, members, worth = objects_of(result)
    member = objects.members(targets, np.maximum(members, worth), slack)
    declared = np.flatnonzero(grouped)
    alike = objects.pairs(targets.only(declared), _SAME_GROUP)
    return np.hstack([objects.pairs(targets, _SAME_PLACE), member, [alike[0], declared[alike[1]]]])
