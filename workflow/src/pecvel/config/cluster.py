"""The settings of where the workflow runs. None of them changes a result."""

import shlex

from pydantic import Field, field_validator

from pecvel.core.settings import Model


class Cluster(Model):
    """Where jobs run; see docs/clusters.md. Changing these reruns nothing."""

    launcher: str | None = None
    """Starts MPI ranks, given -n N; null is mpiexec, or 'srun --mpi=pmi2' under SLURM."""
    partition: str | None = Field(default=None, coerce_numbers_to_str=True)
    """SLURM partition; null takes the cluster's default."""
    account: str | None = Field(default=None, coerce_numbers_to_str=True)
    """SLURM account; null takes your default."""
    max_minutes: int | None = Field(default=None, ge=1)
    """Longest time limit to ask SLURM for; null asks for all that a job should need."""

    @field_validator("launcher")
    @classmethod
    def _is_command(cls, launcher: str | None) -> str | None:
        if launcher is not None and not shlex.split(launcher):
            raise ValueError("must be a command, such as 'srun --mpi=pmix'")
        return launcher
