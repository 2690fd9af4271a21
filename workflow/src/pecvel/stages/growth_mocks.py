"""fσ8 by every method, for several mock observers in one box."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from pecvel.core.settings import MeshSize, Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Mock observers, each with a distance survey and a redshift survey."""

    particles: MeshSize = 180
    """Particles a side."""
    box: float = Field(default=400.0, ge=200)
    """Side of the box [Mpc/h]. The surveys end at nine tenths of half of it."""
    observers: int = Field(default=8, ge=1, le=64)
    """Observers in each box."""
    distances: int = Field(default=10_000, ge=300)
    """Galaxies with a Tully-Fisher distance, good to 0.43 mag."""
    redshifts: int = Field(default=35_000, ge=3000)
    """Galaxies in the redshift survey."""
    sigma_v: float = Field(default=150.0, ge=0, le=1000)
    """Random motion added to the simulation's [km/s]."""
    bias_exponent: float = Field(default=0.0, ge=-0.5, le=2)
    """α: a particle hosts a galaxy of the redshift survey with a chance ∝ (1 + δ)^α."""
    smoothings: list[float] = [10.0, 15.0]  # noqa: RUF012
    """Smoothings to try besides the default [Mpc/h]."""


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    gravity: dict[str, Any],
    growth: dict[str, Any],
) -> xr.Dataset:
    """`fsigma8(observer, strategy, smoothing)` and its error.

    `gravity` and `growth` are the settings of those stages, which are under test.
    """
    from pecvel.catalogs.preparation import prepare
    from pecvel.core.progress import track
    from pecvel.core.storage import described
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.gravity.grid import Gravity
    from pecvel.fields.gravity.reconstruction import gravity_of
    from pecvel.fields.scatter.model import Given
    from pecvel.growth.results import by_observer
    from pecvel.growth.sample import USUAL_METHOD, Comparisons
    from pecvel.mocks.survey_pairs import survey_pairs

    s, omega_m = settings, float(power.attrs["omega_m"])
    spectrum, rate = Spectrum.of(power), float(power["growth_rate"])
    pairs = survey_pairs(
        snapshot.load(), s.observers, (s.distances, s.redshifts), s.sigma_v, s.bias_exponent, seed
    )

    def compare(distances: xr.Dataset, redshifts: xr.Dataset) -> Comparisons:
        grid = Gravity(gravity_of(redshifts, spectrum, rate, omega_m, **gravity))
        catalog = prepare(distances, omega_m, growth["cz_min"], growth["cz_max"])
        given = Given(None, growth["error_scale"], growth["outlier_share"])
        return Comparisons(catalog, grid, spectrum, rate, given, growth["zero_point_drift"])

    observers = (compare(*pair) for pair in track(pairs, "mock observers", s.observers))
    result = by_observer(observers, sorted({*s.smoothings, growth["smoothing"]}))
    result["true_fsigma8"] = described((), rate * spectrum.sigma(8), "1", "the simulation's")
    return result.assign_attrs(
        default_method=growth["method"] or USUAL_METHOD,
        default_smoothing=growth["smoothing"],
        cz_min=growth["cz_min"],
    )
