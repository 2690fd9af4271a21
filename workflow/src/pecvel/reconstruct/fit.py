"""From a prepared catalogue to the posterior: the noise, the zero points, and then the field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.random import Generator

from pecvel.catalogs.preparation import distance_kind
from pecvel.catalogs.rescaling import clear_of_cuts
from pecvel.catalogs.schema import DIMENSION, column, surveys_of
from pecvel.core.checks import Array
from pecvel.core.measured import Measured
from pecvel.core.units import HUBBLE
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.scatter.cleaning import Cleaned, Judged, clean
from pecvel.fields.scatter.model import GivenErrors
from pecvel.fields.scatter.zero_points import USUAL_SIZE, Drift, fit_size
from pecvel.fields.wiener.estimators import ESTIMATORS, usual_estimator
from pecvel.fields.wiener.models import check_suited, estimator_depth
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import DensityField
from pecvel.fields.wiener.solver import Solution
from pecvel.fields.wiener.survey import LOCAL
from pecvel.reconstruct.joint import SurveyTerm
from pecvel.reconstruct.leave_one_out import LeaveOneOut
from pecvel.reconstruct.problem import Problem, converge, zero_point_covariance
from pecvel.reconstruct.settings import MapSettings

FEWEST_OBJECTS = 10
COARSE_CELL = 16.0
"""[Mpc/h]. Zero points and bulk flows depend on long waves, which such cells give cheaply."""
_NEAR, _FEWEST_NEAR = 60.0, 1000
"""An object's weight for σ_v falls as s⁻⁴, so it needs fine cells only within this s [Mpc/h], if
that holds this many."""
_SCALE_MISMATCH = 0.03


@dataclass(frozen=True)
class MapFit:
    """A converged `problem` on the `cleaned` catalogue, and the size of the zero points' `drift`.

    `coarse` has the data of the estimator that suits the catalogue, on coarse meshes and with
    no redshift survey.
    """

    theory: LinearTheory
    problem: Problem
    coarse: Problem
    cleaned: Cleaned
    drift: Measured

    @property
    def mean(self) -> Solution:
        """The Wiener filter."""
        return self.problem.posterior.mean

    @cached_property
    def reference(self) -> Problem:
        """The suited data: each object's own velocity and place, whatever made the field."""
        if self.problem.estimator == self.coarse.estimator and not self.problem.redshifts:
            return self.problem
        return replace(self.problem, estimator=self.coarse.estimator, redshifts=None, flow=None)

    @property
    def placed(self) -> Problem:
        """The data by which each object is read: `reference`, unless gravity places it better."""
        return self.problem if ESTIMATORS[self.problem.estimator].needs_gravity else self.reference

    @cached_property
    def coarse_problem(self) -> Problem:
        """`problem` on the coarse meshes, for its errors."""
        if self.problem is self.reference:
            return self.coarse
        coarse = self.problem.on(self.coarse.prior, redshifts := self.problem.redshifts)
        return replace(coarse, redshifts=redshifts and redshifts.coarse())

    @cached_property
    def offset_covariance(self) -> Array:
        """Of the zero points in ln d, of shape (survey, survey)."""
        return zero_point_covariance(self.coarse_problem)


def _check_count(count: int) -> None:
    if count < FEWEST_OBJECTS:
        raise InputError(
            f"a map needs at least {FEWEST_OBJECTS} objects, and {count} are left after merging, "
            "cuts and outliers"
        )


def _ends(catalog: xr.Dataset) -> dict[str, float]:
    """The cuts [km/s] that a table shows. It seldom records them, and at a fixed d they matter."""
    cz, low, high = column(catalog, "cz_cmb"), catalog.attrs["cz_min"], catalog.attrs["cz_max"]
    # A table that reaches our neighbours has no lower cut.
    return {"cz_min": cz.min() if cz.min() > HUBBLE * LOCAL else low, "cz_max": min(high, cz.max())}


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


class _Problems:
    """Makes each problem of one fit, from the latest zero points and size of the drift."""

    def __init__(
        self,
        catalog: xr.Dataset,
        theory: LinearTheory,
        settings: MapSettings,
        density: DensityField | None,
        rng: Generator,
        depth: float,
    ) -> None:
        self._depth = depth
        self._theory, self._settings, self._density, self._rng = theory, settings, density, rng
        sane = catalog.isel({DIMENSION: ~catalog["outlier"].values})
        s, surveys = column(sane, "redshift_distance"), len(surveys_of(catalog)[0])
        size = USUAL_SIZE if settings.zero_point_drift is None else settings.zero_point_drift
        self.drift, self.offsets = Drift(surveys, s.max(), size), np.zeros(surveys)
        self._leave_one_out = LeaveOneOut(sane, rng)
        self._edge = min(max(_NEAR, 1.01 * np.sort(s)[:_FEWEST_NEAR][-1]), settings.radius)

    def __call__(
        self, sample: xr.Dataset, sigma_v: float, estimator: str, radius: float, cell: float
    ) -> Problem:
        names = estimator, usual_estimator(distance_kind(sample))
        depth = max(self._depth, *(estimator_depth(sample, name, sigma_v) for name in names))
        prior = Prior.of(self._theory, radius, cell, depth, self._settings.axes)
        scale, bias = (self.offsets, self.drift), self._settings.bias or 1.0
        return Problem(sample, prior, estimator, sigma_v, *scale, self._rng, bias, self._density)

    def judge(self, sample: xr.Dataset, sigma_v: float) -> Judged:
        problem = self(sample, sigma_v, "hybrid", self._edge, self._settings.cell)
        judged, self.offsets = self._leave_one_out(problem)
        return judged


def _clear_of_cuts(cleaned: Cleaned) -> Cleaned:
    """At a fixed distance a redshift cut selects on velocity, and nothing here allows for it."""
    cleaned = cleaned.only(clear_of_cuts(cleaned.catalog))
    if cleaned.catalog.sizes[DIMENSION] < FEWEST_OBJECTS:
        raise InputError(
            "these corrected distances span too thin a shell of redshift, whose edges would "
            "pass for a flow; widen the cuts, or give the distances before their correction"
        )
    return cleaned


def fit(
    catalog: xr.Dataset,
    theory: LinearTheory,
    settings: MapSettings,
    density: DensityField | None,
    rng: Generator,
    redshifts: SurveyTerm | None = None,
) -> MapFit:
    """The posterior of the field and the zero points, for a prepared catalogue.

    `density` is n(r) on the map's axes, for an estimator that takes it. The noise and the drift
    are fitted to the distances alone, before any survey's `redshifts` join them.
    """
    suited = usual_estimator(kind := distance_kind(catalog))
    estimator = settings.estimator or (
        "given-gravity" if redshifts and kind == "unbiased" else suited
    )
    check_suited(catalog, estimator)
    sane = catalog.isel({DIMENSION: ~catalog["outlier"].values})
    _check_count(sane.sizes[DIMENSION])
    if kind != "unbiased":
        catalog = catalog.assign_attrs(_ends(sane))
    problems = _Problems(
        catalog, theory, settings, density, rng, redshifts.depth if redshifts else 0
    )
    # The noise belongs to the galaxies and not to an estimator, so all share it.
    given = GivenErrors(settings.sigma_v, settings.error_scale, settings.outlier_share)
    flow_variance = Prior.of(theory, settings.radius, COARSE_CELL).velocity_variance()
    cleaned = clean(catalog, given, flow_variance, problems.judge)
    if kind == "corrected":
        cleaned = _clear_of_cuts(cleaned)
    _check_count(cleaned.catalog.sizes[DIMENSION])
    data = cleaned.catalog, cleaned.noise.sigma_v.value, estimator
    coarse = problems(*data, settings.radius, max(settings.cell, COARSE_CELL))
    coarse, size = replace(coarse, estimator=suited), Measured(problems.drift.size, np.nan)
    if settings.zero_point_drift is None:
        size = fit_size((steady := coarse.steady()).rough_posterior, steady.drift_templates).size
        problems.drift = replace(problems.drift, size=size.value)
    coarse = first = converge(replace(coarse, drift=problems.drift))
    if estimator != suited and ESTIMATORS[estimator].reads not in ("s", "s or d"):
        first = converge(replace(coarse, estimator=estimator))
    if ESTIMATORS[estimator].needs_selection and catalog.attrs["relation"] == "inverse":
        _check_selection(first.steady(), coarse.steady())
    problems.offsets = first.posterior.mean.nuisances["zero_point"]
    problem = problems(*data, settings.radius, settings.cell)
    return MapFit(theory, converge(problem.on(problem.prior, redshifts)), coarse, cleaned, size)
