"""The `pecvel` command. Each command imports what it needs when it runs, so help is instant."""

import importlib
import signal
import sys

import click

from pecvel import __version__
from pecvel.cli import workflow
from pecvel.core.machine import collect_cycles_rarely
from pecvel.errors import InputError
from pecvel.simulation import launch

_PARTS = "simulate", "halos", "reconstruct", "predict", "score", "basins", "growth", "calibrate"
"""The other modules with `COMMANDS`, each named after its chief one."""


class _Commands(click.Group):
    """Loads a command when it is asked for, so that no job builds the options of all the others."""

    def _load(self, *parts: str) -> None:
        for part in parts:
            for command in importlib.import_module(f"pecvel.cli.{part}").COMMANDS:
                self.add_command(command)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            self._load(*([cmd_name] if cmd_name in _PARTS else _PARTS))
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load(*_PARTS)
        return super().list_commands(ctx)


@click.group(
    cls=_Commands,
    commands=workflow.COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="pecvel")
def commands() -> None:
    """Simulate, observe and reconstruct galaxy peculiar-velocity fields."""


def main() -> None:
    """Run a command; bad input ends it with one line and status 1."""
    collect_cycles_rarely()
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
