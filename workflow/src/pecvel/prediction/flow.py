"""What a stored map knows of the flow: its mean and its errors, at any distance."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.core.checks import Array, Index
from pecvel.core.storage import settings_of
from pecvel.cosmology.frames import even_directions
from pecvel.fields.redshift_posterior import relative_density
from pecvel.fields.wiener.correlations import Readings
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.pooled import PooledPosterior
from pecvel.fields.wiener.restated import problem_of
from pecvel.fields.wiener.stored import LinearProblem
from pecvel.prediction.motions import BY_DISTANCES, BY_SURVEY, MOCK_SIGMA_V, Motions

MOST_EXACT = 5000
"""For more targets than this, the field's error is interpolated between fixed points."""
_RADII = np.r_[0.1, 20 * np.expm1(np.linspace(0.2, 5, 25))]
_DIRECTIONS = 200
_RESOLVED = 4.8
"""[Mpc/h]. A redshift survey shows the groups and crowds in which shorter waves are stirred, so
those are left to `Motions`. Without one, σ_v is fitted on top of all waves."""
_TOLERANCE = 0.5
"""Of a solve. Any velocity is then within a quarter of its error of the exact one, at worst."""


def _read(field: Field, direction: Array, r: Array, **weights: float) -> Array:
    """As `Sightlines`, at each of `r` (line, node) along Galactic unit vectors.

    No data lie beyond the meshes, where the field dies away as the flow of a distant mass does.
    """
    within = np.minimum(r, 0.999 * field.prior.levels[-1].far)
    lines = np.repeat((direction @ field.prior.rotation.T).astype(np.float32), r.shape[1], axis=0)
    rows = Sightlines(field.prior, lines, within.ravel(), **weights)  # type: ignore[arg-type]
    fading = within / np.maximum(r, 1e-9)
    return rows.read(field.meshes).reshape(r.shape) * (fading * fading * fading)


@dataclass(frozen=True)
class Flow:
    """The posterior of a map's `problem`, whose `mean` is found unless it is given.

    Galaxies move about the field as `motions` and `sigma_v` [km/s] say, and follow its density with
    a linear `bias`. Errors are those of the field under a Gaussian of standard deviation `width`.
    Directions are Galactic unit vectors, and lengths are in Mpc/h.
    """

    problem: LinearProblem
    mean: Field | None
    sigma_v: float
    bias: float
    width: float
    motions: Motions

    @classmethod
    def of(cls, result: xr.Dataset) -> Self:
        """That of a map, of any version."""
        problem, mean = problem_of(result)
        # Imprecise distances hardly measure σ_v. One that was given has the error NaN.
        sigma_v, error = float(result["sigma_v"]), np.nan_to_num(float(result["sigma_v_error"]))
        if "galaxy" not in result.dims and not settings_of(result)["reconstruct"]["sigma_v"]:
            sigma_v = MOCK_SIGMA_V[0]
        sigma_v += (MOCK_SIGMA_V[0] - sigma_v) * error**2 / (error**2 + MOCK_SIGMA_V[1] ** 2)
        if "survey_cz" in result:
            return cls(
                problem, mean, sigma_v, float(result.get("galaxy_bias", 1)), _RESOLVED, BY_SURVEY
            )
        return cls(problem, mean, sigma_v, 1.0, 0.0, BY_DISTANCES)

    def without(self, objects: Index) -> Self:
        """That of the map, had it never had the distances of some of its `objects`."""
        if not np.isin(objects, self.problem.objects).any():
            return self
        return replace(self, problem=self.problem.without(objects), mean=None)

    @cached_property
    def _mean(self) -> Field:
        if self.mean:
            return self.mean
        if not len(self.problem.values):
            return Field(self.problem.prior, self.problem.prior.zeros())
        rows = len(self.problem.values)
        return self.problem.posterior(min(_TOLERANCE, 2e-3 * rows**0.5)).mean.field

    @cached_property
    def _errors(self) -> PooledPosterior:
        return PooledPosterior(self.problem)

    def solved(self) -> Self:
        """Itself, with its mean and its errors worked out side by side, which saves a wait."""
        with ThreadPoolExecutor(1) as pool:
            errors = pool.submit(lambda: self._errors)
            _ = self._mean, errors.result()
        return self

    def velocity(self, direction: Array, r: Array) -> Array:
        """The mean radial velocity [km/s] at each of `r`, of shape (line, node)."""
        return _read(self._mean, direction, r, velocity=1)

    def density(self, direction: Array, r: Array) -> Array:
        """The expected density of galaxies over its mean at each of `r`, of shape (line, node)."""
        return relative_density(_read(self._mean, direction, r, density=self.bias))

    def _targets(self, direction: Array, r: Array) -> tuple[Readings, Array]:
        flows = [_read(f, direction, r[:, None], velocity=1) for f in self.problem.flows.values()]
        readings = Readings.radial(direction @ self.problem.prior.rotation.T, r, self.width)
        return readings, np.reshape(flows, (len(flows), len(r)))

    def covariance(self, direction: Array, r: Array) -> Array:
        """Of the field's radial velocities at some points [(km/s)²]."""
        return self._errors.covariance(*self._targets(direction, r))

    def variance(self, direction: Array, r: Array) -> Array:
        """The diagonal of `covariance`."""
        if len(r) <= MOST_EXACT:
            return self._errors.variance(*self._targets(direction, r))
        sky = even_directions(_DIRECTIONS)
        probes = self._targets(np.repeat(sky, len(_RADII), 0), np.tile(_RADII, _DIRECTIONS))
        table = self._errors.variance(*probes).reshape(_DIRECTIONS, -1)
        chord, near = KDTree(sky).query(direction, 3)
        place = np.interp(r, _RADII, np.arange(len(_RADII)))[:, None]
        inner = np.minimum(place.astype(int), len(_RADII) - 2)
        low, high = table[near, inner], table[near, inner + 1]
        return np.average(low + (place - inner) * (high - low), 1, (chord + 1e-6) ** -2)
