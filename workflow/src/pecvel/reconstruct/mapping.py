"""From a table of distances to a velocity map, its bulk flow and H0."""

import numpy as np
import xarray as xr

from pecvel.catalogs.preparation import prepare
from pecvel.core.stamping import stamped
from pecvel.core.streams import stream
from pecvel.cosmology.frames import axes_rotation
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.wiener.estimators import having
from pecvel.fields.wiener.stored import problem_variables
from pecvel.reconstruct import result
from pecvel.reconstruct.bulk import BulkFlows
from pecvel.reconstruct.cross_validation import cross_validation
from pecvel.reconstruct.fit import fit
from pecvel.reconstruct.settings import MapSettings
from pecvel.reconstruct.verdict import map_verdict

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
    """The map; docs/reconstruct.md lists its variables."""
    s, theory, takers = settings, LinearTheory.of(power), having("takes_density")
    if grid is not None and s.estimator not in takers:
        raise InputError(f"a density grid is the n(r) of --estimator {' or '.join(takers)} alone")
    catalog = prepare(table.load(), theory.omega_m, s.cz_min, s.cz_max, s.relation)
    density = None if grid is None else Gravity(grid).on_axes(axes_rotation(s.axes))
    found = fit(catalog, theory, s, density, stream(seed, "fit"))
    variables = result.calibration_variables(found) | result.field_variables(
        found, s.smoothing, s.realizations, stream(seed, "realisations")
    )
    flows = BulkFlows(found)
    variables |= flows.of_map(variables["radius"].values)
    variables |= flows.of_catalog(sorted(set(s.mv_radii)) if s.realizations else [])
    if folds := _USUAL_FOLDS * bool(s.realizations) if s.folds is None else s.folds:
        variables |= cross_validation(found, folds, stream(seed, "folds"))
    objects = np.flatnonzero(found.cleaned.kept)
    variables |= problem_variables(found.problem.posterior, theory.omega_m, objects)
    made = result.with_objects(variables, catalog, found.cleaned).assign_attrs(
        {key: catalog.attrs[key] for key in _KEPT if key in catalog.attrs},
        estimator=found.problem.estimator,
        axes=s.axes,
        smoothing=s.smoothing,
        landmarks=int(s.landmarks and "true_distance" not in catalog),
    )
    return made.assign_attrs(verdict=map_verdict(made))
