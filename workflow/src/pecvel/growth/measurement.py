"""The growth rate, from measured distances against a gravity grid."""

import xarray as xr

from pecvel.core.stamping import stamped
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.grid import Gravity
from pecvel.growth import results
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import METHODS, OFFERED, GrowthSettings
from pecvel.growth.summary import growth_verdict

SMOOTHINGS, CUTS = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0), (1000.0, 2000.0, 3000.0, 4000.0, 5000.0)


@stamped("growth")
def measure_growth(
    settings: GrowthSettings, table: xr.Dataset, grid: xr.Dataset, power: xr.Dataset
) -> xr.Dataset:
    """`fsigma8`, `fsigma8_error` and `external_flow(component)`; docs/growth.md lists the rest."""
    s, gravity, theory = settings, Gravity(grid), LinearTheory.of(power)
    comparisons = Comparisons(table.load(), gravity, theory, s)
    method, drift = s.method or comparisons.method, comparisons.drift.value

    def above(cut: float) -> Comparisons:
        changed = s.model_copy(update={"cz_min": cut, "zero_point_drift": drift})
        return Comparisons(table, gravity, theory, changed)

    result = results.main_result(comparisons, method, s.smoothing)
    if s.scan:
        methods = [n for n in OFFERED if not METHODS[n].rescales or n == comparisons.method]
        result.update(results.by_method(comparisons, methods, s.smoothing))
        result.update(results.scan(above, method, CUTS, SMOOTHINGS))
    result = result.assign_attrs(
        {f"fit_{key}": getattr(s, key) for key in ("smoothing", "cz_min", "cz_max")},
        fit_method=method,
        errors_replaced=table.attrs.get("errors_replaced", 0),
        relation=comparisons.catalog.attrs["relation"],
        dropped=comparisons.catalog.attrs["dropped"],
        prior_fsigma8=theory.fsigma8,
    )
    return result.assign_attrs(verdict=growth_verdict(result, grid.attrs.get("verdict", "")))
