"""The data models: what each estimator takes as a galaxy's datum, and what that datum reads.

Data are lengths [Mpc/h]. Each entry of `ESTIMATORS` has the function of its name here.
"""

from functools import partial

import numpy as np
import xarray as xr
from numpy.random import Generator

from pecvel.catalogs.correlations import is_correlated
from pecvel.catalogs.preparation import distance_kind
from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.fields.placements import PLACEMENTS, crossover_distance, place
from pecvel.fields.radial import smooth_counts
from pecvel.fields.redshift_posterior import MARGIN, RedshiftPosterior, dispersion, relative_density
from pecvel.fields.wiener.data import Data, DataModel, joined
from pecvel.fields.wiener.estimators import ESTIMATORS
from pecvel.fields.wiener.monopole import with_redshift_monopole
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.sightlines import Weights
from pecvel.fields.wiener.survey import LOCAL, Survey, survey_depth
from pecvel.indicators.malmquist import logarithmic_slope

_NEAREST_LOGARITHM = 3.0
"""The redshift coordinate [Mpc/h] below which ln s means nothing, as s is mostly velocity."""


def _ordinary(
    survey: Survey, at: Array, values: Array, variance: Array, leverage: Array
) -> DataModel:
    """Eq 55: each datum reads the velocity at one point."""
    operator = Sightlines(survey.prior, survey.direction, at, velocity=survey.response)
    noise = survey.correlated(survey.noise(variance, at, np.zeros(1)), variance)
    return DataModel(Data(operator, values, noise), leverage, at, variance)


def _placed(name: str, survey: Survey, rng: Generator) -> tuple[Array, Array]:
    """A placement's datum and coordinate."""
    placed = place(name, survey.catalog, survey.assumptions(PLACEMENTS[name].needs_prior), rng)
    return placed.velocity / HUBBLE, placed.coordinate


def _with_measured_distance(placement: str, survey: Survey, rng: Generator) -> DataModel:
    """The ordinary filter on s − d, at a placement that is s or d for each galaxy."""
    return _measured_at(survey, *_placed(placement, survey, rng))


def _measured_at(survey: Survey, values: Array, at: Array) -> DataModel:
    s, sigma = column(survey.catalog, "redshift_distance"), column(survey.catalog, "sigma_ln")
    d = column(survey.catalog, "corrected_distance")
    # At fixed s, the logarithm has Gaussian errors whose size does not depend on the draw.
    logarithmic = (at == s) & (s > _NEAREST_LOGARITHM)
    scale = np.where(logarithmic, s, d)
    values = np.where(logarithmic, s * (np.log(scale / d) - sigma**2 / 2), values)
    return _ordinary(survey, np.maximum(at, 0), values, (scale * sigma) ** 2, scale)


def _with_inferred_distance(
    placement: str, scatters: int, survey: Survey, rng: Generator
) -> DataModel:
    """The ordinary filter at a distance from P(r|d), whose error is √scatters posterior widths."""
    weights = survey.weights()
    values, at = _placed(placement, survey, rng)
    values = values - weights.cut_offset
    variance, leverage = scatters * weights.variance, _leverage(survey, weights)
    return _allowing_for_cut(survey, _ordinary(survey, at, values, variance, leverage))


hybrid = partial(_with_measured_distance, "hybrid")
redshift = partial(_with_measured_distance, "redshift")
distance = partial(_with_measured_distance, "distance")
mean_distance = partial(_with_inferred_distance, "mean-distance", 1)
sampled_distance = partial(_with_inferred_distance, "sampled-distance", 2)


def given_gravity(survey: Survey, rng: Generator) -> DataModel:
    """Each galaxy at the mean of P(r|s), under the flow and density of a redshift survey.

    What that distribution adds to the datum, beyond the flow at its mean, is taken out. A galaxy's
    own distance has no say in its place, or its error would move it; only our nearest neighbours,
    whose redshifts are mostly velocity, are put at d.
    """
    if survey.gravity is None:
        raise InputError("this estimator needs a redshift survey")
    (flow, bias), s = survey.gravity, column(survey.catalog, "redshift_distance")
    values, d = _placed("distance", survey, rng)
    model = _measured_at(survey, values, np.where(far := s > LOCAL, s, d))
    nodes, response = RedshiftPosterior(survey.direction[far], s[far]), survey.response[far]
    density = relative_density(bias * nodes.read(flow.density))
    # The fit of the counts is wild near the observer, where no selection has set in yet.
    slope = np.minimum(logarithmic_slope(smooth_counts(s), np.maximum(nodes.s, 2 * MARGIN)), 2)
    shift = response[:, None] * nodes.read(flow.radial_velocity)
    weights = nodes.weights(
        density * nodes.r**slope, shift, response[:, None] * dispersion(density)
    )
    at, values = model.at.copy(), model.data.values.copy()
    at[far] = np.sum(weights * nodes.r, axis=1)
    there = response * flow.radial_velocity(nodes.direction * at[far, None])
    values[far] -= np.sum(weights * nodes.s * np.log(nodes.s / nodes.r), axis=1) - there
    return _ordinary(survey, at, values, model.distance_variance, model.leverage)


def true(survey: Survey, rng: Generator) -> DataModel:
    """The ordinary filter on the measured s − d, at the true r. Only a mock allows it."""
    r, sigma = column(survey.catalog, "true_distance"), column(survey.catalog, "sigma_ln")
    error = r * (np.log(r / column(survey.catalog, "corrected_distance")) - sigma**2 / 2)
    return _ordinary(survey, r, _placed("true", survey, rng)[0] + error, (r * sigma) ** 2, r)


def _leverage(survey: Survey, weights: Weights) -> Array:
    """dr̄/dln d."""
    return weights.variance / (weights.mean * column(survey.catalog, "sigma_ln") ** 2)


def _allowing_for_cut(survey: Survey, model: DataModel) -> DataModel:
    return model._replace(data=model.data.marginalising(**survey.cut_terms()))


def _along_sightlines(survey: Survey, weights: Weights, bias: float) -> DataModel:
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
    data = Data(operator, values, Noise(noise))
    return DataModel(data, _leverage(survey, weights), weights.mean, weights.variance)


def modified(survey: Survey, rng: Generator) -> DataModel:
    """The paper's filter (eqs 56-61), with its mean removed and its diagonal put right."""
    return _allowing_for_cut(survey, _along_sightlines(survey, survey.weights(survey.density), 0.0))


def first_order_coupled(survey: Survey, rng: Generator) -> DataModel:
    """The modified filter with n(r) = 1 + bias·δ, tied by gravity to the velocity itself."""
    return _allowing_for_cut(survey, _along_sightlines(survey, survey.weights(), survey.bias))


def coupled(survey: Survey, rng: Generator) -> DataModel:
    """`first_order_coupled`, freed of its outflow and of the need to know the selection."""
    weights = survey.weights()
    along = _along_sightlines(survey, weights, survey.bias)
    placed = hybrid(survey, rng)
    data, shells = with_redshift_monopole(along.data, weights, placed.data, placed.at)
    return along._replace(data=data, shells=shells * placed.leverage)


def check_suited(catalog: xr.Dataset, estimator: str, word: str = "estimator") -> None:
    """Refuse an `estimator` that would take this catalogue's kind of distances for another."""
    if ESTIMATORS[estimator].needs_selection and is_correlated(catalog):
        raise InputError(
            f"the {word} {estimator} infers each distance by itself, so it cannot take errors that "
            f"objects share; leave out --covariance, or use another --{word} and inverse distances"
        )
    if (kind := distance_kind(catalog)) in ESTIMATORS[estimator].suits:
        return
    if kind == "corrected":
        raise InputError(
            "distances that are already corrected for Malmquist bias are unbiased only where they "
            f"put a galaxy, and this {word} does not suit them; leave out --{word}"
        )
    raise InputError(
        f"this {word} needs the selection S(d) of a forward relation, which the catalogue does "
        f"not give; leave out --{word}, or make the distances with pecvel calibrate"
    )


def estimator_depth(catalog: xr.Dataset, estimator: str, sigma_v: float) -> float:
    """How far [Mpc/h] the estimator reads the field, with room for the zero points to move."""
    if ESTIMATORS[estimator].needs_selection or ESTIMATORS[estimator].needs_truth:
        return 1.5 * survey_depth(catalog)
    s, d = column(catalog, "redshift_distance"), column(catalog, "corrected_distance")
    if ESTIMATORS[estimator].reads != "d":
        d = d[s < crossover_distance(sigma_v, column(catalog, "sigma_ln"))]
    return max(1.01 * s.max() + MARGIN * ESTIMATORS[estimator].needs_gravity, 2 * d.max(initial=0))


def data_model(name: str, survey: Survey, rng: Generator) -> DataModel:
    """The data of the estimator called `name`."""
    if name not in ESTIMATORS:
        raise InputError(f"unknown estimator {name!r}; choose from {', '.join(ESTIMATORS)}")
    model = globals()[name.replace("-", "_")]
    if not ESTIMATORS[name].needs_selection or len(parts := survey.parts()) == 1:
        return model(survey, rng)
    return joined([model(survey.only(rows), rng) for rows in parts], parts)
