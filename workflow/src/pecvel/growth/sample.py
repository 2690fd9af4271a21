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
from pecvel.growth.residuals import CELL
from pecvel.growth.settings import METHODS, GrowthSettings

FEWEST_GALAXIES = 100
USUAL_METHOD = "redshift-space"
_RADIUS = 200.0
"""[Mpc/h] within which the residuals' covariance is resolved."""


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
    """A table of distances against a grid, by any method. They share all that they can.

    `catalog` is what is left to fit, and `method` is the one that suits its distances.
    """

    def __init__(
        self, table: xr.Dataset, gravity: Gravity, theory: LinearTheory, settings: GrowthSettings
    ) -> None:
        catalog = prepare(
            table, theory.omega_m, settings.cz_min, settings.cz_max, settings.relation
        )
        given = GivenErrors(None, settings.error_scale, settings.outlier_share)
        drift = settings.zero_point_drift
        if not np.isfinite(gravity.grid["galaxy_sigma8"]):
            raise InputError("a density grid gives fσ8 only with its --galaxy-sigma8")
        catalog, self._unbiased = overlap(catalog, gravity), distance_kind(catalog) == "unbiased"
        self.gravity, self.method = gravity, USUAL_METHOD if self._unbiased else "rescaled"
        sane = catalog.isel({DIMENSION: ~catalog["outlier"].values})
        # Losing the galaxies beyond the grid is a redshift cut, of which P(r|d) must know.
        catalog = catalog.assign_attrs(cz_max=float(column(sane, "cz_cmb").max()))
        reach = column(sane, "redshift_distance").max()
        self._drift = Drift(
            len(surveys_of(catalog)[0]), reach, USUAL_SIZE if drift is None else drift
        )
        self._theory, self._placed = theory, dict[str, Comparison]()
        self.cleaned = clean(catalog, given, 0.0, self._judge)
        self.catalog = drop(catalog, {"outlier": ~self.cleaned.kept})
        self.drift = Measured(self._drift.size, np.nan)
        if drift is None:
            self.drift = self[self.method].drift_size()
            self._drift, self._placed = replace(self._drift, size=self.drift.value), {}

    def _compared(self, sample: xr.Dataset, sigma_v: float, placement: str) -> Comparison:
        radius = min(self.gravity.grid.attrs.get("reach", _RADIUS), 2 * _RADIUS)
        prior = Prior.of(self._theory, radius, CELL, estimator_depth(sample, placement, sigma_v))
        return Comparison(Survey(sample, prior, sigma_v), self.gravity, placement, self._drift)

    def _judge(self, sample: xr.Dataset, sigma_v: float) -> Judged:
        one = self._compared(sample, sigma_v, "redshift")
        noise = one.data.noise
        return Judged.given_others(one.survey, one.model, noise, noise.own(one.first_fit[2]))

    def __getitem__(self, method: str) -> Comparison:
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        placement, sample = METHODS[method].placement, self.cleaned.catalog
        rescales = METHODS[method].rescales and not self._unbiased
        if (key := method if rescales else placement) not in self._placed:
            check_suited(sample := rescaled(sample) if rescales else sample, placement, "method")
            self._placed[key] = self._compared(sample, self.cleaned.noise.sigma_v.value, placement)
        return self._placed[key]
