"""From a table of distances to a velocity map, its bulk flow and H0."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from pecvel.errors import InputError
from pecvel.stages.base import stage
from pecvel.stages.distance_settings import DistanceSettings

if TYPE_CHECKING:
    import xarray as xr

Estimator = Literal["hybrid", "redshift", "distance", "mean-distance", "modified", "coupled"]
Axes = Literal["supergalactic", "galactic"]
FIGURES = ("slices", "sky", "bulk_flow", "monopole", "residuals")
"""Each is drawn from this stage's result by `pecvel.reconstruct.figures.<name>`."""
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


class Settings(DistanceSettings):
    """A reconstruction."""

    estimator: Estimator | None = None
    """What is taken as an object's velocity, and where it is put; null suits the relation."""
    cz_min: float | None = None
    """Lowest CMB-frame redshift [km/s]."""
    cz_max: float | None = None
    """Highest CMB-frame redshift [km/s]."""
    sigma_v: float | None = Field(default=None, ge=10, le=3000)
    """Random velocity beyond linear theory [km/s]; null fits it."""
    bias: float | None = Field(default=None, gt=0, le=5)
    """Linear bias of the objects, for the coupled estimator alone; null is 1."""
    smoothing: float = Field(default=5.0, ge=0, le=100)
    """Standard deviation of the Gaussian that smooths the map [Mpc/h]."""
    axes: Axes = "supergalactic"
    """Axes of the grid and of every vector."""
    radius: float = Field(default=200.0, ge=150, le=3000)
    """Half-width of the map [Mpc/h]. Objects beyond it still count."""
    cell: float = Field(default=4.0, ge=1, le=25)
    """Side of a cell [Mpc/h]."""
    realizations: int = Field(default=40, ge=0, le=10_000)
    """Constrained realisations, which give the errors; 0 gives the mean field alone."""
    mv_radii: list[Annotated[float, Field(ge=10, le=3000)]] = [50.0, 100.0, 150.0]  # noqa: RUF012
    """Radii of the minimum-variance bulk flows [Mpc/h], at most the map's."""
    folds: int | None = Field(default=None, ge=0, le=100)
    """Folds of the cross-validation; null is 5, or none without realisations."""
    landmarks: bool = True
    """Whether figures name the real clusters."""

    @model_validator(mode="after")
    def _has_training_data(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds must be at least 2, or 0 for no cross-validation")
        return self

    @model_validator(mode="after")
    def _holds_its_spheres(self) -> Self:
        if max(self.mv_radii, default=0) > self.radius:
            raise ValueError("mv_radii must not exceed the map's radius; raise that")
        return self

    @model_validator(mode="after")
    def _uses_its_bias(self) -> Self:
        if self.bias is not None and self.estimator != "coupled":
            raise ValueError("bias is used by the estimator coupled alone; leave it out")
        return self


@stage
def run(
    settings: Settings,
    table: xr.Dataset,
    power: xr.Dataset,
    grid: xr.Dataset | None = None,
    *,
    seed: int,
    name: str = "",
) -> xr.Dataset:
    """The map; docs/reconstruct.md lists its variables."""
    from pecvel.catalogs.preparation import prepare
    from pecvel.core.streams import stream
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.gravity.grid import Gravity
    from pecvel.fields.scatter.model import Given
    from pecvel.reconstruct import result, statistics
    from pecvel.reconstruct.bulk import BulkFlows
    from pecvel.reconstruct.fit import Method, fit
    from pecvel.reconstruct.verdict import map_verdict

    if grid is not None and settings.estimator != "modified":
        raise InputError("a density grid is the n(r) of --estimator modified alone")
    s, omega_m = settings, float(power.attrs["omega_m"])
    catalog = prepare(table.load(), omega_m, s.cz_min, s.cz_max, s.relation)
    density = None if grid is None else Gravity(grid).on_axes(result.rotation(s.axes))
    given, theory = (
        Given(s.sigma_v, s.error_scale, s.outlier_share),
        (Spectrum.of(power), float(power["growth_rate"])),
    )
    method = Method(
        s.estimator, given, s.zero_point_drift, s.bias or 1.0, s.radius, s.cell, density
    )
    found = fit(result.turned(catalog, s.axes), *theory, method, stream(seed, "fit"))
    variables = statistics.calibration(found) | result.field_variables(
        found, s.axes, s.smoothing, s.realizations, stream(seed, "realisations")
    )
    flows = BulkFlows(found)
    variables |= flows.of_map(variables["radius"].values)
    variables |= flows.of_catalog(sorted(set(s.mv_radii)) if s.realizations else [])
    if folds := _USUAL_FOLDS * bool(s.realizations) if s.folds is None else s.folds:
        variables |= statistics.cross_validation(found, folds, stream(seed, "folds"))
    made = result.with_objects(variables, catalog, found.cleaned).assign_attrs(
        {key: catalog.attrs[key] for key in _KEPT if key in catalog.attrs},
        estimator=found.problem.estimator,
        axes=s.axes,
        smoothing=s.smoothing,
        landmarks=int(s.landmarks and "true_distance" not in catalog),
    )
    return made.assign_attrs(verdict=map_verdict(made))
