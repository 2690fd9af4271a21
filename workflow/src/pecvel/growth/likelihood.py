"""The default method: each object's distance is marginalised along its line of sight.

P(ln d|s) = ∫ P(ln d|r) P(r|s) dr, where P(r|s) is eq 44 with the grid's density and flow. The
distance error is the wider factor, so the result is taken as the normal distribution with its mean
and variance. The field's errors and the zero points can then be integrated out exactly.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import column, directions
from pecvel.core.checks import Array, Index
from pecvel.cosmology.distances import velocity_response
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.radial import smooth_counts
from pecvel.fields.redshift_posterior import MARGIN, RedshiftPosterior, dispersion
from pecvel.fields.scatter.zero_points import Drift, calibration_templates
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Nuisance
from pecvel.fields.wiener.survey import Survey
from pecvel.growth.comparison import Comparison
from pecvel.growth.methods import Prediction
from pecvel.indicators.malmquist import logarithmic_slope


class GridResponse(NamedTuple):
    """How objects follow a kind of grid.

    It misplaces them by `blur` [km/s] at the mean density, and they move `slope` times as fast as
    it predicts for the true fσ8.
    """

    blur: float
    slope: float


SURVEY_GRID, OWN_GRID = GridResponse(170.0, 1.03), GridResponse(0.0, 1.0)
"""The first is calibrated on mock galaxies; docs/growth.md says how."""
_PLACINGS = 3


class DatumMoments(NamedTuple):
    """Of each datum [Mpc/h] under P(r|s), without its distance error.

    `flow` is the part of the `mean` that the grid's velocity gives, and `spill` the derivative of
    the mean by the exponent of the density.
    """

    mean: Array
    variance: Array
    flow: Array
    spill: Array


class Whereabouts(NamedTuple):
    """What a grid says along each object's line of sight, at the nodes of a `RedshiftPosterior`.

    `velocity` is in km/s, `density` is over its mean, and `counts` is r² S(r).
    """

    direction: Array
    s: Array
    response: Array
    velocity: Array
    density: Array
    counts: Array

    @classmethod
    def of(cls, gravity: Gravity, catalog: xr.Dataset) -> Self:
        """For a prepared catalogue that lies well within the grid."""
        toward, s = directions(catalog), column(catalog, "redshift_distance")
        nodes = RedshiftPosterior(toward, s)
        each = np.repeat(toward, nodes.r.shape[1], axis=0)
        velocity = gravity.radial_velocity(each, nodes.r.ravel()).reshape(nodes.r.shape)
        # The fit of the counts is wild near the observer, where no selection has set in yet.
        slope = np.minimum(logarithmic_slope(smooth_counts(s), np.maximum(nodes.s, MARGIN)), 2)
        response = velocity_response(column(catalog, "cz_cmb"), catalog.attrs["omega_m"])
        density = nodes.read(gravity.density_or_mean)
        return cls(toward, s, response, velocity, density, (nodes.r / nodes.s) ** slope)

    def only(self, rows: Index) -> "Whereabouts":
        """Those of some of the objects."""
        return Whereabouts(*(part[rows] for part in self))

    def moments(
        self, flow: Array, width: Array, logarithmic: np.ndarray | bool = True
    ) -> DatumMoments:
        """For a `flow` and random motions of rms `width` at each node [km/s].

        The datum is s ln(s/r) where it is `logarithmic`, and s − r elsewhere.
        """
        nodes, response = RedshiftPosterior(self.direction, self.s), self.response[:, None]
        weights = nodes.weights(self.counts * self.density, response * flow, response * width)
        logarithm = nodes.s * np.log(nodes.s / nodes.r)
        datum = np.where(np.reshape(logarithmic, (-1, 1)), logarithm, nodes.s - nodes.r)
        mean = np.sum(weights * datum, axis=1)
        centred = weights * (datum - mean[:, None])
        return DatumMoments(
            mean,
            np.sum(centred * datum, axis=1),
            self.response * np.sum(weights * self.velocity, axis=1),
            np.sum(centred * np.log(self.density), axis=1),
        )


class Marginalised(Comparison):
    """A comparison in which objects lie anywhere along `lines`, and not at one place.

    The exponent of the density in P(r|s), which is their own bias, is a free term. So are the
    coefficients of a fitted inverse relation. Offsets of rms `sky` in ln d across the sky are
    integrated out of the amplitude.
    """

    def __init__(
        self, survey: Survey, gravity: Gravity, drift: Drift, lines: Whereabouts, sky: float
    ) -> None:
        super().__init__(survey, gravity, "redshift", drift, sky)
        self._lines, self._from_redshifts = lines, gravity.grid.attrs.get("from_redshifts", 0)
        self._response = SURVEY_GRID if self._from_redshifts else OWN_GRID
        # A forward relation's modes follow the distance errors, and would fit those.
        if survey.catalog.attrs["relation"] == "inverse":
            self.free = np.c_[self.free, calibration_templates(self.model, survey.catalog)]
        weight = 1 / self.data.variance
        shape = dispersion(lines.density) / dispersion(np.ones(1))
        usual = np.sqrt(np.average(shape[:, shape.shape[1] // 2] ** 2, weights=weight))
        self._width = shape * np.hypot(survey.sigma_v / usual, self._response.blur)
        self._place(1.0, np.zeros(3))
        # σ_v stays the rms motion, of which dense places have more than their share.
        variance = self._moments.variance / survey.response**2
        self.motion_scale = np.sqrt(variance / np.average(variance, weights=weight))
        variance = self.model.distance_variance + survey.motion_variance * self.motion_scale**2
        noise = survey.correlated(variance / survey.weight, self.model.distance_variance)
        self.data = replace(self.data, noise=noise)
        for _ in range(0 if self._from_redshifts else _PLACINGS):
            terms = self._independent_fit()[0]
            self._place(terms[len(self.free.T)], terms[:3])

    def _under(self, amplitude: float, external: Array) -> DatumMoments:
        """With the external flow's share taken out of the mean, since that is a free term."""
        uniform = self.survey.direction @ external
        flow = amplitude * self._lines.velocity + uniform[:, None]
        found = self._lines.moments(flow, self._width, self.model.leverage == self.at)
        return found._replace(mean=found.mean - self.survey.response * uniform)

    def _place(self, amplitude: float, external: Array) -> None:
        self._placing, self._moments = (amplitude, external), self._under(amplitude, external)

    @property
    def spill(self) -> Array:
        """The data's derivative by the objects' bias."""
        return self._moments.spill

    def _plain(self) -> tuple[Array, Array]:
        mean, _, flow, _ = self._moments
        return mean - self._placing[0] * flow, np.c_[flow, self.spill]

    def _weighed(self) -> Data:
        return self.data.marginalising(sky=Nuisance(self.sky_templates, self.sky))

    def _prediction(self, method: str) -> Prediction:
        if not self._from_redshifts:
            return lambda amplitude: self._under(amplitude, self._placing[1]).mean
        # A survey's galaxies were moved from their redshifts by the grid's own flow, so that flow
        # finds an object's place among them, whatever the true one. Placing objects by the fitted
        # flow would pin those in clusters to the assumed growth rate.
        mean, _, flow, _ = self._moments
        return lambda amplitude: mean + (self._response.slope * amplitude - 1) * flow
