"""The velocity-gravity comparison: the amplitude of a predicted flow in measured distances.

The smoothed prediction serves only to weight the galaxies (it is an instrumental variable). The
data and the unsmoothed prediction are then averaged alike, so smoothing picks the scales that are
compared, and does not bias the amplitude.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import root_scalar
from scipy.sparse import csr_array

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.radial import smooth_counts
from pecvel.fields.scatter.model import membership
from pecvel.fields.scatter.zero_points import (
    ZERO_POINT_WIDTH,
    Drift,
    calibration_templates,
    fit_size,
    sky_templates,
)
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.estimators import ESTIMATORS
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Nuisance, Whitening
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.survey import Survey
from pecvel.growth import methods
from pecvel.growth.residuals import Residuals, weigh
from pecvel.growth.settings import METHODS

_ACCURACY, _FLOW_ACCURACY = 0.02, 2e-4
"""Of the weights. Correlations cancel nearly all of a uniform flow's, so those need more."""
_SIZE_ACCURACY = 0.015


@dataclass(frozen=True)
class AmplitudeFit:
    """The factor on the grid's velocity, the data that it predicts, and their derivative by it.

    `free` holds the terms that were marginalised, and `weight` the factor's response to data.
    `echo` is each datum's covariance with the factor.
    """

    amplitude: Measured
    prediction: Array
    gain: Array
    free: Array
    weight: Array
    echo: Array


class AmplitudeErrors(NamedTuple):
    """An amplitude's independent standard errors.

    They come from the objects' `own` distance errors and random motions, the `field` that the grid
    misses, the zero points' `drift`, and the `calibration` across the sky and of a fitted relation.
    """

    own: float
    field: float
    drift: float
    calibration: float


class Comparison:
    """One placement of a catalogue from `clean`, against a grid.

    A datum [Mpc/h] is `response` × (amplitude × V + external flow) + zero point + drift + noise.
    `sky` is the rms offset of ln d across the sky.
    """

    def __init__(
        self, survey: Survey, gravity: Gravity, placement: str, drift: Drift, sky: float
    ) -> None:
        self.survey, self.gravity, self.sky = survey, gravity, sky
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
        self._solvers: dict[bool, Posterior] = {}
        self._weights: dict[tuple[float, bool], tuple[Array, Array]] = {}

    def template(self, smoothing: float) -> Array:
        """The data that the grid's velocity gives after this Gaussian `smoothing` [Mpc/h]."""
        velocity = self.gravity.radial_velocity(self.survey.direction, self.at, smoothing)
        if not velocity.any():
            raise InputError("the grid predicts no flow among these galaxies; check its values")
        return self.survey.response * velocity

    @cached_property
    def _residuals(self) -> Residuals:
        return Residuals(self.gravity, self.survey.prior)

    @property
    def spill(self) -> Array:
        """The shape of what random motions add to the data, as they empty dense regions."""
        return methods.spill(self.gravity, self.survey.direction, self.at)

    @cached_property
    def sky_templates(self) -> Array:
        """The data's response to each mode of an offset across the sky, for an rms of 1 in ln d."""
        return sky_templates(self.model, self.survey.direction)

    def _plain(self) -> tuple[Array, Array]:
        """The data at no amplitude, and columns that they are linear in; the amplitude's first."""
        return np.zeros(len(self.at)), self.template(0.0)[:, None]

    def _weighed(self) -> Data:
        """The data with all that the amplitude's weights allow for."""
        return self.data

    def _prediction(self, method: str) -> methods.Prediction:
        survey, s = self.survey, column(self.survey.catalog, "redshift_distance")
        placed = survey.direction, self.at, survey.response, smooth_counts(s), survey.sigma_v
        predictor = getattr(methods, METHODS[method].prediction)
        return predictor(self.gravity, methods.PlacedGalaxies(*placed))

    def _independent_fit(self) -> tuple[Array, Array, Array]:
        """The amplitudes of `free` and of the columns of `_plain`, the drift and the residuals."""
        (offset, columns), data = self._plain(), self.data
        terms, noise = np.c_[self.free, columns], Whitening(data.noise, data.nuisances)
        best = np.linalg.lstsq(noise.apply(terms), noise.apply(data.values - offset))[0]
        left = data.values - offset - terms @ best
        drift = noise.terms @ noise.fit(left)
        return best.astype(float), drift, left - drift

    @cached_property
    def first_fit(self) -> tuple[Array, Array]:
        """With the galaxies taken as independent: each one's drift and residual [Mpc/h]."""
        return self._independent_fit()[1:]

    def fit(self, method: str, smoothing: float) -> AmplitudeFit:
        """The factor on the grid's velocity, by a method that has this placement."""
        spills = METHODS[method].spills
        free = np.c_[self.free, self.spill] if spills else self.free
        # One solver serves all smoothings, since each solve starts from what the others found.
        if spills not in self._solvers:
            self._solvers[spills] = self._residuals.posterior(self._weighed(), free, _ACCURACY)
        if (key := (smoothing, spills)) not in self._weights:
            instrument = self.template(smoothing)
            self._weights[key] = weigh(self._solvers[spills], instrument[:, None])[:, 0], instrument
        (weight, instrument), predict = self._weights[key], self._prediction(method)

        def surplus(amplitude: float) -> float:
            return float(weight @ (self.data.values - predict(amplitude)))

        root = root_scalar(surplus, x0=1.0, x1=0.8, xtol=1e-5, maxiter=30)
        gain = (predict(root.root + 0.01) - predict(root.root - 0.01)) / 0.02
        variance, scale = weight @ instrument, weight @ gain
        if not (root.converged and variance > 0 and scale > 0):
            raise InputError("the fit of the growth rate did not converge; check both catalogues")
        amplitude = Measured(root.root, float(np.sqrt(variance) / scale))
        return AmplitudeFit(
            amplitude, predict(root.root), gain, free, weight / scale, instrument / scale
        )

    def errors(self, fit: AmplitudeFit) -> AmplitudeErrors:
        """What a `fit`'s amplitude owes to each cause."""
        shared = {
            name: float(np.linalg.norm(fit.weight @ templates)) * width
            for name, (templates, width) in self._weighed().nuisances.items()
        }
        own = float(np.sqrt(self.data.noise.covariance(fit.weight[:, None])[0, 0]))
        field = fit.amplitude.error**2 - own**2 - sum(part**2 for part in shared.values())
        calibration = float(np.linalg.norm(fit.weight @ self.systematic()))
        return AmplitudeErrors(own, np.sqrt(max(field, 0)), shared["drift"], calibration)

    def free_terms(self, fit: AmplitudeFit) -> tuple[Array, Array, Array]:
        """The amplitudes of `fit.free`, their covariance, and the weights (galaxy, term) for them.

        They start with the external flow's components [km/s] and each survey's excess in ln d.
        """
        solved = weigh(
            self._residuals.posterior(self.data, fit.free[:, :0], _FLOW_ACCURACY), fit.free
        )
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

    def _size(self, data: Data, templates: Array) -> Measured:
        offset, columns = self._plain()
        data, free = replace(data, values=data.values - offset), np.c_[self.free, columns]
        return fit_size(self._residuals.posterior(data, free, _SIZE_ACCURACY), templates).size

    def drift_size(self) -> Measured:
        """The rms drift of ln d that these data show."""
        return self._size(replace(self.data, nuisances={}), self.data.nuisances["drift"][0])

    def sky_size(self) -> Measured:
        """The rms offset of ln d across the sky that they show."""
        return self._size(self.data, self.sky_templates)

    def systematic(self) -> Array:
        """The data's response (galaxy, mode) to each calibration error of one sigma."""
        relation = calibration_templates(self.model, self.survey.catalog)
        return np.c_[self.sky * csr_array(self.sky_templates).toarray(), relation]
