"""A user's grid of the density contrast: NetCDF, FITS or .npy."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr
from astropy.io import fits
from scipy import fft

from pecvel.catalogs.reading.formats import is_netcdf
from pecvel.core import storage
from pecvel.core.checks import Array
from pecvel.core.stamping import stamped
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import check_frame, check_shape, check_steps, gravity_dataset
from pecvel.fields.gravity.settings import GridSettings
from pecvel.mesh.dataset import AXES
from pecvel.mesh.grid import Real

_BETA = 0.5
"""A typical value, so that the fit starts near its answer."""
_NOISE_POWER = 1000.0
"""In (Mpc/h)³, for a grid whose own is not given."""

Axes = Sequence[Array] | None
_NUMBERS = (1, 2, 3)
_GEOMETRY = re.compile(r"(CRPIX|CRVAL|CDELT|CROTA)[123]|(PC|CD)(0*[123]_?0*[123])")
_AXIS = re.compile(r"(?:G|GAL|GALACTIC)?[-_ ]?([XYZ])")
_ALIGNED = 1e-6
"""Radians by which an axis of the cube may miss a Galactic one."""


@stamped("density_grid")
def read_grid(settings: GridSettings) -> xr.Dataset:
    """A user's grid, in the form that a redshift survey gives."""
    return read_gravity(**settings.model_dump())


def as_grid(grid: str | os.PathLike[str] | xr.Dataset) -> xr.Dataset:
    """A gravity grid that is in memory, or in a file that states its geometry."""
    if isinstance(grid, str | os.PathLike):
        return read_grid(GridSettings(path=os.fspath(grid)))
    if not (isinstance(grid, xr.Dataset) and "information" in grid and "galaxy_sigma8" in grid):
        raise InputError("the grid must be a result of survey_gravity or grid_gravity, or its file")
    return grid


def read_gravity(
    path: str | os.PathLike[str],
    cell: float | None = None,
    galaxy_sigma8: float | None = None,
    reach: float | None = None,
    noise_power: float | None = None,
) -> xr.Dataset:
    """The `gravity_dataset` of a file; one that pecvel wrote is returned as it is.

    `cell` [Mpc/h] centres a grid that states no geometry on the observer. Beyond `reach` [Mpc/h]
    it holds no data. `noise_power` [(Mpc/h)³] is the white noise of its density. Without
    `galaxy_sigma8` the grid can serve as n(r), but gives no growth rate.
    """
    file = Path(path)
    try:
        if is_netcdf(file):
            with storage.read(file) as stored:
                if "information" in stored and "galaxy_sigma8" in stored:
                    if cell or galaxy_sigma8 or reach or noise_power:
                        raise InputError("it states its own cell, reach, noise and galaxy_sigma8")
                    return stored.load()
                density, axes = _netcdf(stored)
        elif file.suffix.lower() == ".npy":
            density, axes = np.load(file, mmap_mode="r"), None
        else:
            density, axes = _fits(file)
        axes = _checked(density, axes, cell)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except (OSError, ValueError, EOFError, TypeError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"cannot read {file} as a NetCDF, FITS or .npy grid: {reason}") from None
    x, y, z = np.ix_(*axes)
    known = np.sqrt(x**2 + y**2 + z**2) <= (reach or np.inf)
    density = np.where(known, density, 0).astype(np.float32)
    velocity = linear_velocity(density, [axis[1] - axis[0] for axis in axes], _BETA)
    sigma8 = (galaxy_sigma8 or np.nan, 0.0)
    information = known / (noise_power or _NOISE_POWER)
    grid = gravity_dataset(axes, density, velocity, information, _BETA, sigma8)
    return grid.assign_attrs({"reach": reach} if reach else {})


def linear_velocity(density: Real, spacing: Sequence[float], beta: float) -> Real:
    """v [km/s], of shape (3, *density.shape), with ∇·v = −H0 β δ and the mean density outside."""
    shape = [fft.next_fast_len(2 * n, real=True) for n in density.shape]
    k = [2 * np.pi * fft.fftfreq(n, h) for n, h in zip(shape, spacing, strict=True)]
    k[2] = abs(k[2][: shape[2] // 2 + 1])
    waves = np.ix_(*(along.astype(np.float32) for along in k))
    potential = fft.rfftn(density, shape)
    potential /= np.maximum(sum(along**2 for along in waves), 1e-20)
    potential[0, 0, 0] = 0
    kept = tuple(slice(n) for n in density.shape)
    parts = (fft.irfftn(1j * along * potential, shape)[kept].copy() for along in waves)
    return HUBBLE * beta * np.stack(list(parts))


def _netcdf(stored: xr.Dataset) -> tuple[Real, Axes]:
    if "density" not in stored or set(stored["density"].dims) != set(AXES):
        raise InputError("it has no variable density(x, y, z)")
    density = stored["density"].transpose(*AXES)
    check_shape(density.shape)
    check_frame(
        [stored[x].attrs.get("units", "") for x in AXES], stored.attrs.get("axes", "galactic")
    )
    if not all(x in stored.coords for x in AXES):
        return density.values, None
    density = density.sortby(list(AXES))
    return density.values, [density[x].values.astype(float) for x in AXES]


def _checked(density: Real, axes: Axes, cell: float | None) -> Sequence[Array]:
    """The node coordinates [Mpc/h] of a grid that is fit for use."""
    check_shape(density.shape)
    if axes is not None and cell:
        raise InputError("it states its own geometry; leave out --grid-cell")
    if axes is None:
        if not cell:
            raise InputError("it states no geometry; give the side of a cell with --grid-cell")
        axes = [cell * (np.arange(n) - (n - 1) / 2) for n in density.shape]
    check_steps(axes)
    if not np.isfinite(density).all():
        raise InputError("it has values that are not finite; put 0 where the density is unknown")
    if density.min() >= 0:
        raise InputError("it is nowhere negative, so it is no contrast δ; subtract 1 from n/n̄")
    return axes


def _fits(file: Path) -> tuple[Real, list[Array] | None]:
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
    # Imported here because it takes half a second.
    from astropy.wcs import WCS

    wcs = WCS(fits.Header({"WCSAXES": 3} | keys), fix=False)
    world = wcs.wcs_pix2world(np.r_[np.zeros((1, 3)), np.eye(3)], 0)
    return world[0], (world[1:] - world[0]).T
