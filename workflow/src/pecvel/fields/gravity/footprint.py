"""A redshift survey's completeness and magnitude limit across the sky."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.checks import Array
from pecvel.core.storage import described
from pecvel.cosmology.frames import sky_angles
from pecvel.errors import InputError
from pecvel.fields.gravity.depths import hidden_latitude, infer_limits
from pecvel.fields.gravity.healpix import NSIDE, PIXELS, SkyMap, centres, pixel_of

FEWEST_GALAXIES = 2000
_SAMPLES = 4
"""Points along a pixel's side, at which a finer map or the edge of the plane is read."""
_COUNT_SLOPE = 0.55
"""d log10 N/dm, roughly. It only says how many galaxies a hole in a given depth map would lack."""
_BULGE, _FEWEST_BEHIND_BULGE = 30.0, 25
"""Within this longitude [degrees] of the Galactic centre, the hidden band may be wider."""
_TAIL = 0.15
"""Counts end abruptly if the quarter magnitude past the limit has under this share of the last."""


@dataclass(frozen=True)
class SkyFootprint:
    """Each pixel's `completeness` and magnitude `limit`, which are 0 and NaN if it is unobserved.

    Nothing is observed at |b| below `latitude` [degrees].
    """

    completeness: Array
    limit: Array
    latitude: float

    @property
    def deepest(self) -> float:
        """The faintest limit."""
        return float(np.nanmax(self.limit))

    @cached_property
    def coverage(self) -> Array:
        """Each pixel's completeness, times its share outside the hidden plane."""
        return self.completeness * _outside_plane(self.latitude)

    def covers(self, direction: Array) -> NDArray[np.bool_]:
        """Which unit vectors, of shape (n, 3), point at observed sky."""
        # The margin keeps the galaxy that sets the latitude.
        high = abs(direction[:, 2]) >= np.sin(np.radians(self.latitude)) - 1e-12
        return high & (self.completeness[pixel_of(direction)] > 0)


def _outside_plane(latitude: float) -> Array:
    height = abs(centres(_SAMPLES * NSIDE)[:, 2]).reshape(PIXELS, -1)
    return np.mean(height >= np.sin(np.radians(latitude)), axis=1)


def _given(mask: SkyMap | None, depth: SkyMap | None) -> tuple[Array, Array]:
    """Each pixel's mean completeness and brightest limit (∞ if none) by the user's maps."""
    if not (mask or depth):
        return np.ones(PIXELS), np.full(PIXELS, np.inf)
    points = centres(_SAMPLES * NSIDE)
    completeness = _completeness(points, mask, depth).reshape(PIXELS, -1)
    limit = depth(points).reshape(PIXELS, -1) if depth else np.inf
    # A limit that was stored as a 32-bit number must not cut the galaxies that lie on it.
    limit = np.where(completeness > 0, limit, np.inf).min(axis=1) + 1e-5
    return completeness.mean(axis=1), limit


def _completeness(direction: Array, mask: SkyMap | None, depth: SkyMap | None) -> Array:
    share = np.nan_to_num(mask(direction)) if mask else np.ones(len(direction))
    return share * np.isfinite(depth(direction)) if depth else share


def _milky_way(direction: Array, mag: Array) -> tuple[float, NDArray[np.bool_]]:
    """The hidden band's half-width [degrees], and the pixels of a wider one toward the bulge.

    Since their place is known, they can be found even if they lack too few galaxies to be holes.
    """
    glon, glat = sky_angles(direction)
    latitude, central = hidden_latitude(glat, mag), abs(glon - 180) > 180 - _BULGE
    wider = hidden_latitude(glat[central], mag[central]) if central.any() else latitude
    # By chance alone, a few galaxies' worth of latitude is empty.
    if central.sum() * np.diff(np.sin(np.radians([latitude, wider]))) < _FEWEST_BEHIND_BULGE:
        return latitude, np.zeros(PIXELS, bool)
    glon, glat = sky_angles(centres())
    return latitude, (abs(glon - 180) > 180 - _BULGE) & (abs(glat) < wider)


def find_footprint(
    direction: Array,
    mag: Array,
    mag_limit: float | None = None,
    mask: SkyMap | None = None,
    depth: SkyMap | None = None,
) -> tuple[SkyFootprint, NDArray[np.bool_]]:
    """The footprint of galaxies with these unit vectors and magnitudes, and which lie in it.

    It is nowhere fainter than `mag_limit` or the map `depth`, nor more complete than `mask`.
    Holes and brighter limits that the maps do not show are still found.
    """
    completeness, ceiling = _given(mask, depth)
    ceiling = np.minimum(ceiling, np.inf if mag_limit is None else mag_limit)
    pixel = pixel_of(direction)
    allowed = (_completeness(direction, mask, depth) > 0) & (completeness[pixel] > 0)
    usable = allowed & (mag <= ceiling[pixel])
    if usable.sum() < FEWEST_GALAXIES:
        within = "" if usable.all() else " within its magnitude limit and maps"
        raise InputError(
            f"the redshift survey has {usable.sum()} galaxies{within}, too few to map gravity "
            f"(it takes {FEWEST_GALAXIES})"
        )
    latitude, bulge = _milky_way(direction[usable], mag[usable])
    completeness = completeness * ~bulge
    usable &= SkyFootprint(completeness, ceiling, latitude).covers(direction)
    # Measured from a depth map, the magnitudes should end at one value everywhere.
    offset = np.zeros(PIXELS)
    if depth:
        offset = np.where(completeness > 0, ceiling - np.median(ceiling[pixel[usable]]), 0)
    exposure = completeness * _outside_plane(latitude) * 10 ** (_COUNT_SLOPE * offset.clip(-5, 2))
    usable &= exposure[pixel] > 0
    levelled = (mag - offset[pixel])[usable]
    limit = infer_limits(direction[usable], levelled, exposure)
    seen = np.isfinite(limit) & (exposure > 0)
    _check_end(levelled[seen[pixel[usable]]], limit.max())
    found = SkyFootprint(
        completeness * seen, np.where(seen, limit + offset + 1e-9, np.nan), latitude
    )
    return found, allowed & found.covers(direction)


def _check_end(mag: Array, limit: float) -> None:
    """Counts that fade away are incomplete well before they end."""
    last, beyond = np.diff([np.sum(mag <= limit + step) for step in (-0.25, 0, 0.25)])
    if beyond >= _TAIL * last or last == len(mag):
        raise InputError(
            "the redshift survey is not complete to any faintest magnitude, since its counts do "
            "not end abruptly; give --mag-limit, to which it is complete"
        )


def coverage_variables(footprint: SkyFootprint) -> xr.Dataset:
    """`coverage(pixel)`, `magnitude_limit(pixel)` and `sky_fraction`, with the pixels' centres."""
    glon, glat = sky_angles(centres())
    maps = {
        "coverage": (
            footprint.coverage,
            "1",
            "share of the galaxies within the limit that is seen",
        ),
        "magnitude_limit": (footprint.limit, "mag", "magnitude limit; NaN where not observed"),
        "pixel_glon": (glon, "degree", "Galactic longitude of the pixel's centre"),
        "pixel_glat": (glat, "degree", "Galactic latitude of the pixel's centre"),
    }
    found = xr.Dataset(
        {n: described("pixel", v.astype("f4"), *rest) for n, (v, *rest) in maps.items()}
    )
    meaning = f"Galactic HEALPix pixel, NESTED with NSIDE {NSIDE}"
    found["sky_fraction"] = described(
        (), footprint.coverage.mean(), "1", "mean coverage of the sky"
    )
    return found.assign_coords(
        pixel=described("pixel", np.arange(len(glon), dtype="i4"), "1", meaning)
    )
