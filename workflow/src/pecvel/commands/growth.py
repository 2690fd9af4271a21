"""The commands for calibration and the growth rate."""

import click

COMMANDS: list[click.Command] = []
