"""The settings of constrained simulations and of basins."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from pecvel.basins.settings import BasinSettings
from pecvel.config.files import read_file
from pecvel.config.simulation import SimulationConfig
from pecvel.constrained.settings import DrawSettings
from pecvel.core.settings import Model
from pecvel.cosmology.parameters import PowerSettings
from pecvel.errors import InputError
from pecvel.stages import constrained_simulation, initial_conditions, simulation


class ConstrainedRuns(constrained_simulation.Settings, DrawSettings):
    """The simulations that each map of `catalogs` constrains, for the target `constrained`."""

    draws: int = Field(default=6, ge=1, le=1000)
    """Simulations of each map. Their seeds run upward from `seed`."""
    white_noise: bool = False
    """Whether each also writes its initial field as white noise, for MUSIC."""


class ConstrainedConfig(Model):
    """What is made of a map beyond its linear fields."""

    constrained: ConstrainedRuns = ConstrainedRuns()
    basins: BasinSettings = BasinSettings()


def settings_for_map(
    path: Path, settings: SimulationConfig, configfile: Path | None, given: Mapping[str, Any]
) -> SimulationConfig:
    """The `settings` of a `configfile` and of `given` options, for a run that a map constrains.

    The file's section `constrained` sets the lattice and the steps, as it does in the workflow.
    """
    from pecvel.constrained.agreement import radius_and_cosmology

    for key in filter(given.get, ("fixed_amplitude", "paired")):
        raise InputError(f"--{key.replace('_', '-')} would undo --constrain; give one or the other")
    values = read_file(configfile) if configfile else {}
    section = ConstrainedConfig.parse(ConstrainedConfig.among(values)).constrained.model_dump()
    runs = ConstrainedRuns.parse(section | ConstrainedRuns.among(given))
    stated = {*values.get("cosmology", {}), *PowerSettings.among(given)}
    radius, cosmology = radius_and_cosmology(path, settings.cosmology.model_dump(include=stated))
    lattice = runs.model_copy(update={"box": runs.side(radius)}).part(initial_conditions.Settings)
    parts = {"initial_conditions": lattice, "simulation": runs.part(simulation.Settings)}
    return settings.model_copy(update=parts | {"cosmology": cosmology})
