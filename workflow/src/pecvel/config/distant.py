"""The settings of section 7.1."""

from typing import Self

from pydantic import Field, model_validator

from pecvel.config.simulation import SimulationConfig
from pecvel.stages.catalog import Settings as CatalogSettings
from pecvel.stages.placement import Settings as PlacementSettings
from pecvel.stages.tracer_density import FEWEST_TRACERS
from pecvel.stages.tracer_density import Settings as DensitySettings


class DistantConfig(SimulationConfig):
    """The distant observer, and the simulation that is observed."""

    ensemble: int = Field(default=1, ge=1, le=1000)
    """Simulations that Figure 5 averages, with seeds counting up from `seed`."""
    catalog: CatalogSettings = CatalogSettings()
    placement: PlacementSettings = PlacementSettings()
    tracer_density: DensitySettings = DensitySettings()

    @property
    def tracer_fraction(self) -> float:
        """The share of the particles that the distant observer sees."""
        lattice, density = self.initial_conditions, self.catalog.tracer_density
        return 1.0 if density is None else density * (lattice.box / lattice.particles) ** 3

    @model_validator(mode="after")
    def _fits_the_box(self) -> Self:
        particles, box = self.initial_conditions.particles, self.initial_conditions.box
        if not FEWEST_TRACERS / particles**3 <= self.tracer_fraction <= 1:
            raise ValueError(
                f"catalog.tracer_density must lie between {FEWEST_TRACERS / box**3:.3g} "
                f"({FEWEST_TRACERS} tracers) and {(particles / box) ** 3:.3g} (every particle)"
            )
        if self.placement.smoothing > box / 4:
            raise ValueError(
                f"placement.smoothing = {self.placement.smoothing:g} would erase a box of "
                f"{box:g} Mpc/h; use at most a quarter of the box"
            )
        return self
