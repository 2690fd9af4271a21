"""From a prepared catalogue to the likelihood of fσ8: first the noise, and then the curve."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np
import xarray as xr

from pecvel import resources
from pecvel.catalogs.preparation import distance_kind
from pecvel.catalogs.rescaling import rescaled
from pecvel.catalogs.schema import DIMENSION, surveys_of
from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.core.units import USUAL_SIGMA_V
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.scatter.cleaning import Judged, clean
from pecvel.fields.scatter.model import GivenErrors
from pecvel.fields.scatter.zero_points import USUAL_SIZE
from pecvel.growth.alone.correlation import RadialCorrelation
from pecvel.growth.alone.curve import Curve, Surface, Unknown
from pecvel.growth.alone.damping import DAMPING_DOUBT, clustering_of, damping_for
from pecvel.growth.alone.likelihood import VelocityLikelihood
from pecvel.growth.alone.modes import MOST_PIVOTS, FlowModes, flow_modes
from pecvel.growth.alone.settings import AloneSettings
from pecvel.growth.alone.velocities import VelocityData

FEWEST_OBJECTS = 20


def _check_count(count: int) -> None:
    if count < FEWEST_OBJECTS:
        raise InputError(
            f"only {count} objects are left after merging, cuts and outliers, too few to fit the "
            f"growth rate to their velocities (it takes {FEWEST_OBJECTS})"
        )


def _held(likelihood: VelocityLikelihood, data: VelocityData, sizes: Iterable[Unknown]) -> Surface:
    """The posterior with σ_v held at the value that the `likelihood` has."""
    return Surface(lambda _: likelihood, data.choices, Unknown.given(np.nan), *sizes)


class AloneFit:
    """The fit of a prepared `catalog`: its `cleaned` noise, and the `modes` of its `velocities`."""

    def __init__(self, catalog: xr.Dataset, theory: LinearTheory, settings: AloneSettings) -> None:
        _check_count(count := int(np.sum(sane := ~catalog["outlier"].values)))
        resources.require_memory(8 * count * min(count, MOST_PIVOTS), f"a fit of {count:,} objects")
        self._theory, self._settings, self._fsigma8 = theory, settings, theory.fsigma8
        self._sizes = settings.zero_point_drift, settings.sky_offset, settings.sky_offset
        self._surveys, self.clustering = len(surveys_of(catalog)[0]), clustering_of(catalog)
        self.damping = settings.damping or damping_for(self.clustering)
        given = GivenErrors(None, settings.error_scale, settings.outlier_share)
        flow_variance = theory.smoothed_velocity_rms(self.damping) ** 2
        self.cleaned = clean(catalog, given, flow_variance, self._judge)
        _check_count((sample := self.cleaned.catalog).sizes[DIMENSION])
        sample = sample if distance_kind(sample) == "unbiased" else rescaled(sample)
        self.velocities = VelocityData(sample, theory, self._surveys)
        self._sigma_v = self.cleaned.noise.sigma_v
        self.modes: FlowModes = self.modes.only(self.cleaned.kept[sane])

    def _modes(self, data: VelocityData, sigma_v: float, damping: float) -> FlowModes:
        theory, survey = self._theory, data.survey
        flow = RadialCorrelation(theory.power, damping, data.model.at, survey.direction)
        return flow_modes(flow, (theory.fsigma8 * survey.response) ** 2 / data.variance(sigma_v))

    def _judge(self, sample: xr.Dataset, sigma_v: float) -> Judged:
        """Each object against all the others, with the fσ8 that best suits this noise."""
        data = VelocityData(sample, self._theory, self._surveys)
        if not hasattr(self, "modes"):
            # The noise decides only how many are needed, so its first guess serves to the end.
            self.modes = self._modes(data, min(sigma_v, USUAL_SIGMA_V), self.damping)
        modes, rest = self.modes, self._fsigma8**2 * self.modes.rest
        likelihood = data.likelihood(modes, noise := data.noise(sigma_v, rest))
        sizes = [USUAL_SIZE if x is None else x for x in self._sizes]
        self._fsigma8 = _held(likelihood, data, map(Unknown.given, sizes)).curve.quantile(0.5)
        residual, variance = likelihood.left_out(self._fsigma8, data.widths(sizes))
        unknown = np.maximum(variance - noise.own_variance, 0) + data.survey.response**2 * rest
        return Judged.given_others(data.survey, data.model, noise, residual, unknown)

    def _likelihood(
        self, data: VelocityData, modes: FlowModes, sigma_v: float
    ) -> VelocityLikelihood:
        return data.likelihood(modes, data.noise(sigma_v, self._fsigma8**2 * modes.rest))

    @cached_property
    def _usual(self) -> VelocityLikelihood:
        return self._likelihood(self.velocities, self.modes, self._sigma_v.value)

    @cached_property
    def edges(self) -> Measured:
        """The rms of the finer offsets across the sky. It is fitted first, and then held."""
        drift, *others = self._sizes
        sizes = Unknown.given(USUAL_SIZE if drift is None else drift), *map(Unknown.size, others)
        return _held(self._usual, self.velocities, sizes).others[-1]

    def _unknown_sizes(self) -> list[Unknown]:
        return [*map(Unknown.size, self._sizes[:2]), Unknown.given(self.edges.value)]

    @cached_property
    def surface(self) -> Surface:
        """The posterior of σ_v, the drift and the offsets across the sky, at this damping."""
        data, speed = self.velocities, Unknown.speed(self._sigma_v)
        likelihood = partial(self._likelihood, data, self.modes)
        return Surface(likelihood, data.choices, speed, *self._unknown_sizes())

    @cached_property
    def modelling(self) -> float:
        """The change of ln fσ8 if the damping is longer by its doubt; 0 if that was given."""
        if self._settings.damping:
            return 0.0
        data, sigma_v = self.velocities, self._sigma_v.value
        longer = self._modes(data, sigma_v, self.damping * np.exp(DAMPING_DOUBT))
        sizes = [Unknown.given(each.value) for each in self.surface.others[1:]]
        fits = self._usual, self._likelihood(data, longer, sigma_v)
        here, there = (_held(fit, data, sizes).curve.quantile(0.5) for fit in fits)
        return float(abs(np.log(there / here)))

    @property
    def curve(self) -> Curve:
        """The result: the likelihood with all else integrated out, and the damping's doubt."""
        return self.surface.curve.blurred(self.modelling)

    @property
    def trusting(self) -> Curve:
        """The curve if the zero points neither drift nor vary across the sky."""
        none = [Unknown.given(0)] * len(self._sizes)
        return _held(self._usual, self.velocities, none).curve.blurred(self.modelling)

    def among(self, rows: np.ndarray) -> Curve:
        """The curve of some `rows` of the fitted objects, with the noise and damping of all."""
        data = VelocityData(self.velocities.survey.only(rows).catalog, self._theory, self._surveys)
        likelihood = self._likelihood(data, self.modes.only(rows), self._sigma_v.value)
        return _held(likelihood, data, self._unknown_sizes()).curve.blurred(self.modelling)

    def at_best(self) -> tuple[float, Array, Array]:
        """χ² per object, and the zero points in ln d with their covariance, at the best values."""
        data, own = self.velocities, slice(self._surveys)
        # A variance goes as the mean square of a size, which is far more than its mean's square.
        sizes = [float(np.hypot(*np.nan_to_num(each))) for each in self.surface.others[1:]]
        best = self.curve.quantile(0.5), data.widths(sizes)
        terms, covariance = self._usual.terms(*best)
        chi2 = self._usual.chi2(*best) / data.survey.weight.sum()
        return float(chi2), terms[own], covariance[own, own]
