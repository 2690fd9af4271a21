"""A sky survey as the data models see it: the catalogue, the prior and what else is assumed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from pecvel.catalogs.correlations import correlations_of
from pecvel.catalogs.preparation import limit_distance
from pecvel.catalogs.schema import column, directions
from pecvel.core.checks import Array, Index, Profile
from pecvel.core.units import HUBBLE, USUAL_SIGMA_V
from pecvel.cosmology.distances import velocity_response
from pecvel.errors import InputError
from pecvel.fields.placements import Assumptions
from pecvel.fields.radial import fit_selection
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.parts import parts_of_equal_depth
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import REACH, DensityField, Weights, mean_redshift
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior, RedshiftCut

LOCAL = 10.0
"""[Mpc/h] within which objects are our neighbours, and their redshifts largely velocity."""
_NODES_APART = 1.4
"""Along a line of sight, in cells: about half the shortest wave of the prior."""
_SAMPLED_DIRECTIONS = 500


def survey_depth(catalog: xr.Dataset) -> float:
    """The `depth` [Mpc/h] of a prior that reaches every point where a galaxy might be put."""
    sigma = column(catalog, "sigma_ln")
    farthest = column(catalog, "distance") * np.exp((REACH + 2) * sigma + 4 * sigma**2)
    return 1.01 * max(farthest.max(), column(catalog, "redshift_distance").max())


@dataclass(frozen=True)
class Survey:
    """A catalogue of the sky, ready for any estimator.

    `sigma_v` [km/s] is the random motion that linear theory lacks, and `bias` the galaxies'
    linear bias. An inverse relation's `selection` S(r) is inferred from the catalogue unless it
    is given. `density` is n(r) for the modified filter, which is otherwise taken as uniform.
    `gravity` is the flow that a redshift survey predicts, with the bias of its galaxies.
    """

    catalog: xr.Dataset
    prior: Prior
    sigma_v: float = USUAL_SIGMA_V
    bias: float = 1.0
    selection: Profile | None = None
    density: DensityField | None = None
    gravity: tuple[Field, float] | None = None

    @cached_property
    def direction(self) -> Array:
        """Unit vectors on the prior's axes, of shape (galaxy, 3)."""
        return directions(self.catalog) @ self.prior.rotation.T

    @cached_property
    def response(self) -> Array:
        """κ [Mpc/h per km/s] in s − d = κ V."""
        return velocity_response(column(self.catalog, "cz_cmb"), self.catalog.attrs["omega_m"])

    @property
    def weight(self) -> Array:
        """The catalogue's `inlier_probability`, or 1. It divides each galaxy's variance."""
        return np.asarray(self.catalog.get("inlier_probability", 1.0))

    @property
    def motion_variance(self) -> Array:
        """Of each datum [(Mpc/h)²], from `sigma_v` times any `motion_scale` of the catalogue."""
        scale = np.asarray(self.catalog.get("motion_scale", 1.0))
        return (self.response * self.sigma_v * scale) ** 2

    @cached_property
    def _geometry(self) -> DistancePrior:
        """r² and the redshift cut."""
        attrs = self.catalog.attrs
        if attrs["relation"] == "corrected":
            raise InputError(
                "this estimator needs P(r|d), which distances already corrected for Malmquist "
                "bias no longer give; use the distance estimator"
            )
        limits = [attrs["cz_min"], attrs["cz_max"]]
        if not np.isfinite(limits).any():
            return DistancePrior()
        edges = (HUBBLE * limit_distance(cz, attrs["omega_m"]) for cz in limits)
        scatter = np.sqrt(self.sigma_v**2 + self.prior.velocity_variance())
        return DistancePrior(redshift_cut=RedshiftCut(scatter, *edges))

    @cached_property
    def _distances(self) -> tuple[Array, Array]:
        return column(self.catalog, "distance"), column(self.catalog, "sigma_ln")

    def _with_selection(self, geometry: DistancePrior) -> DistancePrior:
        if self.catalog.attrs["relation"] == "forward":
            return geometry
        if self.selection:
            return replace(geometry, selection=self.selection)
        # The counts show S times the density, so a density that is given is divided out.
        fitted = fit_selection(*self._distances, replace(geometry, density=self._mean_density))
        return replace(fitted, density=None)

    def _mean_density(self, r: Array) -> Array:
        """n(r), averaged over the directions of a sample of the galaxies."""
        if self.density is None:
            return np.ones_like(r)
        sample = self.direction[:: max(len(self.direction) // _SAMPLED_DIRECTIONS, 1)]
        values = self.density((r[:, None, None] * sample).reshape(-1, 3))
        return np.maximum(np.reshape(values, (len(r), -1)), 1e-3).mean(axis=1)

    def parts(self) -> list[Index]:
        """The rows of each part of the catalogue for which a selection is to be inferred."""
        if self.selection or self.catalog.attrs["relation"] != "inverse":
            return [np.arange(len(self.direction))]
        return parts_of_equal_depth(self.direction, self._distances[0])

    def only(self, rows: Index) -> "Survey":
        """The survey of some of the galaxies."""
        return replace(self, catalog=self.catalog.isel(galaxy=rows))

    @cached_property
    def radial_prior(self) -> DistancePrior:
        """The smooth P(r). A forward relation's has no selection (eq 17); an inverse one's does."""
        return self._with_selection(self._geometry)

    def cut_terms(self) -> dict[str, Nuisance]:
        """What must be marginalised in s − r̄(d) if the catalogue has a redshift cut.

        Near the cut r̄ depends on how far velocities scatter galaxies across it. That is known only
        roughly, and an error in it would pass for a flow of some 100 km/s.
        """
        cut = self._geometry.redshift_cut
        if cut is None:
            return {}

        sharper = DistancePrior(redshift_cut=replace(cut, sigma_v=cut.sigma_v / 4))
        sharp, assumed = (
            mean_redshift(true_given_observed(*self._distances, prior), prior.redshift_cut)
            for prior in (self._with_selection(sharper), self.radial_prior)
        )
        return {"cut_scatter": Nuisance((sharp - assumed)[:, None], 1.0)}

    def assumptions(self, needs_prior: bool) -> Assumptions:
        """What a placement is told."""
        return Assumptions(self.radial_prior if needs_prior else None, self.sigma_v)

    def weights(self, density: DensityField | None = None) -> Weights:
        """w(r|d) of every galaxy."""
        step = _NODES_APART * self.prior.levels[0].grid.spacing
        return Weights(self.direction, *self._distances, self.radial_prior, step, density)

    def correlated(self, variance: Array, distance_variance: Array) -> Noise:
        """Noise of this `variance`, whose part from distances is correlated as the moduli are."""
        rows, correlation = correlations_of(self.catalog)
        share = np.sqrt(np.minimum(distance_variance / variance, 1))[rows]
        correlation *= np.outer(share, share)
        np.fill_diagonal(correlation, 1)
        return Noise(variance, rows, correlation)

    def noise(self, distance_variance: Array, r: Array, width: Array, bias: float = 0.0) -> Array:
        """The variance [(Mpc/h)²] of each galaxy's datum that the meshes do not account for.

        A datum has the variance of its distance, and of the whole velocity at one point. The
        arguments after the first are those of `Prior.resolved_variance`.
        """
        flow = self.prior.velocity_variance() - self.prior.resolved_variance(r, width, bias)
        # Linear theory can claim more of the scatter than there is, where δ is not small.
        unexplained = np.maximum(distance_variance + self.response**2 * flow, distance_variance / 3)
        return (unexplained + self.motion_variance) / self.weight
