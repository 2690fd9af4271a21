"""Stages that are modules, each with a `Settings` model and `run(settings, *inputs, **arguments)`.

The Snakefile imports such a module for its settings, so it imports its physics inside `run`.
"""

from pecvel.core.stamping import Run, stamped


def stage(run: Run) -> Run:
    """`run`, with its settings stored under the name of its module."""
    return stamped(run.__module__.rpartition(".")[2])(run)


def stage_function(name: str) -> str:
    """The full name of what a rule runs: a function under pecvel, or the `run` of a stage here."""
    return f"pecvel.{name}" if "." in name else f"pecvel.stages.{name}.run"
