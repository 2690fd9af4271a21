"""From a prepared catalogue to the posterior: σ_v, then the zero points, then the field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from pecvel.catalogs.preparation import lacks_selection_correction
from pecvel.catalogs.schema import DIMENSION, column
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.fields.placements import crossover_distance
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import DensityField
from pecvel.fields.wiener.solver import Solution
from pecvel.fields.wiener.survey import survey_depth
from pecvel.indicators.checks import Array
from pecvel.inference.reconstruction import dispersion
from pecvel.inference.reconstruction.problem import (
    Problem,
    converge,
    with_survey_index,
    zero_point_covariance,
)

FEWEST_OBJECTS = 10
COARSE_CELL = 16.0
"""[Mpc/h]. Zero points and bulk flows depend on long waves, which such cells give cheaply."""
_ON_MEASURED_DISTANCE = ("hybrid", "redshift", "distance")
_SCALE_MISMATCH = 0.03


@dataclass(frozen=True)
class Method:
    """How to fit: lengths are in Mpc/h, and `sigma_v` [km/s] is fitted if None."""

    estimator: str
    sigma_v: float | None
    bias: float
    radius: float
    cell: float
    density: DensityField | None = None


@dataclass(frozen=True)
class Fit:
    """A converged `problem`, the names of its `surveys`, and the error of σ_v [km/s]."""

    problem: Problem
    coarse_prior: Prior
    surveys: list[str]
    sigma_v_error: float

    @property
    def mean(self) -> Solution:
        """The Wiener filter."""
        return self.problem.posterior.mean

    @cached_property
    def reference(self) -> Problem:
        """The hybrid data: each object's own velocity and place, whatever made the field."""
        if self.problem.estimator == "hybrid":
            return self.problem
        return replace(self.problem, estimator="hybrid")

    @cached_property
    def offset_covariance(self) -> Array:
        """Of the zero points in ln d, of shape (survey, survey)."""
        return zero_point_covariance(replace(self.problem, prior=self.coarse_prior))


def _check(catalog: xr.Dataset, estimator: str) -> None:
    if (count := catalog.sizes[DIMENSION]) < FEWEST_OBJECTS:
        raise InputError(
            f"a map needs at least {FEWEST_OBJECTS} objects, and {count} are left after merging, "
            "cuts and outliers"
        )
    if estimator not in ("mean-distance", "modified") and lacks_selection_correction(catalog):
        raise InputError(
            f"the {estimator} estimator needs the selection S(d) of a forward relation, which "
            "the catalogue does not give; use mean-distance or modified"
        )


def _depth(catalog: xr.Dataset, estimator: str, sigma_v: float) -> float:
    """How far [Mpc/h] the estimator reads the field, with room for the zero points to move."""
    if estimator not in _ON_MEASURED_DISTANCE:
        return 1.5 * survey_depth(catalog)
    s, d = column(catalog, "redshift_distance"), column(catalog, "corrected_distance")
    if estimator != "distance":
        d = d[s < crossover_distance(sigma_v, column(catalog, "sigma_ln"))]
    return max(1.01 * s.max(), 2 * d.max(initial=0))


def _check_selection(problem: Problem, hybrid: Problem) -> None:
    """Refuse a P(r|d) under which the distance scale is not the one found at fixed redshift."""
    found, wanted = (p.posterior.mean.nuisances["zero_point"] for p in (problem, hybrid))
    gap = np.abs(found - wanted)
    if gap.max() > _SCALE_MISMATCH:
        error = np.sqrt(np.diag(zero_point_covariance(hybrid)))
        if np.any(gap > np.maximum(_SCALE_MISMATCH, 3 * error)):
            raise InputError(
                f"the {problem.estimator} estimator cannot get this catalogue's selection: what it "
                f"infers moves the distance scale by {gap.max():.0%}, as happens where surveys of "
                "different methods overlap; use hybrid or coupled, or one survey at a time"
            )


def fit(
    catalog: xr.Dataset,
    power: Spectrum,
    growth_rate: float,
    method: Method,
    rng: np.random.Generator,
) -> Fit:
    """The posterior of the field and the zero points, for a catalogue without wild outliers."""
    _check(catalog, method.estimator)
    catalog, surveys = with_survey_index(catalog)

    def prior(cell: float, sigma_v: float) -> Prior:
        depth = _depth(catalog, method.estimator, sigma_v)
        return Prior(power, growth_rate, method.radius, cell, depth)

    sigma_v, error = method.sigma_v or dispersion.USUAL, np.nan
    coarse_cell, offsets = max(method.cell, COARSE_CELL), np.zeros(len(surveys))
    # σ_v belongs to the galaxies and not to an estimator, so all share the hybrid's.
    start = Problem(catalog, prior(coarse_cell, sigma_v), "hybrid", sigma_v, offsets, rng)
    start = converge(start)
    if method.sigma_v is None:
        near = dispersion.nearby(replace(start, prior=prior(method.cell, sigma_v)))
        sigma_v, error = dispersion.fit_dispersion(near, rng)
    offsets, coarse = start.posterior.mean.nuisances["zero_point"], prior(coarse_cell, sigma_v)
    problem = Problem(
        catalog, coarse, method.estimator, sigma_v, offsets, rng, method.bias, method.density
    )
    if method.estimator not in ("hybrid", "redshift"):
        problem = converge(problem)
    if method.estimator not in _ON_MEASURED_DISTANCE and catalog.attrs["relation"] == "inverse":
        _check_selection(problem, start)
    # The coarse solvers' directions are freed before the fine one keeps its own.
    del start
    problem = replace(problem, prior=prior(method.cell, sigma_v))
    return Fit(converge(problem), coarse, surveys, error)
