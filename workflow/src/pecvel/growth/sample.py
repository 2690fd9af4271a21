"""The part of a catalogue that a grid predicts, with its noise, ready for any method."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.preparation import distance_kind, prepare
from pecvel.catalogs.rescaling import rescaled
from pecvel.catalogs.schema import DIMENSION, column, directions, surveys_of
from pecvel.core.measured import Measured
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.redshift_posterior import MARGIN
from pecvel.fields.scatter.cleaning import Judged, clean
from pecvel.fields.scatter.model import GivenErrors
from pecvel.fields.scatter.zero_points import USUAL_SIZE, Drift
from pecvel.fields.wiener.models import check_suited, estimator_depth
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.survey import Survey
from pecvel.growth.comparison import Comparison
from pecvel.growth.likelihood import Marginalised, Whereabouts
from pecvel.growth.residuals import CELL
from pecvel.growth.settings import METHODS, USUAL_METHOD, GrowthSettings

FEWEST_GALAXIES = 100
_RADIUS = 200.0
"""[Mpc/h] within which the residuals' covariance is resolved."""
_BEYOND = 1.2
"""A survey's outermost cells read the field somewhat past its reach."""


def overlap(catalog: xr.Dataset, gravity: Gravity) -> xr.Dataset:
    """A prepared catalogue without the objects that are not well in the grid."""
    s, direction = column(catalog, "redshift_distance"), directions(catalog)
    ends = (np.maximum(s + side * MARGIN, 0.1)[:, None] * direction for side in (-1, 1))
    inside = np.logical_and(*map(gravity.covers, ends))
    if (count := np.sum(inside & ~catalog["outlier"].values)) < FEWEST_GALAXIES:
        cause = "lie within the density grid" if not inside.all() else "pass the cuts"
        raise InputError(
            f"only {count} of the catalogue's {len(s)} objects {cause}, too few to fit the growth "
            f"rate (it takes {FEWEST_GALAXIES})"
        )
    return drop(catalog, {"beyond the grid": ~inside})


class Comparisons:
    """A table of distances against a grid, by any method.

    All methods share the noise, the `drift` and the offset across the `sky` that the usual one
    finds. `catalog` is what is left to fit. A `sky` that is given is not fitted.
    """

    def __init__(
        self,
        table: xr.Dataset,
        gravity: Gravity,
        theory: LinearTheory,
        settings: GrowthSettings,
        sky: Measured | None = None,
    ) -> None:
        catalog = prepare(
            table, theory.omega_m, settings.cz_min, settings.cz_max, settings.relation
        )
        given = GivenErrors(None, settings.error_scale, settings.outlier_share)
        drift = settings.zero_point_drift
        if not np.isfinite(gravity.grid["galaxy_sigma8"]):
            raise InputError("a density grid gives fσ8 only with its --galaxy-sigma8")
        catalog, self.unbiased = overlap(catalog, gravity), distance_kind(catalog) == "unbiased"
        sane = catalog.isel({DIMENSION: ~catalog["outlier"].values})
        # Losing the galaxies beyond the grid is a redshift cut, of which P(r|d) must know.
        catalog = catalog.assign_attrs(cz_max=float(column(sane, "cz_cmb").max()))
        catalog["line"] = DIMENSION, np.arange(catalog.sizes[DIMENSION])
        self.gravity, self.theory, self._lines = gravity, theory, Whereabouts.of(gravity, catalog)
        reach = column(sane, "redshift_distance").max()
        self._drift = Drift(len(surveys_of(catalog)[0]), reach, USUAL_SIZE)
        self.drift = Measured(USUAL_SIZE if drift is None else drift, np.nan)
        self.sky, self._placed = Measured(0.0, np.nan), dict[tuple[object, ...], Comparison]()
        self.cleaned = clean(catalog, given, 0.0, self._judge)
        self.catalog = drop(catalog, {"outlier": ~self.cleaned.kept})
        if drift is None:
            self.drift = self.among(USUAL_METHOD).drift_size()
        self.sky = sky or self.among(USUAL_METHOD).sky_size()

    def _survey(self, sample: xr.Dataset, sigma_v: float, placement: str) -> Survey:
        radius = min(self.gravity.grid.attrs.get("reach", _RADIUS), 2 * _RADIUS)
        depth = max(estimator_depth(sample, placement, sigma_v), _BEYOND * radius)
        return Survey(sample, Prior.of(self.theory, radius, CELL, depth), sigma_v)

    def _marginalised(self, sample: xr.Dataset, sigma_v: float) -> Marginalised:
        survey, drift = self._survey(sample, sigma_v, "redshift"), self._sized_drift()
        lines = self._lines.only(sample["line"].values)
        return Marginalised(survey, self.gravity, drift, lines, self.sky.value)

    def _sized_drift(self) -> Drift:
        return replace(self._drift, size=self.drift.value)

    def _judge(self, sample: xr.Dataset, sigma_v: float) -> Judged:
        one = self._marginalised(sample, sigma_v)
        noise = one.data.noise
        judged = Judged.given_others(one.survey, one.model, noise, noise.own(one.first_fit[1]))
        return judged._replace(motion_scale=one.motion_scale)

    def among(self, method: str, rows: np.ndarray | slice = slice(None)) -> Comparison:
        """A new comparison by this `method`, of some `rows` of `catalog`."""
        traits, sample = METHODS[method], self.cleaned.catalog
        if traits.rescales and not self.unbiased:
            sample = rescaled(sample)
        check_suited(sample := sample.isel({DIMENSION: rows}), traits.placement, "method")
        sigma_v = self.cleaned.noise.sigma_v.value
        if traits.marginalises:
            return self._marginalised(sample, sigma_v)
        survey, drift = self._survey(sample, sigma_v, traits.placement), self._sized_drift()
        return Comparison(survey, self.gravity, traits.placement, drift, self.sky.value)

    def __getitem__(self, method: str) -> Comparison:
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        traits = METHODS[method]
        key = traits.placement, traits.marginalises, traits.rescales and not self.unbiased
        if key not in self._placed:
            self._placed[key] = self.among(method)
        return self._placed[key]
