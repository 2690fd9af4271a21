"""The growth rate, from measured distances against a gravity grid."""

from typing import get_args

import xarray as xr

from pecvel.catalogs.preparation import prepare
from pecvel.core.stamping import stamped
from pecvel.cosmology.power import Spectrum
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.scatter.model import Given
from pecvel.growth import results
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import GrowthMethod, GrowthSettings
from pecvel.growth.summary import growth_verdict

SMOOTHINGS, CUTS = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0), (1000.0, 2000.0, 3000.0, 4000.0, 5000.0)


@stamped("growth")
def measure_growth(
    settings: GrowthSettings, table: xr.Dataset, grid: xr.Dataset, power: xr.Dataset
) -> xr.Dataset:
    """`fsigma8`, `fsigma8_error` and `external_flow(component)`; docs/growth.md lists the rest."""

    s, gravity, omega_m = settings, Gravity(grid), float(power.attrs["omega_m"])
    spectrum, rate = Spectrum.of(power), float(power["growth_rate"])

    def above(cz_min: float, drift: float | None) -> Comparisons:
        catalog = prepare(table.load(), omega_m, cz_min, s.cz_max, s.relation)
        given = Given(None, s.error_scale, s.outlier_share)
        return Comparisons(catalog, gravity, spectrum, rate, given, drift)

    comparisons = above(s.cz_min, s.zero_point_drift)
    method, drift = s.method or comparisons.method, comparisons.drift.value
    result = results.main_result(comparisons, method, s.smoothing)
    if s.scan:
        methods = [
            name
            for name in get_args(GrowthMethod)
            if name != "rescaled" or name == comparisons.method
        ]
        result.update(results.by_method(comparisons, methods, s.smoothing))
        result.update(results.scan(lambda cut: above(cut, drift), method, CUTS, SMOOTHINGS))
    result = result.assign_attrs(
        {f"fit_{key}": getattr(s, key) for key in ("smoothing", "cz_min", "cz_max")},
        fit_method=method,
        errors_replaced=table.attrs.get("errors_replaced", 0),
        relation=comparisons.catalog.attrs["relation"],
        dropped=comparisons.catalog.attrs["dropped"],
        prior_fsigma8=rate * spectrum.sigma(8),
    )
    return result.assign_attrs(verdict=growth_verdict(result, grid.attrs.get("verdict", "")))
