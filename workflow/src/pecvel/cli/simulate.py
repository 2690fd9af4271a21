"""`pecvel simulate`."""

from pathlib import Path
from typing import Any

import click

from pecvel.cli.options import EXISTING, FILE, check_outputs, given_of
from pecvel.cli.ranks import on_ranks
from pecvel.errors import InputError
from pecvel.simulation import launch

_MAKE_INITIAL_CONDITIONS = {
    *("particles", "box", "seed", "start_redshift", "fixed_amplitude", "paired", "power_table")
}


@click.command()
@click.option("--out", type=FILE, required=True, help="The snapshot to write, at z = 0.")
@click.option("--particles", type=int, help="Particles a side; any even number.")
@click.option("--box", type=float, help="Side of the box [Mpc/h].")
@click.option("--steps", type=int, help="Time steps.")
@click.option("--seed", type=int, help="Seed of the initial conditions.")
@click.option("--ranks", type=int, help="MPI ranks; by default, one a physical core.")
@click.option("--checkpoint-minutes", type=float, help="Wall time between checkpoints.")
@click.option("--mesh-factor", type=int, help="Force-mesh cells per particle, along an axis.")
@click.option("--start-redshift", type=float, help="Redshift of the initial conditions.")
@click.option("--fixed-amplitude", is_flag=True, default=None, help="Randomise phases only.")
@click.option("--paired", is_flag=True, default=None, help="Flip the sign of the seed's field.")
@click.option("--power-table", help="Text file of k [h/Mpc] and linear P(k), instead of CAMB.")
@click.option("--initial-conditions", "initial", type=EXISTING, help="Start from these particles.")
@click.option("--configfile", type=EXISTING, help="Workflow settings, such as the cosmology.")
def simulate(out: Path, initial: Path | None, configfile: Path | None, **options: Any) -> None:
    """Run the particle-mesh simulation alone.

    What is not given comes from --configfile, or else is the default that `pecvel config` prints.
    """
    from pecvel import standalone
    from pecvel.config.tree import file_settings

    given = given_of(options)
    if initial and (clash := sorted(given.keys() & _MAKE_INITIAL_CONDITIONS)):
        flag = "--" + clash[0].replace("_", "-")
        raise InputError(f"{flag} is fixed by --initial-conditions; give one or the other")
    settings = file_settings(configfile, given)
    inputs = (initial, settings.cosmology.power_table)
    check_outputs([Path(name) for name in inputs if name], [out])
    ranks = settings.ranks if launch.is_rank() else standalone.plan(settings, initial, out)
    launcher = settings.cluster.launcher
    on_ranks(ranks, launcher, out, lambda comm: standalone.simulate(settings, initial, out, comm))


COMMANDS = [simulate]
