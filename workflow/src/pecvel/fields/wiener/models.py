"""The data models: what each estimator takes as a galaxy's datum, and what that datum reads.

Data are lengths [Mpc/h]. To add an estimator, write one function and enter it in `ESTIMATORS`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.fields.placements import PLACEMENTS, crossover_distance, place
from pecvel.fields.wiener.model import Model, joined
from pecvel.fields.wiener.monopole import with_redshift_monopole
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.sightlines import Weights
from pecvel.fields.wiener.solver import Data
from pecvel.fields.wiener.survey import Survey, survey_depth

_NEAREST_LOGARITHM = 3.0
"""The redshift coordinate [Mpc/h] below which ln s means nothing, as s is mostly velocity."""


def _ordinary(survey: Survey, at: Array, values: Array, variance: Array, leverage: Array) -> Model:
    """Eq 55: each datum reads the velocity at one point."""
    operator = Sightlines(survey.prior, survey.direction, at, velocity=survey.response)
    noise = survey.noise(variance, at, np.zeros(1))
    return Model(Data(operator, values, noise), leverage, at, variance)


def _placed(name: str, survey: Survey, rng: Generator) -> tuple[Array, Array]:
    """A placement's datum and coordinate."""
    placed = place(name, survey.catalog, survey.assumptions(PLACEMENTS[name].needs_prior), rng)
    return placed.velocity / HUBBLE, placed.coordinate


def _with_measured_distance(name: str) -> Callable[[Survey, Generator], Model]:
    """The ordinary filter on s − d, at a placement that is s or d for each galaxy."""

    def model(survey: Survey, rng: Generator) -> Model:
        values, at = _placed(name, survey, rng)
        s, sigma = column(survey.catalog, "redshift_distance"), column(survey.catalog, "sigma_ln")
        distance = column(survey.catalog, "corrected_distance")
        # At fixed s, the logarithm has Gaussian errors whose size does not depend on the draw.
        logarithmic = (at == s) & (s > _NEAREST_LOGARITHM)
        scale = np.where(logarithmic, s, distance)
        values = np.where(logarithmic, s * (np.log(scale / distance) - sigma**2 / 2), values)
        return _ordinary(survey, np.maximum(at, 0), values, (scale * sigma) ** 2, scale)

    return model


def _with_inferred_distance(name: str, scatters: int) -> Callable[[Survey, Generator], Model]:
    """The ordinary filter at a distance from P(r|d), whose error is √scatters posterior widths."""

    def model(survey: Survey, rng: Generator) -> Model:
        weights = survey.weights()
        values, at = _placed(name, survey, rng)
        values = values - weights.cut_offset
        variance, leverage = scatters * weights.variance, _leverage(survey, weights)
        return _allowing_for_cut(survey, _ordinary(survey, at, values, variance, leverage))

    return model


def at_true_distance(survey: Survey, rng: Generator) -> Model:
    """The ordinary filter on the measured s − d, at the true r. Only a mock allows it."""
    r, sigma = column(survey.catalog, "true_distance"), column(survey.catalog, "sigma_ln")
    error = r * (np.log(r / column(survey.catalog, "corrected_distance")) - sigma**2 / 2)
    return _ordinary(survey, r, _placed("true", survey, rng)[0] + error, (r * sigma) ** 2, r)


def _leverage(survey: Survey, weights: Weights) -> Array:
    """dr̄/dln d."""
    return weights.variance / (weights.mean * column(survey.catalog, "sigma_ln") ** 2)


def _allowing_for_cut(survey: Survey, model: Model) -> Model:
    return model._replace(data=model.data.marginalising(**survey.cut_terms()))


def _along_sightlines(survey: Survey, weights: Weights, bias: float) -> Model:
    """s − r̄(d) = ∫ w V dr + bias ∫ w (r − r̄) δ dr + noise."""
    operator = Sightlines(
        survey.prior,
        survey.direction,
        weights.radius,
        velocity=weights.each(survey.response) * weights.velocity_weight(),
        density=bias * weights.density_weight(),
        start=weights.start,
    )
    values = column(survey.catalog, "redshift_distance") - weights.mean
    noise = survey.noise(weights.variance, weights.mean, np.sqrt(weights.variance), bias)
    return Model(
        Data(operator, values, noise), _leverage(survey, weights), weights.mean, weights.variance
    )


def modified(survey: Survey, rng: Generator) -> Model:
    """The paper's filter (eqs 56-61), with its mean removed and its diagonal put right."""
    return _allowing_for_cut(survey, _along_sightlines(survey, survey.weights(survey.density), 0.0))


def first_order_coupled(survey: Survey, rng: Generator) -> Model:
    """The modified filter with n(r) = 1 + bias·δ, tied by gravity to the velocity itself."""
    return _allowing_for_cut(survey, _along_sightlines(survey, survey.weights(), survey.bias))


def coupled(survey: Survey, rng: Generator) -> Model:
    """`first_order_coupled`, freed of its outflow and of the need to know the selection."""
    weights = survey.weights()
    along = _along_sightlines(survey, weights, survey.bias)
    placed = data_model("hybrid", survey, rng)
    data, shells = with_redshift_monopole(along.data, weights, placed.data, placed.at)
    return along._replace(data=data, shells=shells * placed.leverage)


class Estimator(NamedTuple):
    """A data model, and whether it reads a mock's truth or needs a selection function."""

    model: Callable[[Survey, Generator], Model]
    needs_truth: bool = False
    needs_selection: bool = False


ESTIMATORS = {
    "hybrid": Estimator(_with_measured_distance("hybrid")),
    "redshift": Estimator(_with_measured_distance("redshift")),
    "distance": Estimator(_with_measured_distance("distance")),
    "mean-distance": Estimator(_with_inferred_distance("mean-distance", 1), needs_selection=True),
    "sampled-distance": Estimator(
        _with_inferred_distance("sampled-distance", 2), needs_selection=True
    ),
    "modified": Estimator(modified, needs_selection=True),
    "coupled": Estimator(coupled, needs_selection=True),
    "first-order-coupled": Estimator(first_order_coupled, needs_selection=True),
    "true": Estimator(at_true_distance, needs_truth=True),
}


def estimator_depth(catalog: xr.Dataset, estimator: str, sigma_v: float) -> float:
    """How far [Mpc/h] the estimator reads the field, with room for the zero points to move."""
    if ESTIMATORS[estimator].needs_selection or ESTIMATORS[estimator].needs_truth:
        return 1.5 * survey_depth(catalog)
    s, d = column(catalog, "redshift_distance"), column(catalog, "corrected_distance")
    if estimator != "distance":
        d = d[s < crossover_distance(sigma_v, column(catalog, "sigma_ln"))]
    return max(1.01 * s.max(), 2 * d.max(initial=0))


def data_model(name: str, survey: Survey, rng: Generator) -> Model:
    """The data of the estimator called `name`."""
    if name not in ESTIMATORS:
        raise InputError(f"unknown estimator {name!r}; choose from {', '.join(ESTIMATORS)}")
    model, _, needs_selection = ESTIMATORS[name]
    if not needs_selection or len(parts := survey.parts()) == 1:
        return model(survey, rng)
    return joined([model(survey.only(rows), rng) for rows in parts], parts)
