"""The stages' settings put together. Each part of the workflow has its own in `sections`."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, Field, field_validator

from pecvel.config.constrained import ConstrainedConfig
from pecvel.config.files import read_file
from pecvel.config.growth import GrowthConfig
from pecvel.config.paper import PaperConfig
from pecvel.config.predictions import PredictionsConfig
from pecvel.config.real_sky import RealSkyConfig
from pecvel.config.simulation import SimulationConfig
from pecvel.config.surveys import SurveysConfig


class Config(
    ConstrainedConfig, PredictionsConfig, GrowthConfig, RealSkyConfig, SurveysConfig, PaperConfig
):
    """All settings of the workflow. The defaults are the paper's."""

    run: str = Field(default="paper", coerce_numbers_to_str=True, max_length=200)
    """Name of the folder under results/."""

    @field_validator("run")
    @classmethod
    def _is_folder_name(cls, name: str) -> str:
        if not name.strip(". ") or name != name.strip() or set(name) & set("/\\{}\n\0"):
            raise ValueError("must be a plain folder name, without slashes or braces")
        return name


def simulation_config(values: Mapping[str, Any], options: Mapping[str, Any]) -> SimulationConfig:
    """The simulation's part of the workflow's `values`, with `options` set by their bare names."""
    unused = Config.model_fields.keys() - SimulationConfig.model_fields.keys()
    tree = SimulationConfig.parse({k: v for k, v in values.items() if k not in unused}).model_dump()
    for section in (tree, *(value for value in tree.values() if isinstance(value, dict))):
        section.update({key: options[key] for key in section.keys() & options.keys()})
    return SimulationConfig.parse(tree)


def file_settings(path: Path | None, options: Mapping[str, Any]) -> SimulationConfig:
    """The `simulation_config` of a file of workflow settings, or of the defaults."""
    return simulation_config(read_file(path) if path else {}, options)


def documented_yaml(settings: BaseModel, indent: str = "") -> str:
    """`settings` as YAML, each key under its documentation."""
    plain, sections = [], []
    for key, field in type(settings).model_fields.items():
        value = getattr(settings, key)
        if isinstance(value, BaseModel):
            body = documented_yaml(value, indent + "  ")
            sections.append(f"\n{indent}# {value.__doc__}\n{indent}{key}:\n{body}")
        elif isinstance(value, dict) and value:
            entries = {
                name: entry.model_dump(exclude_defaults=True) for name, entry in value.items()
            }
            body = textwrap.indent(yaml.safe_dump(entries, sort_keys=False), indent + "  ")
            sections.append(f"\n{indent}# {field.description}\n{indent}{key}:\n{body}")
        else:
            # Wrapped in a list, a scalar is written on one line with no document markers.
            flow = yaml.safe_dump([value], default_flow_style=True, width=999)
            plain.append(f"{indent}# {field.description}\n{indent}{key}: {flow.strip()[1:-1]}\n")
    return "".join(plain + sections)
