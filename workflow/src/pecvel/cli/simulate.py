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
@click.option("--initial-conditions", type=EXISTING, help="Start from these particles.")
@click.option(
    "--constrain",
    type=EXISTING,
    help="Simulate the universe of this map, with its cosmology and the observer at the centre. "
    "The default is then 256³ particles in 2.5 times its radius.",
)
@click.option("--white-noise", type=FILE, help="Also write that initial field, as MUSIC reads it.")
@click.option("--configfile", type=EXISTING, help="Workflow settings, such as the cosmology.")
def simulate(out: Path, configfile: Path | None, **given: Any) -> None:
    """Run the particle-mesh simulation, of a random universe or of the one that a map shows.

    What is not given comes from --configfile, or else is the default.
    """
    start = standalone.Start(*map(given.pop, standalone.Start._fields))
    settings = standalone.settings_from(configfile, given_of(given), start)
    check_outputs(*start.files(settings, out))
    ranks = settings.ranks if launch.is_rank() else standalone.plan(settings, start, out)
    launcher = settings.cluster.launcher
    on_ranks(ranks, launcher, out, lambda comm: standalone.evolved(settings, start, out, comm))


COMMANDS = [simulate]
