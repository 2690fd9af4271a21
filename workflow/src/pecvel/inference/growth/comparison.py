"""The velocity-gravity comparison: the amplitude of a predicted flow in measured distances.

The smoothed prediction serves only to weight the galaxies (it is an instrumental variable). The
data and the unsmoothed prediction are then averaged alike, so smoothing picks the scales that are
compared, and does not bias the amplitude.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.polynomial import Polynomial
from scipy.optimize import root_scalar

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.preparation import lacks_selection_correction
from pecvel.catalogs.schema import DIMENSION, column, directions, surveys_of
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.placements import PLACEMENTS, place
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.survey import Survey, survey_depth
from pecvel.indicators.checks import Array
from pecvel.inference.growth.methods import MARGIN, METHODS, Placed, spill
from pecvel.inference.growth.noise import Noise, fit_noise
from pecvel.inference.growth.residuals import CELL, Residuals
from pecvel.inference.widths import Measured

FEWEST_GALAXIES = 100
_ACCURACY, _FLOW_ACCURACY = 0.02, 2e-4
"""Of the weights. Correlations cancel nearly all of a uniform flow's, so those need more."""
_RADIUS = 200.0
"""[Mpc/h] within which the residuals' covariance is resolved."""


def overlap(catalog: xr.Dataset, gravity: Gravity) -> xr.Dataset:
    """A prepared catalogue without outliers, and those whose redshift is not well in the grid."""
    s, direction = column(catalog, "redshift_distance"), directions(catalog)
    ends = (np.maximum(s + side * MARGIN, 0.1)[:, None] * direction for side in (-1, 1))
    inside = np.logical_and(*map(gravity.covers, ends))
    if (count := np.sum(inside & ~catalog["outlier"].values)) < FEWEST_GALAXIES:
        cause = "lie within the density grid" if not inside.all() else "pass the cuts"
        raise InputError(
            f"only {count} of the catalogue's {len(s)} objects {cause}, too few to fit the growth "
            f"rate (it takes {FEWEST_GALAXIES})"
        )
    return drop(catalog, {"beyond the grid": ~inside, "outlier": catalog["outlier"].values})


def _smooth_counts(s: Array) -> Callable[[Array], Array]:
    """P(r) up to a constant, as a cubic in ln r through the counts of redshifts `s` [Mpc/h]."""
    number, edges = np.histogram(np.log(np.maximum(s, 1)), 20)
    middle = (edges[1:] + edges[:-1]) / 2
    curve = Polynomial.fit(middle, np.log(number + 0.5) - middle, 3, w=np.sqrt(number + 0.5))

    def counts(r: Array) -> Array:
        log_r = np.log(r)
        inside = np.clip(log_r, edges[0], edges[-1])
        return np.exp(curve(inside) + np.clip(curve.deriv()(inside), -6, 2) * (log_r - inside))

    return counts


@dataclass(frozen=True)
class Fit:
    """The factor on the grid's velocity, the data that it predicts, and their derivative by it.

    `free` holds the terms that were marginalised.
    """

    amplitude: Measured
    prediction: Array
    gain: Array
    free: Array


class Comparison:
    """One placement of a catalogue from `overlap`, against a grid.

    `values` [Mpc/h] = `response` × (amplitude × V + external flow) + zero point + noise.
    """

    def __init__(
        self, survey: Survey, gravity: Gravity, residuals: Residuals, placement: str
    ) -> None:
        self.survey, self.gravity, self._residuals = survey, gravity, residuals
        # None of these placements draws a random number.
        rng = np.random.default_rng(0)
        assumptions = survey.assumptions(PLACEMENTS[placement].needs_prior)
        at = np.maximum(place(placement, survey.catalog, assumptions, rng).coordinate, 0)
        model = data_model(placement, survey, rng)
        # A measured distance can put a galaxy off the grid. Nothing is read there, and its noise
        # is made so large that it has no weight.
        self.inside = gravity.covers(survey.direction * at[:, None])
        self.at = np.where(self.inside, at, column(survey.catalog, "redshift_distance"))
        self.values, self._rows = model.data.values, model.data.operator
        flows = survey.noise(np.zeros_like(at), at, np.zeros(1))
        self._distance_variance = np.where(self.inside, model.data.variance - flows, 1e12)
        # The main survey's zero point is everyone's, and each other survey has an offset from it.
        member = surveys_of(survey.catalog)[1]
        own = np.c_[np.ones(len(at)), member[:, None] == np.argsort(-np.bincount(member))[1:]]
        flow = survey.response[:, None] * survey.direction
        self.free = np.c_[flow, -model.leverage[:, None] * own]
        self._weights: dict[tuple[float, bool], tuple[Array, float]] = {}

    def template(self, smoothing: float) -> Array:
        """The data that the grid's velocity gives after this Gaussian `smoothing` [Mpc/h]."""
        velocity = self.gravity.radial_velocity(self.survey.direction, self.at, smoothing)
        return self.survey.response * velocity

    @cached_property
    def noise(self) -> Noise:
        """The scatter about a first fit that takes the galaxies as independent."""
        terms, keep = np.c_[self.free, self.template(0.0)], self.inside
        columns = (self.values, terms, self._distance_variance, self.survey.response)
        return fit_noise(*(values[keep] for values in columns))

    @cached_property
    def variance(self) -> Array:
        """Of each datum's independent noise [(Mpc/h)²]."""
        motion = self.survey.response * self.noise.sigma_v.value
        return self.noise.error_scale**2 * self._distance_variance + motion**2

    def weigh(self, vector: Array, free: Array, accuracy: float) -> Array:
        """C⁻¹ `vector`, made orthogonal to the columns of `free`."""
        return self._residuals.weigh(self._rows, self.variance, free, vector, accuracy)

    def fit(self, method: str, smoothing: float) -> Fit:
        """The factor on the grid's velocity, by a method that has this placement."""
        free, key = self.free, (smoothing, METHODS[method].spills)
        if METHODS[method].spills:
            free = np.c_[free, spill(self.gravity, self.survey.direction, self.at)]
        if key not in self._weights:
            if not (instrument := self.template(smoothing)).any():
                raise InputError("the grid predicts no flow among these galaxies; check its values")
            weight = self.weigh(instrument, free, _ACCURACY)
            self._weights[key] = weight, float(weight @ instrument)
        weight, variance = self._weights[key]
        survey, s = self.survey, column(self.survey.catalog, "redshift_distance")
        external, sigma_v = survey.direction @ self.noise.flow, self.noise.sigma_v.value
        predict = METHODS[method].predict(
            self.gravity,
            Placed(
                survey.direction, self.at, survey.response, _smooth_counts(s), sigma_v, external
            ),
        )

        def surplus(amplitude: float) -> float:
            return float(weight @ (self.values - predict(amplitude)))

        root = root_scalar(surplus, x0=1.0, x1=0.8, xtol=1e-5, maxiter=30)
        gain = (predict(root.root + 0.01) - predict(root.root - 0.01)) / 0.02
        if not (root.converged and variance > 0 and weight @ gain > 0):
            raise InputError("the fit of the growth rate did not converge; check both catalogues")
        amplitude = Measured(root.root, np.sqrt(variance) / (weight @ gain))
        return Fit(amplitude, predict(root.root), gain, free)

    def free_terms(self, fit: Fit) -> tuple[Array, Array]:
        """The amplitudes of `fit.free`, and their errors.

        They start with the external flow's components [km/s] and the amount by which ln d is high.
        """
        found = []
        for index, term in enumerate(fit.free.T):
            weight = self.weigh(term, np.delete(fit.free, index, axis=1), _FLOW_ACCURACY)
            precision = weight @ term
            carried = weight @ fit.gain / precision * fit.amplitude.error
            value = weight @ (self.values - fit.prediction) / precision
            found.append((value, np.sqrt(1 / precision + carried**2)))
        values, errors = np.transpose(found)
        return values, errors


def _check_relation(catalog: xr.Dataset, placement: str) -> None:
    if catalog.attrs["relation"] == "corrected" and placement != "distance":
        raise InputError("distances corrected for Malmquist bias suit only the method `distance`")
    if placement != "mean-distance" and lacks_selection_correction(catalog):
        raise InputError(
            "forward distances need their selection correction; make them with pecvel calibrate"
        )


class Comparisons:
    """A prepared catalogue against a grid, by any method. They share all that they can."""

    def __init__(
        self,
        catalog: xr.Dataset,
        gravity: Gravity,
        power: Spectrum,
        growth_rate: float,
    ) -> None:
        if not np.isfinite(gravity.grid["galaxy_sigma8"]):
            raise InputError("a density grid gives fσ8 only with its --galaxy-sigma8")
        self.catalog, self.gravity = overlap(catalog, gravity), gravity
        radius = min(gravity.grid.attrs.get("reach", _RADIUS), 2 * _RADIUS)
        prior = Prior(power, growth_rate, radius, CELL, survey_depth(self.catalog))
        # Losing the galaxies beyond the grid is a redshift cut, of which P(r|d) must know.
        highest = float(column(self.catalog, "cz_cmb").max())
        self._survey = Survey(self.catalog.assign_attrs(cz_max=highest), prior)
        self._residuals = Residuals(gravity, prior)
        self._placed: dict[str, Comparison] = {}

    def __len__(self) -> int:
        return self.catalog.sizes[DIMENSION]

    def __getitem__(self, method: str) -> Comparison:
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        placement = METHODS[method].placement
        _check_relation(self.catalog, placement)
        if placement not in self._placed:
            self._placed[placement] = Comparison(
                self._survey, self.gravity, self._residuals, placement
            )
        return self._placed[placement]
