"""Drawing from a tabulated distribution."""

import numpy as np

from pecvel.core.checks import Array


def look_up(draws: Array, cumulative: Array, values: Array) -> Array:
    """The `values` at which a rising `cumulative` table reaches each of the `draws`."""
    # In order, each draw is found beside the last: several times faster than a search for each.
    order, found = np.argsort(draws), np.empty(len(draws))
    found[order] = np.interp(draws[order], cumulative, values)
    return found
