"""The sky in HEALPix pixels, numbered in the NESTED scheme on Galactic axes."""

from functools import cache

import numpy as np
from ducc0.healpix import Healpix_Base

from pecvel.core.checks import Array, Index

NSIDE = 64
"""Pixels of 0.9°, each with about one galaxy of 2MRS."""
PIXELS = 12 * NSIDE**2


def pixel_of(direction: Array, nside: int = NSIDE) -> Index:
    """The pixel that holds each vector, of shape (..., 3)."""
    return Healpix_Base(nside, "NEST").vec2pix(direction)


def centres(nside: int = NSIDE) -> Array:
    """Unit vectors toward all pixels, of shape (pixel, 3)."""
    return Healpix_Base(nside, "NEST").pix2vec(np.arange(12 * nside**2))


@cache
def borders(nside: int) -> Index:
    """Each pair of pixels that share a side or a corner, once, in the shape (2, pair)."""
    own = np.arange(12 * nside**2)
    other = Healpix_Base(nside, "NEST").neighbors(own)
    first, side = np.nonzero(other > own[:, None])
    return np.stack([first, other[first, side]])
