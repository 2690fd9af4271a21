"""The settings of all that the paper shows."""

from typing import Self

from pydantic import Field, model_validator

from pecvel.config.simulation import SimulationConfig
from pecvel.paper.autoencoder.settings import AutoencoderSettings
from pecvel.paper.distant.settings import (
    FEWEST_TRACERS,
    PlacementSettings,
    SparsitySettings,
    TracerSettings,
)
from pecvel.stages.claims import Settings as ClaimsSettings
from pecvel.stages.fig1 import Settings as Fig1Settings
from pecvel.stages.fig2 import Settings as Fig2Settings
from pecvel.stages.fig3 import Settings as Fig3Settings
from pecvel.stages.fig6 import Settings as Fig6Settings
from pecvel.stages.fls import Settings as FlsSettings
from pecvel.stages.forward_selection import Settings as SelectionSettings
from pecvel.stages.fundamental_plane import Settings as PlaneSettings
from pecvel.stages.resampling import Settings as ResamplingSettings
from pecvel.stages.tables import Settings as TablesSettings
from pecvel.stages.toy import Settings as ToySettings


class PaperConfig(SimulationConfig):
    """The simulation and its distant observer; the toy model, appendices, tables and claims."""

    ensemble: int = Field(default=1, ge=1, le=1000)
    """Simulations that Figure 5 averages, with seeds counting up from `seed`."""
    catalog: TracerSettings = TracerSettings()
    placement: PlacementSettings = PlacementSettings()
    tracer_density: SparsitySettings = SparsitySettings()
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    toy: ToySettings = ToySettings()
    fig1: Fig1Settings = Fig1Settings()
    fig2: Fig2Settings = Fig2Settings()
    fig3: Fig3Settings = Fig3Settings()
    fig6: Fig6Settings = Fig6Settings()
    fls: FlsSettings = FlsSettings()
    fundamental_plane: PlaneSettings = PlaneSettings()
    forward_selection: SelectionSettings = SelectionSettings()
    resampling: ResamplingSettings = ResamplingSettings()
    tables: TablesSettings = TablesSettings()
    claims: ClaimsSettings = ClaimsSettings()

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

    @model_validator(mode="after")
    def _fits_the_toy(self) -> Self:
        if self.resampling.distance > self.toy.r_max:
            raise ValueError(
                f"resampling.distance = {self.resampling.distance:g} lies beyond "
                f"toy.r_max = {self.toy.r_max:g}, where there are no galaxies"
            )
        return self
