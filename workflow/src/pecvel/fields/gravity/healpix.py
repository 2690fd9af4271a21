"""The sky in HEALPix pixels, and a user's maps of completeness and depth as FITS tables.

Our own pixels are numbered in the NESTED scheme on Galactic axes.
"""

import os
from dataclasses import dataclass
from functools import cache

import numpy as np
from astropy.io import fits
from ducc0.healpix import Healpix_Base

from pecvel.core.checks import Array, Index
from pecvel.cosmology.frames import galactic_from_equatorial, unit_vectors
from pecvel.errors import InputError
from pecvel.mesh.grid import Real

NSIDE = 64
"""Pixels of 0.9°, each with about one galaxy of 2MRS."""
PIXELS = 12 * NSIDE**2
FINEST = 2048
"""The largest NSIDE. Its map takes 200 MB."""
_UNSEEN = -1e30
"""HEALPix marks a pixel without data by −1.6375e30."""
_GALACTIC, _EQUATORIAL = ("G", "GALACTIC"), ("C", "Q", "CELESTIAL", "EQUATORIAL", "ICRS")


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


@dataclass(frozen=True)
class SkyMap:
    """The `values` of `pixels`, NaN where unseen. `axes` turns Galactic vectors to the map's."""

    values: Real
    pixels: Healpix_Base
    axes: Array

    def __call__(self, direction: Array) -> Array:
        """The value toward each Galactic unit vector, of shape (n, 3)."""
        return self.values[self.pixels.vec2pix(direction @ self.axes)].astype(float)


def read_mask(path: str | os.PathLike[str]) -> SkyMap:
    """A map of completeness, from 0 to 1."""
    found = _read(path)
    low, high = np.nanmin(found.values), np.nanmax(found.values)
    if low < 0 or not 0 < high <= 1 + 1e-6:
        raise InputError(
            f"{path}: a survey mask holds the completeness, from 0 to 1 and not all 0, but this "
            f"runs from {low:g} to {high:g}"
        )
    return found


def read_depth(path: str | os.PathLike[str]) -> SkyMap:
    """A map of the magnitude limit. Like an unseen pixel, 0 or less means not observed."""
    found = _read(path)
    if np.nanmax(found.values) <= 1:
        raise InputError(f"{path}: its values are no magnitude limits; a mask is --survey-mask")
    found.values[found.values <= 0] = np.nan
    return found


def _read(path: str | os.PathLike[str]) -> SkyMap:
    try:
        with fits.open(path) as parts:
            table = next((part for part in parts if isinstance(part, fits.BinTableHDU)), None)
            if table is None:
                raise InputError("it has no binary table, so it is no HEALPix map")
            # Some programs put the keywords in the primary header.
            keys = {
                k: str(v).strip().upper() for p in (parts[0], table) for k, v in p.header.items()
            }
            ordering, axes = keys.get("ORDERING"), _axes(keys.get("COORDSYS"))
            if ordering not in ("RING", "NESTED", "NEST"):
                raise InputError(f"its ORDERING must be RING or NESTED, not {ordering or 'absent'}")
            values = _values(table, keys)
            return SkyMap(values, Healpix_Base(round(np.sqrt(len(values) / 12)), ordering), axes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, ValueError, TypeError, IndexError, RuntimeError, EOFError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"cannot read {path} as a HEALPix map in FITS: {reason}") from None


def _axes(system: str | None) -> Array:
    if system in _GALACTIC:
        return np.eye(3)
    if system in _EQUATORIAL:
        return unit_vectors(*galactic_from_equatorial([0, 90, 0], [0, 0, 90])).T
    raise InputError(
        f"its COORDSYS must be G (Galactic) or C (equatorial), not {system or 'absent'}; "
        "healpy's write_map sets it with coord="
    )


def _values(table: fits.BinTableHDU, keys: dict[str, str]) -> Real:
    """The first map of the table, for the whole sky."""
    listed = keys.get("INDXSCHM") == "EXPLICIT" or keys.get("OBJECT") == "PARTIAL"
    if "NSIDE" not in keys:
        raise InputError("its header has no NSIDE")
    if not 1 <= (nside := int(keys["NSIDE"])) <= FINEST:
        raise InputError(f"its NSIDE is {nside}, and must be from 1 to {FINEST}; use ud_grade")
    given = np.array(table.data.field(int(listed)), np.float32).ravel()
    given[~np.isfinite(given) | (given < _UNSEEN)] = np.nan
    if np.isnan(given).all():
        raise InputError("all of its pixels are unseen")
    if not listed:
        if len(given) != 12 * nside**2:
            raise InputError(f"it has {len(given)} pixels, but NSIDE {nside} has {12 * nside**2}")
        return given
    values, pixel = np.full(12 * nside**2, np.nan, np.float32), table.data.field(0).ravel()
    if not 0 <= pixel.min() <= pixel.max() < len(values):
        raise InputError(f"it lists pixels that NSIDE {nside} does not have")
    values[pixel] = given
    return values
