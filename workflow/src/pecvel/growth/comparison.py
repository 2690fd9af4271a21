"""The velocity-gravity comparison: the amplitude of a predicted flow in measured distances.

The smoothed prediction serves only to weight the galaxies (it is an instrumental variable). The
data and the unsmoothed prediction are then averaged alike, so smoothing picks the scales that are
compared, and does not bias the amplitude.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import root_scalar

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.radial import smooth_counts
from pecvel.fields.scatter.model import membership
from pecvel.fields.scatter.zero_points import (
    ROUGH,
    ZERO_POINT_WIDTH,
    Drift,
    Sized,
    calibration_templates,
    fit_size,
    sky_templates,
)
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.estimators import ESTIMATORS
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Nuisance, Whitening
from pecvel.fields.wiener.survey import Survey
from pecvel.growth import methods
from pecvel.growth.residuals import Residuals
from pecvel.growth.settings import METHODS

_ACCURACY, _FLOW_ACCURACY = 0.02, 2e-4
"""Of the weights. Correlations cancel nearly all of a uniform flow's, so those need more."""


@dataclass(frozen=True)
class AmplitudeFit:
    """The factor on the grid's velocity, the data that it predicts, and their derivative by it.

    `free` holds the terms that were marginalised, and `weight` the factor's response to data.
    """

    amplitude: Measured
    prediction: Array
    gain: Array
    free: Array
    weight: Array


class Comparison:
    """One placement of a catalogue from `clean`, against a grid.

    A datum [Mpc/h] is `response` × (amplitude × V + external flow) + zero point + drift + noise.
    """

    def __init__(self, survey: Survey, gravity: Gravity, placement: str, drift: Drift) -> None:
        self.survey, self.gravity = survey, gravity
        # None of these placements draws a random number.
        self.model = model = data_model(placement, survey, np.random.default_rng(0))
        at = np.maximum(model.at, 0)
        # A measured distance can put a galaxy off the grid. Nothing is read there, and its noise
        # is made so large that it has no weight.
        self.inside = gravity.covers(survey.direction * (at + methods.STEP)[:, None])
        self.at = np.where(self.inside, at, column(survey.catalog, "redshift_distance"))
        variance = np.where(self.inside, model.distance_variance + survey.motion_variance, 1e12)
        values = model.data.values
        if ESTIMATORS[placement].needs_selection:
            # The datum lacks the mean velocity that a redshift cut selects. The flow's share of
            # that is predicted here, and must not be taken out twice.
            share = 1 / (1 + survey.sigma_v**2 / survey.prior.velocity_variance())
            values = values + share * survey.weights().cut_offset
        drifts = {"drift": Nuisance(drift.templates(model, survey.catalog), drift.size)}
        noise = survey.correlated(variance / survey.weight, model.distance_variance)
        self.data = replace(model.data, values=values, noise=noise, nuisances=drifts)
        own = membership(survey.catalog["survey_index"].values, drift.surveys).toarray()
        # Their places among the free terms, after the external flow's.
        self.zero_points = slice(3, 3 + drift.surveys)
        flow = survey.response[:, None] * survey.direction
        self.free = np.c_[flow, -model.leverage[:, None] * own]
        self._weights: dict[tuple[float, bool], tuple[Array, float]] = {}

    def template(self, smoothing: float) -> Array:
        """The data that the grid's velocity gives after this Gaussian `smoothing` [Mpc/h]."""
        velocity = self.gravity.radial_velocity(self.survey.direction, self.at, smoothing)
        if not velocity.any():
            raise InputError("the grid predicts no flow among these galaxies; check its values")
        return self.survey.response * velocity

    @cached_property
    def _residuals(self) -> Residuals:
        return Residuals(self.gravity, self.survey.prior)

    @cached_property
    def _spill(self) -> Array:
        return methods.spill(self.gravity, self.survey.direction, self.at)

    @cached_property
    def first_fit(self) -> tuple[Array, Array, Array]:
        """With the galaxies taken as independent: the external flow, the drift and the residuals.

        The flow is in km/s, and the others are each galaxy's, in Mpc/h.
        """
        terms, data = np.c_[self.free, self.template(0.0)], self.data
        noise = Whitening(data.noise, data.nuisances)
        best = np.linalg.lstsq(noise.apply(terms), noise.apply(data.values))[0]
        left = data.values - terms @ best
        drift = noise.terms @ noise.fit(left)
        return best[:3].astype(float), drift, left - drift

    def fit(self, method: str, smoothing: float) -> AmplitudeFit:
        """The factor on the grid's velocity, by a method that has this placement."""
        free, key = self.free, (smoothing, METHODS[method].spills)
        if METHODS[method].spills:
            free = np.c_[free, self._spill]
        if key not in self._weights:
            instrument = self.template(smoothing)
            weight = self._residuals.weigh(self.data, free, instrument[:, None], _ACCURACY)[:, 0]
            self._weights[key] = weight, float(weight @ instrument)
        weight, variance = self._weights[key]
        survey, s = self.survey, column(self.survey.catalog, "redshift_distance")
        external, sigma_v = survey.direction @ self.first_fit[0], survey.sigma_v
        predict = getattr(methods, METHODS[method].prediction)(
            self.gravity,
            methods.PlacedGalaxies(
                survey.direction, self.at, survey.response, smooth_counts(s), sigma_v, external
            ),
        )

        def surplus(amplitude: float) -> float:
            return float(weight @ (self.data.values - predict(amplitude)))

        root = root_scalar(surplus, x0=1.0, x1=0.8, xtol=1e-5, maxiter=30)
        gain = (predict(root.root + 0.01) - predict(root.root - 0.01)) / 0.02
        if not (root.converged and variance > 0 and weight @ gain > 0):
            raise InputError("the fit of the growth rate did not converge; check both catalogues")
        amplitude = Measured(root.root, np.sqrt(variance) / (weight @ gain))
        return AmplitudeFit(amplitude, predict(root.root), gain, free, weight / (weight @ gain))

    def free_terms(self, fit: AmplitudeFit) -> tuple[Array, Array, Array]:
        """The amplitudes of `fit.free`, their covariance, and the weights (galaxy, term) for them.

        They start with the external flow's components [km/s] and each survey's excess in ln d.
        """
        solved = self._residuals.weigh(self.data, fit.free[:, :0], fit.free, _FLOW_ACCURACY)
        fisher = fit.free.T @ solved
        own = np.arange(len(fisher))[self.zero_points]
        fisher[own, own] += ZERO_POINT_WIDTH**-2
        size = np.sqrt(np.outer(np.diag(fisher), np.diag(fisher)))
        # A patch of sky cannot tell some terms apart. They then get huge errors.
        covariance = np.linalg.inv((fisher + fisher.T) / 2 / size + 1e-9 * np.eye(len(size))) / size
        weights = solved @ covariance
        carried = fit.gain @ weights
        values = (self.data.values - fit.prediction) @ weights
        covariance += np.outer(carried, carried) * fit.amplitude.error**2
        return values, covariance, weights - np.outer(fit.weight, carried)

    def _sized(self, data: Data, templates: Array) -> Sized:
        free = np.c_[self.free, self.template(0.0), self._spill]
        posterior = self._residuals.posterior(data, free, ROUGH)
        return fit_size(posterior, templates)

    def drift_size(self) -> Measured:
        """The rms drift of ln d that these data show."""
        return self._sized(replace(self.data, nuisances={}), self.data.nuisances["drift"][0]).size

    def systematic(self) -> tuple[Measured, Array]:
        """The rms offset of ln d across the sky, and the data's response to each calibration error.

        That has the shape (galaxy, mode), and is for one standard deviation.
        """
        size, modes, _ = self._sized(self.data, sky_templates(self.model, self.survey.direction))
        relation = calibration_templates(self.model, self.survey.catalog)
        return size, np.c_[size.value * modes[: len(relation)], relation]
