"""From a map and targets to each target's velocity, cosmological redshift and distance."""

import numpy as np
import xarray as xr

from pecvel import resources
from pecvel.catalogs.places import Places
from pecvel.core.checks import Array
from pecvel.core.stamping import stamped
from pecvel.core.storage import settings_of
from pecvel.core.streams import stream
from pecvel.core.units import HUBBLE, LIGHT
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import solar_stretch, unit_vectors
from pecvel.cosmology.parameters import Cosmology
from pecvel.errors import InputError
from pecvel.prediction.flow import Flow
from pecvel.prediction.matching import matches
from pecvel.prediction.neighbours import Neighbours
from pecvel.prediction.posterior import GivenDistance, GivenRedshift, Predicted, correlated_normals
from pecvel.prediction.result import Columns, as_result, from_redshift
from pecvel.prediction.settings import PredictionSettings
from pecvel.prediction.sightline import FARTHEST_CZ
from pecvel.prediction.targets import TARGET

MOST_JOINT = 20_000
"""The most targets that can have a covariance or draws."""
_DISTANCE_SLACK = 3.0
"""A distance gives a redshift this many times less well than a member's gives its group's."""


def _check_size(count: int, settings: PredictionSettings) -> None:
    if not (settings.covariance or settings.draws):
        return
    if count > MOST_JOINT:
        raise InputError(
            f"a covariance or draws of {count:,} targets is over the limit of {MOST_JOINT:,}; "
            "leave out --covariance and --draws, or split the table"
        )
    needed = 8 * count * (3 * count + 6 * settings.draws + 3000)
    job = f"the joint posterior of {count:,} targets"
    resources.require_memory(needed, job, "use fewer targets or draws")


def _hubble(result: xr.Dataset, given: float | None) -> float:
    """H0 [km/s/Mpc]: the `given` one, the map's, or that of its cosmology."""
    if given or np.isfinite(measured := float(result.get("H0", np.nan))):
        return given or measured
    return HUBBLE * settings_of(result).get("linear_power", {}).get("h", Cosmology().h)


def _comoving(targets: xr.Dataset, direction: Array, hubble: float, omega_m: float) -> Array:
    """The targets' distances [Mpc/h], or NaN where they are beyond `FARTHEST_CZ`."""
    cz = np.r_[0, np.geomspace(1, FARTHEST_CZ, 20_000)]
    r = comoving_distance(cz, omega_m)
    if "luminosity_distance" in targets:
        seen = targets["luminosity_distance"].values * hubble / HUBBLE
        return np.interp(seen / solar_stretch(0.0, direction), r * (1 + cz / LIGHT), r, 0, np.nan)
    if "cosmological_cz" in targets:
        return np.interp(targets["cosmological_cz"].values, cz, r, 0, np.nan)
    given = targets["comoving_distance"].values
    return np.where(given <= r[-1], given, np.nan)


class _Job:
    """The prediction for the `targets` that can have one, from the map `result`."""

    def __init__(self, settings: PredictionSettings, result: xr.Dataset, targets: xr.Dataset):
        self._settings, self._result, self._flow = settings, result, Flow.of(result)
        self._omega_m, self.note = self._flow.problem.omega_m, targets["note"].values
        self.attrs: dict[str, float] = {}
        self._direction = unit_vectors(targets["glon"].values, targets["glat"].values)
        if "cz_cmb" not in targets:
            hubble = _hubble(result, settings.hubble)
            self.attrs |= {"hubble": hubble} if "luminosity_distance" in targets else {}
            self._r = _comoving(targets, self._direction, hubble, self._omega_m)
            self.note = np.where((self.note == "") & np.isnan(self._r), "too far", self.note)
        self.usable = self.note == ""
        if not self.usable.any():
            raise InputError("every target is beyond a redshift of 3; check the distances' unit")
        self._targets = targets.isel({TARGET: self.usable})

    def _left_out(self, places: Places, group_cz: Array, slack: float) -> tuple[Flow, np.ndarray]:
        """The flow without the targets' own distances, and whether each target had any."""
        grouped, fitted = np.isfinite(group_cz), self._flow.problem.objects
        pairs = np.empty((2, 0), np.intp)
        if self._settings.leave_out:
            pairs = matches(self._result, places, np.zeros_like(grouped), slack)
        if self._settings.leave_out and len(rows := np.flatnonzero(grouped)):
            found = matches(self._result, places._replace(cz=group_cz).only(rows), grouped[rows])
            pairs = np.hstack([pairs, [found[0], rows[found[1]]]])
        objects, targets = pairs[:, np.isin(pairs[0], fitted)]
        self.attrs |= {"map_objects": len(fitted), "objects_left_out": len(np.unique(objects))}
        matched = np.bincount(targets, minlength=len(grouped)) > 0
        return self._flow.without(objects).solved(), matched

    def given_redshift(self) -> tuple[Predicted, Columns]:
        places = Places(self._direction[self.usable], self._targets["cz_cmb"].values)
        group_cz, neighbours = self._targets["group_cz_cmb"].values, Neighbours.of(self._result)
        own = self._targets["own_cz_cmb"].values
        flow, matched = self._left_out(places._replace(cz=own), group_cz, 1.0)
        found = GivenRedshift(flow, neighbours, places, group_cz, self._settings.complete_to, own)
        return found, from_redshift(places.cz, found.velocity, found.variance, self._omega_m) | {
            "group_probability": found.group_probability,
            "group_redshift": np.isfinite(group_cz),
            "matched": matched,
        }

    def given_distance(self) -> tuple[Predicted, Columns]:
        r, error = self._r[self.usable], self._targets["relative_error"].values
        places = Places(self._direction[self.usable], HUBBLE * r)
        flow, matched = self._left_out(places, np.nan * r, _DISTANCE_SLACK)
        found = GivenDistance(flow, Neighbours.of(self._result), places.direction, r, error)
        return found, {
            "z_cmb": found.cz / LIGHT,
            "z_cmb_err": np.sqrt(found.cz_variance) / LIGHT,
            "z_cosmo": found.cosmological_cz / LIGHT,
            "z_cosmo_err": np.sqrt(found.cosmological_variance) / LIGHT,
            "distance": r,
            "distance_err": r * error,
            "matched": matched,
        }


@stamped("predict")
def make_prediction(
    settings: PredictionSettings, result: xr.Dataset, targets: xr.Dataset, *, seed: int
) -> xr.Dataset:
    """The prediction of the map `result` for each target; docs/predict.md lists its variables."""
    _check_size(targets.sizes[TARGET], settings)
    job, forward = _Job(settings, result, targets.load()), "cz_cmb" in targets
    found, columns = job.given_redshift() if forward else job.given_distance()
    columns["velocity"], columns["velocity_err"] = found.velocity, np.sqrt(found.variance)
    columns["flow_velocity"] = found.flow_velocity
    if settings.covariance:
        columns["covariance"] = found.covariance
    if settings.draws:
        normal = correlated_normals(found.covariance, settings.draws, stream(seed, "draws"))
        columns["velocity_draws"] = drawn = found.draws(normal)
        if forward:
            columns["z_cosmo_draws"] = (1 + columns["z_cmb"][:, None]) / (1 + drawn / LIGHT) - 1
    given = "redshift" if forward else "distance"
    return as_result(columns, targets, job.note).assign_attrs(job.attrs, given=given)
