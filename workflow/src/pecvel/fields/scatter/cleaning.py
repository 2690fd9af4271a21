"""A catalogue's noise, fitted in turn with whatever predicts its velocities."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import xarray as xr
from scipy.sparse import diags_array
from scipy.special import exprel

from pecvel.catalogs.preparation import aligned_distance, distance_kind
from pecvel.catalogs.rescaling import rescaled
from pecvel.catalogs.schema import DIMENSION, column, surveys_of, variable
from pecvel.core.checks import Array
from pecvel.cosmology.distances import velocity_response
from pecvel.errors import unconverged
from pecvel.fields.scatter.model import (
    LEFT_OUT,
    ErrorModel,
    GivenErrors,
    Scatter,
    fit_noise,
    membership,
)
from pecvel.fields.scatter.zero_points import ZERO_POINT_WIDTH
from pecvel.fields.wiener.data import DataModel
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.survey import LOCAL, Survey

_FEWEST_LOCAL = 20
_MOST_ROUNDS = 20
_LEAST_WEIGHT = 1e-3


class Cleaned(NamedTuple):
    """The `catalog` to fit, which has the rows `kept`; and every row's `inlier_probability`.

    Its errors have the factors of `noise`, and its `survey_index` points into `surveys`. Objects
    within `LOCAL` have the σ_v of `local`, unless that is None.
    """

    catalog: xr.Dataset
    kept: np.ndarray
    inlier_probability: Array
    noise: ErrorModel
    local: ErrorModel | None
    surveys: list[str]

    @property
    def outlier(self) -> np.ndarray:
        """The rows that were left out as outliers."""
        return self.inlier_probability < LEFT_OUT

    def only(self, rows: np.ndarray) -> "Cleaned":
        """With only some `rows` of `catalog` kept."""
        kept = self.kept.copy()
        kept[kept] = rows
        return self._replace(catalog=self.catalog.isel({DIMENSION: rows}), kept=kept)


class Judged(NamedTuple):
    """What a prediction leaves of the data of `model`, and that prediction's `variance`.

    `motion_scale` is each object's random motion over σ_v.
    """

    survey: Survey
    model: DataModel
    residual: Array
    variance: Array | float = 0.0
    motion_scale: Array | float = 1.0

    @classmethod
    def given_others(
        cls,
        survey: Survey,
        model: DataModel,
        noise: Noise,
        own: Array,
        variance: Array | float = 0.0,
    ) -> Self:
        """For residuals from which `noise.own` took the errors that objects share."""
        left = model.distance_variance - (noise.variance - noise.own_variance)
        return cls(survey, model._replace(distance_variance=np.maximum(left, 0)), own, variance)


class _State(NamedTuple):
    """The noise, each object's chance of being normal, and the neighbours' own noise, if any."""

    noise: ErrorModel
    inlier: Array
    local: ErrorModel | None

    def applied(self, catalog: xr.Dataset, neighbour: np.ndarray) -> xr.Dataset:
        scale = self.noise.error_scale[0][catalog["survey_index"].values]
        d, corrected = column(catalog, "distance"), column(catalog, "corrected_distance")
        colder = (self.local or self.noise).sigma_v.value / self.noise.sigma_v.value
        return catalog.assign(
            sigma_ln=variable("sigma_ln", scale * column(catalog, "sigma_ln")),
            # Every correction to ln d is proportional to the variance.
            corrected_distance=variable("corrected_distance", d * (corrected / d) ** scale**2),
            inlier_probability=(DIMENSION, np.maximum(self.inlier, _LEAST_WEIGHT)),
            motion_scale=(DIMENSION, np.where(neighbour, colder, 1)),
        )


def _scatter(judged: Judged, noise: ErrorModel) -> Scatter:
    survey, model, residual, unknown, motion_scale = judged
    index = survey.catalog["survey_index"].values
    stated = np.sqrt(model.distance_variance) / noise.error_scale[0][index]
    per_log = _per_log(column(survey.catalog, "redshift_distance"), model.leverage)
    return Scatter(residual, stated, survey.response * motion_scale, per_log, index, unknown)


def about_hubble_flow(catalog: xr.Dataset, flow_variance: float) -> Scatter:
    """As `_scatter` of the hybrid data, but with no prediction, and so for any distance at all."""
    s, d = column(catalog, "redshift_distance"), aligned_distance(catalog)
    scale = np.where(s > LOCAL, s, d)
    residual = np.where(s > LOCAL, s * np.log(scale / d), s - d)
    response = velocity_response(column(catalog, "cz_cmb"), catalog.attrs["omega_m"])
    error, index = scale * column(catalog, "sigma_ln"), catalog["survey_index"].values
    unknown = flow_variance * response**2
    return Scatter(residual, error, response, _per_log(s, scale), index, unknown)


def _per_log(s: Array, scale: Array) -> Array:
    """A neighbour's datum is s − d, which is ln(s/d) times the logarithmic mean of the two."""
    s = np.maximum(s, 1)
    return -s * exprel(np.log(scale / s))


def _refitted(
    scatter: Scatter, noise: ErrorModel, given: GivenErrors, neighbour: np.ndarray
) -> _State:
    """Zero points are free once more, since outliers may have moved them."""
    member = membership(scatter.survey, len(noise.error_scale[0]))
    terms = diags_array(ZERO_POINT_WIDTH * scatter.per_log) @ member
    noise, offsets = fit_noise(scatter.only(~neighbour), noise, given, terms[~neighbour])
    left = scatter._replace(residual=scatter.residual - terms @ offsets)
    inlier, local = noise.inlier_probability(left), None
    if neighbour.any():
        near = left.only(neighbour)
        near = near._replace(
            error=near.error * noise.error_scale[0][near.survey], survey=0 * near.survey
        )
        local = fit_noise(
            near, ErrorModel.usual(), GivenErrors(None, 1, noise.outlier_share.value)
        )[0]
        inlier[neighbour] = local.inlier_probability(near)
    return _State(noise, inlier, local)


def _neighbours(catalog: xr.Dataset, given: GivenErrors) -> np.ndarray:
    """The objects whose σ_v is fitted apart from the others'.

    They would decide it, though they show one region, which need not be typical. Ours is cold.
    """
    near = np.maximum(*(column(catalog, n) for n in ("redshift_distance", "distance"))) < LOCAL
    return near & (given.sigma_v is None and min(near.sum(), (~near).sum()) >= _FEWEST_LOCAL)


def clean(
    catalog: xr.Dataset,
    given: GivenErrors,
    flow_variance: float,
    judge: Callable[[xr.Dataset, float], Judged],
) -> Cleaned:
    """The noise of a prepared catalogue, about the prediction that `judge` makes.

    `judge` gets σ_v [km/s], and the catalogue as the noise so far corrects it, with distances that
    suit a placement at the redshift. The first round, and objects that `prepare` flagged, have only
    the Hubble flow, about which velocities have the `flow_variance` [(km/s)²].
    """
    names, index = surveys_of(catalog)
    catalog, sane = catalog.assign(survey_index=(DIMENSION, index)), ~catalog["outlier"].values
    # At a fixed measured distance, clustering would pass for less scatter.
    fair = catalog if distance_kind(catalog) == "unbiased" else rescaled(catalog)
    scatter, neighbour = about_hubble_flow(fair, flow_variance), _neighbours(fair, given)
    state = _refitted(scatter, ErrorModel.usual(len(names)), given, neighbour)
    earlier = []
    for _ in range(_MOST_ROUNDS):
        sample, before = state.applied(fair, neighbour).isel({DIMENSION: sane}), state.noise
        judged = _scatter(judge(sample, before.sigma_v.value), before)
        for whole, part in zip(scatter, judged, strict=True):
            np.asarray(whole)[sane] = part
        noise, inlier, local = state = _refitted(scatter, before, given, neighbour)
        earlier.append(before)
        # Objects change sides of the hybrid's crossover, so the rounds may end in a small cycle.
        if any(map(noise.is_near, earlier)):
            kept = sane & (inlier >= LEFT_OUT)
            sample = state.applied(catalog, neighbour).isel({DIMENSION: kept})
            return Cleaned(sample, kept, inlier * sane, noise, local, list(map(str, names)))
    raise unconverged("the distance errors")
