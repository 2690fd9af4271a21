"""A catalogue's velocities at their redshifts: their noise, their flow and their calibration."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import xarray as xr
from scipy.sparse import csr_array
from scipy.special import sph_legendre_p

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.streams import stream
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.scatter.model import membership
from pecvel.fields.scatter.zero_points import (
    ZERO_POINT_WIDTH,
    Drift,
    calibration_templates,
    sky_templates,
)
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.survey import LOCAL, Survey
from pecvel.growth.alone.likelihood import VelocityLikelihood
from pecvel.growth.alone.modes import FlowModes

_SPILL = 20.0
"""[(Mpc/h)²]. More galaxies are scattered into a shell from outside than from inside, which gives
s − r the mean −2σ²/s for random displacements σ. This is the prior width of the numerator."""
_NEGLIGIBLE = 10.0
"""Combinations of templates with less information, 1/(ln d)², are not felt even at a size of 5%."""
_ANY_CELL = 25.0
_FINEST = 8
"""The highest multipole of an offset across the sky: patches of about 20°."""


def _edge_shapes(direction: Array) -> Array:
    """The multipoles that `sky_templates` lack, with an rms of 1 for unit normal amplitudes.

    They hardly move a bulk flow, but they do pass for power. A zero point steps at the edge of a
    survey, so their variance falls as 1/l², as a step's does.
    """
    x, y, z = direction.T
    polar, around, shapes = np.arccos(np.clip(z, -1, 1)), np.arctan2(y, x), list[Array]()
    for degree in (degrees := np.arange(3, _FINEST + 1)):
        rms = np.sqrt(4 * np.pi / (2 * degree + 1) / np.sum(1 / degrees**2)) / degree
        for order in range(degree + 1):
            part = rms * sph_legendre_p(degree, order, polar)[0]
            waves = np.sqrt(2) * np.array([np.cos(order * around), np.sin(order * around)])
            shapes.extend(part * waves if order else [part])
    return np.transpose(shapes)


class VelocityData:
    """The data s ln(s/d) [Mpc/h] of a `catalog` from `clean`, of this many `surveys`."""

    def __init__(self, catalog: xr.Dataset, theory: LinearTheory, surveys: int) -> None:
        self._catalog, self._surveys = catalog, surveys
        depth = 1.01 * column(catalog, "redshift_distance").max()
        # The data models take a prior, but its meshes are never made here.
        self.survey = Survey(catalog, Prior.of(theory, _ANY_CELL, _ANY_CELL, depth))
        self.model = data_model("redshift", self.survey, stream(0, "placement"))

    def variance(self, sigma_v: float, rest: Array | float = 0.0) -> Array:
        """Of each datum's noise, for `sigma_v` [km/s] and the flow's `rest` [(km/s)²]."""
        survey, distance = self.survey, self.model.distance_variance
        motion = survey.motion_variance * (sigma_v / survey.sigma_v) ** 2
        return (distance + motion + survey.response**2 * rest) / survey.weight

    def noise(self, sigma_v: float, rest: Array | float = 0.0) -> Noise:
        """The noise of that `variance`, with any errors that the moduli share."""
        return self.survey.correlated(self.variance(sigma_v, rest), self.model.distance_variance)

    def _felt(self, templates: Array) -> Array:
        """The combinations of `templates` that stand out from the noise."""
        white = self.model.data.noise.whiten(templates)
        strength, mixing = np.linalg.eigh(white.T @ white)
        return templates @ mixing[:, strength > _NEGLIGIBLE]

    @cached_property
    def terms(self) -> list[Array]:
        """The templates of the zero points, errors of known size, the drift, the sky and edges."""
        model, catalog, direction = self.model, self._catalog, self.survey.direction
        member = membership(catalog["survey_index"].values, self._surveys)
        drift = Drift(self._surveys, model.at.max(), 1.0)
        spill = _SPILL / np.maximum(model.at, LOCAL)
        return [
            csr_array(model.zero_points(member)).toarray(),
            np.c_[spill, calibration_templates(model, catalog)],
            self._felt(drift.templates(model, catalog).toarray()),
            self._felt(sky_templates(model, direction).toarray()),
            self._felt(model.leverage[:, None] * _edge_shapes(direction)),
        ]

    def choices(self, drifts: Array, *others: Array) -> list[Array]:
        """The widths of the `terms` in three blocks, with a row for each rms size in ln d.

        The sizes are those of the drift, and then of the sky and of the edges.
        """
        counts = [each.shape[1] for each in self.terms]
        first = np.array([np.repeat([ZERO_POINT_WIDTH, 1, drift], counts[:3]) for drift in drifts])
        return [first, *map(np.outer, others, map(np.ones, counts[3:]))]

    def widths(self, sizes: Sequence[float]) -> Array:
        """Of all the `terms`, for one of each of those sizes."""
        return np.hstack(self.choices(*np.reshape(sizes, (-1, 1))))[0]

    def likelihood(self, modes: FlowModes, noise: Noise) -> VelocityLikelihood:
        """That of these data, whose flow has these `modes`."""
        flow = modes.patterns * self.survey.response.astype(np.float32)[:, None]
        return VelocityLikelihood(self.model.data.values, noise, flow, np.hstack(self.terms))
