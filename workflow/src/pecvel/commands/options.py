"""Argument types and checks that commands share."""

import tempfile
from pathlib import Path

import click

from pecvel.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def parse_columns(pairs: tuple[str, ...]) -> dict[str, str]:
    """The roles of repeated `--column ROLE=NAME`."""
    columns: dict[str, str] = {}
    for pair in pairs:
        role, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f"--column takes ROLE=NAME, such as cz_cmb=Vcmb, not {pair!r}")
        if columns.setdefault(role, name) != name:
            raise InputError(f"--column gives {role} twice; keep one")
    return columns


def check_outputs(inputs: list[Path], outputs: list[Path]) -> None:
    """Refuse now what would lose a file, or fail only after minutes of work."""
    taken = [path.resolve() for path in inputs]
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} would overwrite an input or another output; rename it")
        taken.append(path.resolve())
        try:
            tempfile.TemporaryFile(dir=next(p for p in taken[-1].parents if p.exists())).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
