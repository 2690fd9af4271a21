"""`pecvel simulate`."""

from pathlib import Path
from typing import Any

import click

from pecvel import standalone
from pecvel.cli.options import EXISTING, FILE, check_outputs, given_of, options
from pecvel.cli.ranks import on_ranks
from pecvel.config.simulation import SimulationConfig
from pecvel.cosmology.parameters import Cosmology, PowerSettings
from pecvel.simulation import launch
from pecvel.stages import initial_conditions, simulation


@click.command()
@click.option("--out", type=FILE, required=True, help="The snapshot to write, at z = 0.")
@options(initial_conditions.Settings)
@options(simulation.Settings)
@options(SimulationConfig)
@options(PowerSettings, without=Cosmology.model_fields)
@click.option("--initial-conditions", "initial", type=EXISTING, help="Start from these particles.")
@click.option("--configfile", type=EXISTING, help="Workflow settings, such as the cosmology.")
def simulate(out: Path, initial: Path | None, configfile: Path | None, **given: Any) -> None:
    """Run the particle-mesh simulation alone.

    What is not given comes from --configfile, or else is the default.
    """
    settings = standalone.settings_from(configfile, given_of(given), initial)
    inputs = (initial, settings.cosmology.power_table)
    check_outputs([Path(name) for name in inputs if name], [out])
    ranks = settings.ranks if launch.is_rank() else standalone.plan(settings, initial, out)
    launcher = settings.cluster.launcher
    on_ranks(ranks, launcher, out, lambda comm: standalone.evolved(settings, initial, out, comm))


COMMANDS = [simulate]
