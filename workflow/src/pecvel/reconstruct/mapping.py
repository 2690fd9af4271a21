"""From distances, a redshift survey or both to a velocity map, its bulk flow and H0."""

import numpy as np
import xarray as xr

from pecvel.catalogs.preparation import prepare
from pecvel.core.measured import with_error
from pecvel.core.stamping import stamped
from pecvel.core.streams import stream
from pecvel.core.units import USUAL_SIGMA_V
from pecvel.cosmology.frames import axes_rotation
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.cell_data import TOLERANCE
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.wiener.estimators import having
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.stored import problem_variables
from pecvel.reconstruct import result
from pecvel.reconstruct.bulk import BulkFlows
from pecvel.reconstruct.cross_validation import cross_validation
from pecvel.reconstruct.fit import MapFit, fit
from pecvel.reconstruct.joint import SurveyTerm
from pecvel.reconstruct.settings import MapSettings
from pecvel.reconstruct.verdict import map_verdict
from pecvel.reconstruct.views import FieldViews, ObjectViews

_USUAL_FOLDS = 5
_KEPT = (
    "source",
    "preset",
    "columns",
    "dropped",
    "merged_rows",
    "errors_replaced",
    "relation",
    "cz_min",
    "cz_max",
    "nominal_h",
)


@stamped("reconstruct")
def make_map(
    settings: MapSettings,
    table: xr.Dataset,
    power: xr.Dataset,
    grid: xr.Dataset | None = None,
    *,
    seed: int,
) -> xr.Dataset:
    """The map of a `table` of distances; docs/reconstruct.md lists its variables."""
    takers = having("takes_density")
    if grid is not None and settings.estimator not in takers:
        raise InputError(f"a density grid is the n(r) of --estimator {' or '.join(takers)} alone")
    theory = LinearTheory.of(power)
    density = None if grid is None else Gravity(grid).on_axes(axes_rotation(settings.axes))
    catalog = _prepared(settings, table, theory)
    found = fit(catalog, theory, settings, density, stream(seed, "fit"))
    made = _of_distances(settings, catalog, found, seed)
    return _finished(made, settings, theory, found.problem.posterior, "true_distance" in table)


@stamped("reconstruct")
def make_joint_map(
    settings: MapSettings,
    gravity: xr.Dataset,
    power: xr.Dataset,
    table: xr.Dataset | None = None,
    *,
    seed: int,
) -> xr.Dataset:
    """The map of a redshift survey's `gravity` grid, together with any `table` of distances."""
    s, theory = settings, LinearTheory.of(power)
    survey = SurveyTerm.of(gravity.load(), theory)
    if table is None:
        prior = Prior.of(theory, s.radius, s.cell, survey.depth, s.axes)
        posterior = Posterior(prior, survey.after(None, survey.cells.mean(prior)), TOLERANCE)
        views = FieldViews(prior, s.smoothing)
        read = result.read_views(posterior, [views], s.realizations, stream(seed, "realisations"))
        speed = s.sigma_v or USUAL_SIGMA_V, np.nan
        read |= with_error("sigma_v", (), speed, "km/s", "random velocity about the flow")
        made = xr.Dataset(read | result.field_variables(views, theory, s.axes))
    else:
        catalog = _prepared(s, table, theory)
        found = fit(catalog, theory, s, None, stream(seed, "fit"), survey)
        made, posterior = _of_distances(s, catalog, found, seed), found.problem.posterior
    made = made.assign(survey.variables(gravity, posterior))
    made = made.assign_attrs(survey_verdict=gravity.attrs["verdict"])
    return _finished(made, s, theory, posterior, bool(gravity.attrs["mock"]))


def _prepared(settings: MapSettings, table: xr.Dataset, theory: LinearTheory) -> xr.Dataset:
    return prepare(
        table.load(), theory.omega_m, settings.cz_min, settings.cz_max, settings.relation
    )


def _of_distances(s: MapSettings, catalog: xr.Dataset, found: MapFit, seed: int) -> xr.Dataset:
    views, objects = FieldViews(found.problem.prior, s.smoothing), ObjectViews(found)
    variables, rng = result.calibration_variables(found), stream(seed, "realisations")
    variables |= result.read_views(found.problem.posterior, [views, objects], s.realizations, rng)
    variables |= result.field_variables(views, found.theory, s.axes)
    variables |= result.object_variables(found, objects, variables)
    flows = BulkFlows(found)
    variables |= flows.of_map(variables["radius"].values)
    variables |= flows.of_catalog(sorted(set(s.mv_radii)) if s.realizations else [])
    if folds := _USUAL_FOLDS * bool(s.realizations) if s.folds is None else s.folds:
        variables |= cross_validation(found, folds, stream(seed, "folds"))
    kept = {key: catalog.attrs[key] for key in _KEPT if key in catalog.attrs}
    made = result.with_objects(variables, catalog, found.cleaned)
    return made.assign_attrs(kept, estimator=found.problem.estimator)


def _finished(
    made: xr.Dataset, s: MapSettings, theory: LinearTheory, posterior: Posterior, mock: bool
) -> xr.Dataset:
    fitted = np.flatnonzero(made["residual"].notnull() if "residual" in made else [])
    made = made.assign(problem_variables(posterior, theory.omega_m, fitted)).assign_attrs(
        axes=s.axes, smoothing=s.smoothing, landmarks=int(s.landmarks and not mock)
    )
    return made.assign_attrs(verdict=map_verdict(made))
