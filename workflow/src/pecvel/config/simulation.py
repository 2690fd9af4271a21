"""The settings of the simulation."""

import shlex

from pydantic import Field, field_validator

from pecvel.core.settings import Model, Seed
from pecvel.cosmology.parameters import K_MAX, K_MIN, PowerSettings
from pecvel.errors import InputError
from pecvel.simulation.limits import check_ranks, check_wavenumbers
from pecvel.stages.initial_conditions import Settings as InitialSettings
from pecvel.stages.simulation import Settings as SimulationSettings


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


class SimulationConfig(Model):
    """The settings that `pecvel simulate` uses."""

    seed: Seed = 1
    """Seed of every random stream."""
    ranks: int | None = Field(default=None, ge=1)
    """MPI ranks; unless given, one a core, or in a SLURM workflow one for each 256³ particles."""
    checkpoint_minutes: float = Field(default=15.0, ge=0)
    """Wall time between the simulation's checkpoints. Changing it, or ranks, reruns nothing."""
    cluster: Cluster = Cluster()
    cosmology: PowerSettings = PowerSettings()
    initial_conditions: InitialSettings = InitialSettings()
    simulation: SimulationSettings = SimulationSettings()

    def check_inputs(self) -> None:
        """Refuse too many ranks, too short a time limit, and a malformed or narrow linear power."""
        if (limit := self.cluster.max_minutes) and limit < 2 * self.checkpoint_minutes:
            raise InputError(
                f"jobs of cluster.max_minutes = {limit} could end before their first checkpoint; "
                f"set checkpoint_minutes to {limit / 2:g} or less"
            )
        lattice, covered = self.initial_conditions, (K_MIN, K_MAX)
        check_ranks(self.ranks or 1, lattice.particles)
        if self.cosmology.power_table is not None:
            from pecvel.cosmology.table import read_power_table

            k = read_power_table(self.cosmology.power_table, self.cosmology.sigma8).k
            covered = k[0], k[-1]
        check_wavenumbers(*covered, lattice.particles, lattice.box)
