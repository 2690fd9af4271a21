"""The settings of all that needs no simulation."""

from typing import Self

from pydantic import model_validator

from pecvel.core.settings import Model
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


class TheoryConfig(Model):
    """The toy model, the appendices, the tables and the claims."""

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

    @model_validator(mode="after")
    def _fits_the_toy(self) -> Self:
        if self.resampling.distance > self.toy.r_max:
            raise ValueError(
                f"resampling.distance = {self.resampling.distance:g} lies beyond "
                f"toy.r_max = {self.toy.r_max:g}, where there are no galaxies"
            )
        return self
