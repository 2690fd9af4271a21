"""Rest frames of redshifts, and axes on the sky."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pecvel.core.units import LIGHT
from pecvel.errors import InputError

Array = NDArray[np.float64]

#: The Sun's speed [km/s] in each frame, and the Galactic longitude and latitude of its apex:
#: Planck Collaboration (2020) for the CMB, Karachentsev & Makarov (1996) for the Local Group.
SOLAR_MOTION = {
    "helio": (0.0, 0.0, 0.0),
    "cmb": (369.82, 264.021, 48.253),
    "lg": (316.0, 93.0, -4.0),
}


def unit_vectors(longitude: ArrayLike, latitude: ArrayLike) -> Array:
    """Cartesian unit vectors, of shape (..., 3), for angles in degrees."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def sky_angles(vectors: ArrayLike) -> tuple[Array, Array]:
    """The longitude, from 0 to 360, and latitude [degrees] of vectors of shape (..., 3)."""
    x, y, z = np.moveaxis(np.asarray(vectors, dtype=np.float64), -1, 0)
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))


def even_directions(count: int) -> Array:
    """`count` unit vectors spread evenly over the sky, on a spiral from north to south."""
    index = np.arange(count)
    latitude = np.degrees(np.arcsin(1 - (2 * index + 1) / count))
    return unit_vectors(180 * (3 - np.sqrt(5)) * index, latitude)


@cache
def _rotation(source: str, target: str) -> Array:
    # Imported here because it takes half a second, and most callers turn no axes.
    from astropy import units
    from astropy.coordinates import SkyCoord

    axes = SkyCoord([0, 90, 0] * units.deg, [0, 0, 90] * units.deg, frame=source)
    matrix = axes.transform_to(target).cartesian.xyz.value
    matrix.flags.writeable = False
    return matrix


def supergalactic_rotation() -> Array:
    """The 3 × 3 matrix R for which R @ v is a Galactic Cartesian v on supergalactic axes."""
    return _rotation("galactic", "supergalactic")


def axes_rotation(axes: str) -> Array:
    """The matrix that puts a Galactic vector on "galactic" or "supergalactic" `axes`."""
    if axes not in ("galactic", "supergalactic"):
        raise InputError(f"axes must be galactic or supergalactic, not {axes!r}")
    return np.eye(3) if axes == "galactic" else supergalactic_rotation()


def from_supergalactic(axes: str) -> Array:
    """The matrix that puts a supergalactic vector on "galactic" or "supergalactic" `axes`."""
    return axes_rotation(axes) @ supergalactic_rotation().T


def galactic_from_equatorial(ra: ArrayLike, dec: ArrayLike) -> tuple[Array, Array]:
    """Galactic longitude and latitude [degrees] of ICRS (J2000) positions [degrees]."""
    return sky_angles(unit_vectors(ra, dec) @ _rotation("icrs", "galactic").T)


def _solar_shift(frame: str, direction: Array) -> Array:
    """The 1 + z that the Sun's motion through `frame` adds: below 1 toward the apex."""
    if frame not in SOLAR_MOTION:
        raise InputError(f"unknown redshift frame {frame!r}; use {', '.join(SOLAR_MOTION)}")
    speed, *apex = SOLAR_MOTION[frame]
    return 1 - direction @ unit_vectors(*apex) * speed / LIGHT


def solar_stretch(cz_cmb: ArrayLike, direction: Array) -> Array:
    """1 + z_helio, for CMB-frame redshifts [km/s] along Galactic unit vectors.

    Fluxes and angles are measured from the moving Sun. A galaxy at the comoving distance r that
    recedes at v has the luminosity distance r (1 + v/c)(1 + z_helio), and an angular-diameter
    distance that is (1 + z_helio)² shorter.
    """
    return (1 + np.divide(cz_cmb, LIGHT)) * _solar_shift("cmb", direction)


def change_frame(
    cz: ArrayLike, glon: ArrayLike, glat: ArrayLike, source: str, target: str = "cmb"
) -> Array:
    """The redshift cz [km/s] in the frame `target`, given that in `source`.

    Redshifts compose by multiplication: 1 + z_helio = (1 + z_frame)(1 − v_sun·n/c).
    """
    direction = unit_vectors(glon, glat)
    ratio = _solar_shift(source, direction) / _solar_shift(target, direction)
    return np.multiply(cz, ratio) + LIGHT * (ratio - 1)
