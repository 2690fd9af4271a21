"""The stages' settings put together, and the checks that span several of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, Field, field_validator, model_validator

from pecvel.cosmology.parameters import K_MAX, K_MIN
from pecvel.errors import InputError
from pecvel.settings import Model, Seed
from pecvel.simulation.limits import check_ranks, check_wavenumbers
from pecvel.stages.catalog import Settings as CatalogSettings
from pecvel.stages.claims import Settings as ClaimsSettings
from pecvel.stages.fig1 import Settings as Fig1Settings
from pecvel.stages.fig2 import Settings as Fig2Settings
from pecvel.stages.fig3 import Settings as Fig3Settings
from pecvel.stages.fig6 import Settings as Fig6Settings
from pecvel.stages.fls import Settings as FlsSettings
from pecvel.stages.forward_selection import Settings as SelectionSettings
from pecvel.stages.fundamental_plane import Settings as PlaneSettings
from pecvel.stages.initial_conditions import Settings as InitialSettings
from pecvel.stages.linear_power import Settings as PowerSettings
from pecvel.stages.placement import Settings as PlacementSettings
from pecvel.stages.resampling import Settings as ResamplingSettings
from pecvel.stages.simulation import Settings as SimulationSettings
from pecvel.stages.tables import Settings as TablesSettings
from pecvel.stages.toy import Settings as ToySettings
from pecvel.stages.tracer_density import Settings as DensitySettings

_FEWEST_TRACERS = 30


class SimulationConfig(Model):
    """The settings that `pecvel simulate` uses."""

    seed: Seed = 1
    """Seed of every random stream."""
    ranks: int | None = Field(default=None, ge=1)
    """MPI ranks of the simulation; null takes every core. Changing it reruns nothing."""
    cosmology: PowerSettings = PowerSettings()
    initial_conditions: InitialSettings = InitialSettings()
    simulation: SimulationSettings = SimulationSettings()

    def check_inputs(self) -> None:
        """Refuse too many ranks, and a linear power that is malformed or too narrow."""
        lattice, covered = self.initial_conditions, (K_MIN, K_MAX)
        check_ranks(self.ranks or 1, lattice.particles)
        if self.cosmology.power_table is not None:
            from pecvel.cosmology.table import read_power_table

            k = read_power_table(self.cosmology.power_table, self.cosmology.sigma8).k
            covered = k[0], k[-1]
        check_wavenumbers(*covered, lattice.particles, lattice.box)


class Config(SimulationConfig):
    """All settings of the workflow. The defaults are the paper's."""

    run: str = Field(default="paper", coerce_numbers_to_str=True, max_length=200)
    """Name of the folder under results/."""
    catalog: CatalogSettings = CatalogSettings()
    placement: PlacementSettings = PlacementSettings()
    tracer_density: DensitySettings = DensitySettings()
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

    @field_validator("run")
    @classmethod
    def _is_folder_name(cls, name: str) -> str:
        if not name.strip(". ") or name != name.strip() or set(name) & set("/\\{}\n\0"):
            raise ValueError("must be a plain folder name, without slashes or braces")
        return name

    @property
    def tracer_fraction(self) -> float:
        """The share of the particles that the distant observer sees."""
        lattice, density = self.initial_conditions, self.catalog.tracer_density
        return 1.0 if density is None else density * (lattice.box / lattice.particles) ** 3

    @model_validator(mode="after")
    def _fits_the_box(self) -> Self:
        particles, box = self.initial_conditions.particles, self.initial_conditions.box
        if not _FEWEST_TRACERS / particles**3 <= self.tracer_fraction <= 1:
            raise ValueError(
                f"catalog.tracer_density must lie between {_FEWEST_TRACERS / box**3:.3g} "
                f"({_FEWEST_TRACERS} tracers) and {(particles / box) ** 3:.3g} (every particle)"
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


def read_file(path: Path) -> dict[str, Any]:
    """The contents of a YAML file of settings, not yet validated."""
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold 'key: value' lines")
    return values


def simulation_config(values: Mapping[str, Any], options: Mapping[str, Any]) -> SimulationConfig:
    """The simulation's part of the workflow's `values`, with `options` set by their bare names."""
    unused = Config.model_fields.keys() - SimulationConfig.model_fields.keys()
    tree = SimulationConfig.parse({k: v for k, v in values.items() if k not in unused}).model_dump()
    for section in (tree, *(value for value in tree.values() if isinstance(value, dict))):
        section.update({key: options[key] for key in section.keys() & options.keys()})
    return SimulationConfig.parse(tree)


def documented_yaml(settings: BaseModel, indent: str = "") -> str:
    """`settings` as YAML, each key under its documentation."""
    plain, sections = [], []
    for key, field in type(settings).model_fields.items():
        value = getattr(settings, key)
        if isinstance(value, BaseModel):
            body = documented_yaml(value, indent + "  ")
            sections.append(f"\n{indent}# {value.__doc__}\n{indent}{key}:\n{body}")
        else:
            # Wrapped in a list, a scalar is written on one line with no document markers.
            flow = yaml.safe_dump([value], default_flow_style=True, width=999)
            plain.append(f"{indent}# {field.description}\n{indent}{key}: {flow.strip()[1:-1]}\n")
    return "".join(plain + sections)
