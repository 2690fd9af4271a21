"""A prediction as a Dataset."""

import numpy as np
import xarray as xr
from astropy.cosmology import FlatLambdaCDM

from pecvel.core.checks import Array
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE, LIGHT
from pecvel.prediction.sightline import FARTHEST_CZ, redshift_distance
from pecvel.prediction.targets import LABEL, TARGET

Columns = dict[str, np.ndarray]

_MEANINGS = {
    "z_cmb": ("1", "observed redshift in the CMB frame"),
    "z_cmb_err": ("1", "error of z_cmb"),
    "velocity": ("km/s", "radial peculiar velocity in the CMB frame, with any motion in a group"),
    "velocity_err": ("km/s", "error of velocity"),
    "z_cosmo": ("1", "cosmological redshift"),
    "z_cosmo_err": ("1", "error of z_cosmo"),
    "distance": ("Mpc/h", "comoving distance"),
    "distance_err": ("Mpc/h", "error of distance"),
    "flow_velocity": ("km/s", "radial velocity of the map's field where the target is"),
    "group_probability": ("1", "chance that the target is in a group that the map knows"),
    "group_redshift": ("1", "whether the table gave the redshift of the target's group"),
    "matched": ("1", "whether the map may have held the target's distance, which was left out"),
    "velocity_draws": ("km/s", "joint draws of velocity"),
    "z_cosmo_draws": ("1", "the same draws of z_cosmo"),
    "covariance": ("(km/s)^2", "covariance of velocity"),
}


def from_redshift(cz: Array, velocity: Array, variance: Array, omega_m: float) -> Columns:
    """The redshifts and distances of things seen at `cz` that move at `velocity` [km/s]."""
    stretch = (1 + cz / LIGHT) / (1 + velocity / LIGHT)
    z, error = stretch - 1, stretch * np.sqrt(variance) / (LIGHT + velocity)
    distance, cosmology = redshift_distance(LIGHT * z, omega_m)[0], FlatLambdaCDM(HUBBLE, omega_m)
    if (far := LIGHT * z > FARTHEST_CZ).any():
        distance[far] = cosmology.comoving_distance(z[far]).value
    return {
        "z_cmb": cz / LIGHT,
        "z_cosmo": z,
        "z_cosmo_err": error,
        "distance": distance,
        "distance_err": error * LIGHT / HUBBLE * cosmology.inv_efunc(z),
    }


def _padded(name: str, values: np.ndarray, usable: np.ndarray) -> xr.Variable:
    """`values` in the rows that are `usable`, and NaN or false in the others."""
    square = name == "covariance"
    dims = (TARGET, "other_target" if square else "draw")[: values.ndim]
    if not usable.all():
        shape = (len(usable),) * 2 if square else (len(usable), *values.shape[1:])
        whole = np.full(shape, False if values.dtype == bool else np.nan)
        whole[np.ix_(usable, usable) if square else usable] = values
        values = whole
    return described(dims, values, *_MEANINGS[name])


def as_result(columns: Columns, targets: xr.Dataset, note: np.ndarray) -> xr.Dataset:
    """The targets' names and positions, and `columns` for those whose `note` is empty."""
    found = {name: targets[name].variable for name in ("glon", "glat")}
    found |= {n: _padded(n, columns[n], note == "") for n in _MEANINGS if n in columns}
    found["note"] = targets["note"].variable.copy(data=note)
    names: dict[str, xr.Variable] = {}
    for key in (str(key) for key in targets if str(key).startswith(LABEL)):
        name = targets[key].attrs["long_name"]
        # The name must suit every format, and be none of ours in any case of letters.
        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in name).strip("_")[:50]
        while name.lower() in map(str.lower, ("", TARGET, "draw", *_MEANINGS, *found, *names)):
            name = f"input_{name}"
        names[name] = targets[key].variable
    return xr.Dataset(names | found, attrs={k: targets.attrs[k] for k in ("source", "columns")})
