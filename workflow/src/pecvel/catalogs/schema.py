"""The catalogue that mocks and real surveys share: an xarray Dataset along `galaxy`.

Variables that start with `true_` exist only in mocks, and only estimators marked as needing the
truth may read them.

A survey of the sky has `glon`, `glat` and `cz_cmb`. Its s is the comoving distance of that
redshift, and its d the luminosity distance over 1 + z_helio. Its attributes are `omega_m` and `h`,
with which those were computed; `cz_min` and `cz_max`, its redshift cut; and `relation`, which is
"inverse" if d is unbiased in the logarithm at fixed r, "forward" if selection acts on d (eq 16),
and "corrected" if d is already ⟨r|d⟩.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from pecvel.core.checks import Array, finite, positive
from pecvel.cosmology.frames import solar_stretch, unit_vectors
from pecvel.errors import InputError

DIMENSION = "galaxy"


class Variable(NamedTuple):
    """What a catalogue variable means, and the check that its values must pass."""

    units: str
    long_name: str
    check: Callable[[str, ArrayLike], Array] = finite


VARIABLES = {
    "glon": Variable("degree", "Galactic longitude"),
    "glat": Variable("degree", "Galactic latitude"),
    "cz_cmb": Variable("km/s", "redshift in the CMB frame, times c"),
    "group_cz_cmb": Variable("km/s", "redshift of the galaxy's group in the CMB frame, times c"),
    "mu": Variable("mag", "measured distance modulus"),
    "mu_err": Variable("mag", "error of the distance modulus", positive),
    "redshift_distance": Variable("Mpc/h", "redshift coordinate s"),
    "distance": Variable("Mpc/h", "raw measured distance d", positive),
    "corrected_distance": Variable("Mpc/h", "measured distance d_c, unbiased at fixed r", positive),
    "sigma_ln": Variable("1", "scatter in ln d", positive),
    "mag": Variable("mag", "apparent magnitude"),
    "log_width": Variable("1", "linewidth parameter eta"),
    "log_radius": Variable("1", "log10 of the angular effective radius in mrad"),
    "log_brightness": Variable("1", "log10 of the effective surface brightness"),
    "log_dispersion": Variable("1", "log10 of the central velocity dispersion in km/s"),
    "mag_err": Variable("mag", "error of the apparent magnitude", positive),
    "log_width_err": Variable("1", "error of log_width", positive),
    "log_radius_err": Variable("1", "error of log_radius", positive),
    "log_brightness_err": Variable("1", "error of log_brightness", positive),
    "log_dispersion_err": Variable("1", "error of log_dispersion", positive),
    "true_distance": Variable("Mpc/h", "true distance r", positive),
    "true_velocity": Variable("km/s", "true line-of-sight peculiar velocity"),
}

#: Variables that name, count or flag an object rather than measure it, with their long names.
LABELS = {
    "id": "galaxy id",
    "group": "group id; 0 or empty for none",
    "survey": "survey whose zero point the distance has",
    "row": "row of the source table, from 1",
    "members": "number of galaxies merged into this object",
    "outlier": "whether the object lies implausibly far from the Hubble flow",
}


def variable(name: str, values: ArrayLike) -> xr.Variable:
    """Unchecked `values` along `galaxy`, described as `VARIABLES` or `LABELS` describe `name`."""
    units, long_name = ("1", LABELS[name]) if name in LABELS else VARIABLES[name][:2]
    return xr.Variable(DIMENSION, values, {"units": units, "long_name": long_name})


def make_catalog(ids: ArrayLike | None = None, **columns: ArrayLike) -> xr.Dataset:
    """A checked catalogue with units and long names, from columns named as in `VARIABLES`.

    A scalar column is repeated for every galaxy. `ids` default to 0, 1, 2, ...
    """
    if unknown := sorted(columns.keys() - VARIABLES.keys()):
        raise InputError(f"unknown variables {unknown}; a catalogue has {', '.join(VARIABLES)}")
    arrays = {name: VARIABLES[name].check(name, values) for name, values in columns.items()}
    shapes = {name: array.shape for name, array in arrays.items() if array.ndim}
    if ids is not None:
        shapes["id"] = np.shape(ids)
    shape = next(iter(shapes.values()), ())
    if len(shape) != 1 or any(other != shape for other in shapes.values()):
        raise InputError(f"columns must be one-dimensional and of one length, not {shapes}")
    identifiers = np.arange(shape[0]) if ids is None else np.asarray(ids)
    filled = {name: np.full(shape, array) for name, array in arrays.items()}
    return xr.Dataset({n: variable(n, v) for n, v in ({"id": identifiers} | filled).items()})


def directions(catalog: xr.Dataset) -> Array:
    """Galactic Cartesian unit vectors toward the galaxies, of shape (galaxy, 3)."""
    return unit_vectors(column(catalog, "glon"), column(catalog, "glat"))


def heliocentric_stretch(catalog: xr.Dataset) -> Array:
    """Each galaxy's 1 + z_helio, which is its luminosity distance over its d."""
    return solar_stretch(column(catalog, "cz_cmb"), directions(catalog))


def surveys_of(catalog: xr.Dataset) -> tuple[np.ndarray, NDArray[np.intp]]:
    """The sorted names of the surveys, or just "all", and each galaxy's index into them."""
    if "survey" not in catalog:
        return np.array(["all"]), np.zeros(catalog.sizes[DIMENSION], np.intp)
    return np.unique(catalog["survey"].values, return_inverse=True)


def column(catalog: xr.Dataset, name: str) -> Array:
    """One checked variable of a catalogue, of shape (galaxy,), in the units of `VARIABLES`."""
    if name not in catalog:
        reason = "; only a mock knows the truth" if name.startswith("true_") else ""
        raise InputError(f"the catalogue has no {name!r} ({VARIABLES[name].long_name}){reason}")
    return VARIABLES[name].check(name, catalog[name].values)
