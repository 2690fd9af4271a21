"""The linear problem of any map, whether or not its version stored one."""

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import directions, surveys_of
from pecvel.core.storage import settings_of
from pecvel.core.units import HUBBLE
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.scatter.model import membership
from pecvel.fields.scatter.zero_points import ZERO_POINT_WIDTH
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.stored import LinearProblem, stored_problem


def _restated(result: xr.Dataset) -> LinearProblem:
    """The problem of a map that stores none, from the velocity and noise of each of its objects."""
    from pecvel.cosmology.linear_power import power_of

    stages = settings_of(result)
    if "observed_velocity" not in result or "reconstruct" not in stages:
        raise InputError("this is not a map; give the file that `pecvel reconstruct` wrote")
    # A table of the power may be gone, and its σ8 is in the settings.
    theory = LinearTheory.of(power_of(stages.get("linear_power", {}) | {"power_table": None}))
    objects = np.flatnonzero(np.abs(result["residual"].values) > 0)
    fitted = result[[name for name, v in result.items() if v.dims == ("galaxy",)]]
    fitted = fitted.isel(galaxy=objects).load()
    s, seen = fitted["redshift_distance"].values, fitted["observed_velocity"].values
    noise = (seen - fitted["flow_velocity"].values) / fitted["residual"].values
    precise = HUBBLE * s * fitted["sigma_ln"].values < float(result["sigma_v"])
    at = np.maximum(s - (precise | (result.attrs["relation"] != "inverse")) * seen / HUBBLE, 0.1)
    radius, cell = (stages["reconstruct"][key] for key in ("radius", "cell"))
    prior = Prior.of(theory, radius, cell, 1.01 * at.max(), result.attrs["axes"])
    names, survey = surveys_of(fitted)
    scale = Nuisance(membership(survey, len(names)) * (HUBBLE * at[:, None]), ZERO_POINT_WIDTH)
    rows = Sightlines(prior, directions(fitted) @ prior.rotation.T, at, velocity=1)
    data = Data(rows, seen, Noise(noise**2), {"zero_point": scale})
    return LinearProblem.of(prior, data, theory.omega_m, objects)


def problem_of(result: xr.Dataset) -> tuple[LinearProblem, Field | None]:
    """The problem of a map, and its mean field if the map stores that."""
    return stored_problem(result) or (_restated(result), None)
