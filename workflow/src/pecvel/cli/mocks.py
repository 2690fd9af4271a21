"""The hidden command that exports a mock survey."""

from pathlib import Path

import click

from pecvel.cli.options import FILE


@click.command(hidden=True)
@click.argument("catalog", type=FILE)
@click.argument("output", type=FILE)
def csv(catalog: Path, output: Path) -> None:
    """Write a catalogue as CSV, as a rule does."""
    from pecvel.catalogs.export import write_csv
    from pecvel.core import storage

    write_csv(storage.read(catalog), output)


COMMANDS = [csv]
