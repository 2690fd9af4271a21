"""The growth rate, from measured distances against a gravity grid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field

from pecvel.stages.base import stage
from pecvel.stages.distance_settings import DistanceSettings

if TYPE_CHECKING:
    import xarray as xr

Method = Literal[
    "redshift-space", "marginalised", "redshift", "hybrid", "distance", "mean-distance", "rescaled"
]
FIGURES = ("velocities", "scan")
"""Each is drawn from this stage's result by `pecvel.growth.figures.<name>`."""
SMOOTHINGS, CUTS = (5.0, 10.0, 15.0, 20.0, 25.0, 30.0), (1000.0, 2000.0, 3000.0, 4000.0, 5000.0)


class Settings(DistanceSettings):
    """A velocity-gravity comparison."""

    method: Method | None = None
    """Where a galaxy is put, and what is predicted there; null suits the relation."""
    smoothing: float = Field(default=20.0, ge=0, le=50)
    """Standard deviation of the Gaussian that picks the scales to compare [Mpc/h]."""
    cz_min: float = Field(default=2000.0, ge=0)
    """Lowest CMB-frame redshift of the distance catalogue [km/s]."""
    cz_max: float = Field(default=16_000.0, gt=0)
    """Its highest [km/s]."""
    scan: bool = True
    """Whether to repeat the fit by every method, and over smoothings and redshift cuts."""


@stage
def run(
    settings: Settings, table: xr.Dataset, grid: xr.Dataset, power: xr.Dataset, *, name: str = ""
) -> xr.Dataset:
    """`fsigma8`, `fsigma8_error` and `external_flow(component)`; docs/growth.md lists the rest."""
    from pecvel.catalogs.preparation import prepare
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.gravity.grid import Gravity
    from pecvel.fields.scatter.model import Given
    from pecvel.growth import results
    from pecvel.growth.sample import Comparisons
    from pecvel.growth.summary import growth_verdict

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
            name for name in get_args(Method) if name != "rescaled" or name == comparisons.method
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
