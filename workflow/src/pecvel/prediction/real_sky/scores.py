"""Each field's gain in likelihood over no flow, its best amplitude, and the σ_v that it leaves."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION, column, directions
from pecvel.core.checks import Array, Index
from pecvel.core.measured import with_error
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.fields.scatter.cleaning import about_hubble_flow
from pecvel.fields.scatter.model import ErrorModel, GivenErrors, Scatter, fit_noise, membership
from pecvel.fields.scatter.zero_points import USUAL_SIZE, ZERO_POINT_WIDTH, Drift
from pecvel.prediction.real_sky.fields import READINGS
from pecvel.prediction.real_sky.settings import BASELINES, DIPOLE, NO_FLOW

DIPOLES = ("none", "free")
_DIPOLE_WIDTH, _AMPLITUDE_WIDTH = 2000.0, 5.0
"""Priors so wide that they decide nothing; the first in km/s."""
_BANDS, _PER_PATCH = (2, 7), 10
_FACTS = {
    "folds": "parts in which the sample was left out of the map",
    "kept": "share of the map's distances that it had for the mean fold",
    "matched": "share of the sample whose distances the map may have held",
    "covered": "share of the sample for which the field has a velocity",
}


def sky_patches(sample: xr.Dataset) -> Index:
    """Each object's patch: bands of latitude, cut in longitude, all with as many objects."""
    count = sample.sizes[DIMENSION]
    bands, patch = int(np.clip(np.sqrt(count / _PER_PATCH), *_BANDS)), np.zeros(count, np.intp)
    for i, band in enumerate(np.array_split(np.argsort(column(sample, "glat")), bands)):
        order = band[np.argsort(column(sample, "glon")[band])]
        patch[order] = i * bands + np.arange(len(band)) * bands // len(band)
    return patch


def jackknife_error(parts: Array) -> Array:
    """Of a sum over equal patches, whose `parts` lie along the last axis."""
    return np.sqrt(parts.shape[-1]) * parts.std(axis=-1, ddof=1)


def _summed(patches: Array) -> Array:
    """The sum over the last axis, which then holds that sum and its error."""
    return np.stack([patches.sum(axis=-1), jackknife_error(patches)], axis=-1)


class _Fitted(NamedTuple):
    """The `noise`, some terms' `amplitudes` and `covariance`, and what they leave of the data.

    `weight` is each object's inverse variance, times its chance of being no outlier.
    """

    noise: ErrorModel
    amplitudes: Array
    covariance: Array
    left: Scatter
    weight: Array


class _Judge:
    """Fits the noise, the zero points and their drift of a `sample` about any prediction."""

    def __init__(self, sample: xr.Dataset) -> None:
        self._scatter = scatter = about_hubble_flow(sample, 0.0)
        self._surveys, self._patch = scatter.survey.max() + 1, sky_patches(sample)
        s = column(sample, "redshift_distance")
        # A drift looks just like an outflow, so a field can earn nothing by matching one.
        drift = USUAL_SIZE * Drift(self._surveys, s.max(), USUAL_SIZE).shapes(s, scatter.survey)
        member = ZERO_POINT_WIDTH * membership(scatter.survey, self._surveys)
        scales = scatter.per_log[:, None] * np.c_[member.toarray(), drift.toarray()]
        flow = _DIPOLE_WIDTH * scatter.per_speed[:, None] * directions(sample)
        self._terms = {False: scales, True: np.c_[scales, flow]}

    def _by_patch(self, values: Array) -> Array:
        return np.bincount(self._patch, values).astype(float)

    def _fit(self, velocity: Array, terms: Array) -> _Fitted:
        residual = self._scatter.residual - self._scatter.per_speed * velocity
        scatter, start = self._scatter._replace(residual=residual), ErrorModel.usual(self._surveys)
        noise, amplitudes = fit_noise(scatter, start, GivenErrors(), terms)
        left = scatter._replace(residual=residual - terms @ amplitudes)
        weight = noise.inlier_probability(left) / noise.variance(left)
        covariance = np.linalg.inv((terms.T * weight) @ terms + np.eye(len(amplitudes)))
        return _Fitted(noise, amplitudes, covariance.astype(float), left, weight)

    def likelihood(self, velocity: Array, dipole: bool) -> tuple[Array, Array]:
        """Each patch's 2 ln L for this `velocity` [km/s], and σ_v [km/s] with its error.

        Each object has the zero point and any dipole that the others give.
        """
        noise, _, covariance, left, weight = self._fit(velocity, terms := self._terms[dipole])
        others = 1 - weight * np.sum(terms @ covariance * terms, axis=1)
        unknown = (1 / others - 1) * noise.variance(left)
        left = left._replace(residual=left.residual / others, unknown=unknown)
        return self._by_patch(2 * np.logaddexp(*noise.log_densities(left))), np.array(noise.sigma_v)

    def amplitude(self, velocity: Array, dipole: bool) -> Array:
        """The best factor on `velocity`, and its jackknife error to first order."""
        if not velocity.any():
            return np.full(2, np.nan)
        terms = np.c_[_AMPLITUDE_WIDTH * self._scatter.per_speed * velocity, self._terms[dipole]]
        noise, amplitudes, covariance, left, _ = self._fit(velocity, terms)
        pull = noise.scores(left)[1][-1]
        error = jackknife_error(self._by_patch(pull * (terms @ covariance[0])))
        return np.array([1, 0]) + _AMPLITUDE_WIDTH * np.array([amplitudes[0], error])

    def scores(self, velocity: Array, dipole: bool) -> Array:
        """The amplitude and σ_v, each with its error, and then each patch's 2 ln L."""
        patches, speed = self.likelihood(velocity, dipole)
        return np.r_[self.amplitude(velocity, dipole), speed, patches]


@stamped("real_sky")
def score_fields(settings: Model, sample: xr.Dataset, *fields: xr.Dataset) -> xr.Dataset:
    """The scoreboard of the `fields`' predictions; docs/real-sky.md lists its variables."""
    judge, shape = _Judge(sample.load()), (len(DIPOLES), len(READINGS), 1)
    rest = np.zeros(sample.sizes[DIMENSION])
    table = {name: np.tile(judge.scores(rest, name == DIPOLE), shape) for name in BASELINES}
    for one in fields:
        each = [[judge.scores(v, d == "free") for v in one["velocity"].values] for d in DIPOLES]
        table[one.attrs["field"]] = np.array(each)
    amplitude, speed, patches = np.split(np.array(list(table.values())), [2, 4], axis=-1)
    patches, dims = patches - table[NO_FLOW][0, 0, 4:], ["field", "dipole", "reading"]
    gain, apart = _summed(patches), jackknife_error(patches[:, None] - patches)
    first = np.take_along_axis(patches, gain[..., :1].argmax(axis=0)[None], axis=0)
    kinds = ["baseline"] * len(BASELINES) + [one.attrs["kind"] for one in fields]
    found = {
        **with_error("gain", dims, gain, "1", "2 ln L over that of no flow"),
        **with_error("behind", dims, _summed(first - patches), "1", "highest gain less this one"),
        "difference_error": described(
            ["other_field", *dims], apart, "1", "error of two gains' gap"
        ),
        **with_error("amplitude", dims, amplitude, "1", "best factor on the field"),
        **with_error("sigma_v", dims, speed, "km/s", "random velocity about the field"),
        "kind": labels("field", kinds, "what the field was made from"),
        "field": labels("field", table, "field"),
        "other_field": labels("other_field", table, "field"),
        "dipole": labels("dipole", DIPOLES, "whether a uniform flow is fitted with the field"),
        "reading": labels("reading", READINGS, "where the field is read"),
    }
    for name, meaning in _FACTS.items():
        values = [np.nan] * len(BASELINES) + [one.attrs.get(name, np.nan) for one in fields]
        found[name] = described("field", values, "1", meaning)
    facts = {"objects": len(rest), "patches": patches.shape[-1]}
    return xr.Dataset(found, attrs=facts | {key: sample.attrs[key] for key in ("cz_min", "cz_max")})
