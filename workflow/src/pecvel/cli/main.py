"""The `pecvel` command. Each command imports what it needs when it runs, so help is instant."""

import gc
import signal
import sys

import click

from pecvel import __version__
from pecvel.cli import (
    basins,
    calibrate,
    growth,
    halos,
    predict,
    reconstruct,
    score,
    simulate,
    workflow,
)
from pecvel.errors import InputError
from pecvel.simulation import launch

_PARTS = workflow, simulate, halos, reconstruct, predict, score, basins, growth, calibrate


@click.group(
    commands=[command for part in _PARTS for command in part.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="pecvel")
def commands() -> None:
    """Simulate, observe and reconstruct galaxy peculiar-velocity fields."""


def main() -> None:
    """Run a command; bad input ends it with one line and status 1."""
    # The libraries' imports make half a million lasting objects, which the collector would search
    # for cycles many times over, and again at exit. That was a third of a short command's time.
    gc.set_threshold(100_000)
    if launch.is_rank():
        # Python's handlers never run in a rank that waits in MPI for one that has gone.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    else:
        launch.forget_launcher()
        # Unwinding on SIGTERM removes a half-written file and stops the ranks.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        commands(prog_name="pecvel")
    except (InputError, OSError, MemoryError) as error:
        launch.complain(error)
        sys.exit(1)
    finally:
        gc.freeze()
