"""A density cube in FITS, put on rising x, y and z by its world coordinate system."""

import re
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

from pecvel.core.checks import Array
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import check_frame, check_shape
from pecvel.mesh.grid import Real

_NUMBERS = (1, 2, 3)
_GEOMETRY = re.compile(r"(CRPIX|CRVAL|CDELT|CROTA)[123]|(PC|CD)(0*[123]_?0*[123])")
_AXIS = re.compile(r"(?:G|GAL|GALACTIC)?[-_ ]?([XYZ])")
_ALIGNED = 1e-6
"""Radians by which an axis of the cube may miss a Galactic one."""


def read_fits_grid(file: Path) -> tuple[Real, list[Array] | None]:
    """The density, indexed [x, y, z], and its nodes [Mpc/h] if the header states them."""
    with fits.open(file) as parts:
        cubes = [part for part in parts if part.header.get("NAXIS") == 3]
        if not cubes:
            raise InputError("it has no three-dimensional image")
        image = next((part for part in cubes if part.name == "DENSITY"), cubes[0])
        header = image.header
        check_shape(image.shape)
        # FITS counts its axes from the fastest.
        density = np.array(image.data.T, np.float32)
    order, geometry = _world_order(header), _geometry(header)
    if geometry is None:
        return density.transpose(order), None
    origin, steps = (values[order] for values in geometry)
    along = abs(steps).argmax(axis=1)
    step = steps[np.arange(3), along]
    if len(set(along)) < 3 or np.any(abs(steps).sum(axis=1) > abs(step) * (1 + _ALIGNED)):
        raise InputError(
            "its PC or CD matrix turns the cube off the Galactic axes; resample it onto them"
        )
    density = density.transpose(along)
    axes = [x + h * np.arange(n) for x, h, n in zip(origin, step, density.shape, strict=True)]
    return np.flip(density, tuple(np.flatnonzero(step < 0))), [np.sort(x) for x in axes]


def _world_order(header: fits.Header) -> list[int]:
    """Which world axes, from 0, are x, y and z. Unnamed ones come in that order."""
    names = [str(header.get(f"CTYPE{i}", "")).strip().upper() for i in _NUMBERS]
    frame = "supergalactic" if any(name.startswith("SG") for name in names) else "galactic"
    check_frame([str(header.get(f"CUNIT{i}", "")) for i in _NUMBERS], frame)
    named = [
        own if name in ("", "LINEAR") else (match := _AXIS.fullmatch(name)) and match[1]
        for own, name in zip("XYZ", names, strict=True)
    ]
    if set(named) != set("XYZ"):
        raise InputError(
            f"its CTYPEs must name Galactic X, Y and Z (or GALX, GALY and GALZ), not {names}"
        )
    return [named.index(axis) for axis in "XYZ"]


def _geometry(header: fits.Header) -> tuple[Array, Array] | None:
    """The first node's world coordinates, and their steps[world axis, pixel axis]."""
    # wcslib gets the numbers alone: it knows no little h, and skips a card that it cannot use.
    keys = {key: value for key, value in header.items() if _GEOMETRY.fullmatch(key)}
    if not keys:
        return None
    for key, value in keys.items():
        if not isinstance(value, int | float):
            raise InputError(f"its {key} must be a number, not {value!r}")
        if key.startswith("CROTA") and value:
            raise InputError(f"its {key} turns the cube off the Galactic axes; resample it")
    matrices = {match[2] for key in keys if (match := _GEOMETRY.fullmatch(key)) and match[2]}
    if len(matrices) > 1:
        raise InputError("it has both a PC and a CD matrix; keep one")
    needed = [f"{key}{i}" for key in ("CRPIX", "CDELT")[: 2 - len(matrices)] for i in _NUMBERS]
    if missing := [key for key in needed if key not in keys]:
        raise InputError(f"its world coordinates lack {', '.join(missing)}")
    wcs = WCS(fits.Header({"WCSAXES": 3} | keys), fix=False)
    world = wcs.wcs_pix2world(np.r_[np.zeros((1, 3)), np.eye(3)], 0)
    return world[0], (world[1:] - world[0]).T
