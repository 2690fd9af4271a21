"""The commands for real catalogues."""

import click

COMMANDS: list[click.Command] = []
