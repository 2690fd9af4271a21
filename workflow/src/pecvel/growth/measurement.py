"""The growth rate, from measured distances against a gravity grid."""

import xarray as xr

from pecvel.core.stamping import stamped
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.growth import results
from pecvel.growth.calibration.distances import make_distances
from pecvel.growth.calibration.relations import OBSERVABLES
from pecvel.growth.calibration.settings import CalibrationSettings
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import OFFERED, GrowthSettings
from pecvel.growth.summary import growth_verdict

SMOOTHINGS, CUTS = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0), (1000.0, 2000.0, 3000.0, 4000.0, 5000.0)


def with_moduli(table: xr.Dataset, relation: str, power: xr.Dataset) -> xr.Dataset:
    """The `table`, calibrated if it has raw observables in place of distances.

    The fit then moves the coefficients of an inverse relation again, together with the flow.
    """
    if "mu" in table or not any(set(roles) <= set(table) for roles in OBSERVABLES.values()):
        return table
    if relation == "corrected":
        raise InputError("the table has no distances to have been corrected; leave out --relation")
    return make_distances(CalibrationSettings.parse({"relation": relation}), table, power)


@stamped("growth")
def measure_growth(
    settings: GrowthSettings, table: xr.Dataset, grid: xr.Dataset, power: xr.Dataset
) -> xr.Dataset:
    """`fsigma8`, `fsigma8_error` and `external_flow(component)`; docs/growth.md lists the rest."""
    s, gravity, theory = settings, Gravity(grid), LinearTheory.of(power)
    table = with_moduli(table.load(), s.relation, power)
    comparisons = Comparisons(table, gravity, theory, s)
    (method, smoothing), drift = s.chosen(), comparisons.drift.value

    def above(cut: float) -> Comparisons:
        if cut == s.cz_min:
            return comparisons
        changed = s.model_copy(update={"cz_min": cut, "zero_point_drift": drift})
        return Comparisons(table, gravity, theory, changed, comparisons.sky)

    result = results.main_result(comparisons, method, smoothing)
    if s.scan:
        methods = results.distinct_methods(OFFERED, comparisons.unbiased)
        result.update(results.by_method(comparisons, methods, smoothing))
        result.update(results.scan(above, method, CUTS, SMOOTHINGS))
    result = result.assign_attrs(
        fit_smoothing=smoothing,
        fit_cz_min=s.cz_min,
        fit_cz_max=s.cz_max,
        fit_method=method,
        errors_replaced=table.attrs.get("errors_replaced", 0),
        relation=comparisons.catalog.attrs["relation"],
        dropped=comparisons.catalog.attrs["dropped"],
        omega_m=theory.omega_m,
        prior_fsigma8=theory.fsigma8,
    )
    return result.assign_attrs(verdict=growth_verdict(result, grid.attrs.get("verdict", "")))
