"""A constrained draw of the initial field, evolved to today."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.constrained.settings import PARTICLES
from pecvel.core.settings import MeshSize
from pecvel.simulation.settings import StepSettings
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


class Settings(StepSettings):
    """The particles of a constrained simulation, and their run."""

    particles: MeshSize = PARTICLES
    """Particles a side; any even number."""
    start_redshift: float = Field(default=9.0, ge=1, le=999)
    """Redshift at which 2LPT hands over to the particle mesh."""


@stage
def run(
    settings: Settings,
    draw: xr.Dataset,
    *,
    white_noise: str | None = None,
    comm: MPI.Intracomm | None = None,
    checkpoint: tuple[Path, float] | None = None,
) -> Snapshot:
    """The particles at z = 0, with velocities in the frame of the CMB. Collective.

    `white_noise` names a file for MUSIC. `comm` and `checkpoint` are as for `simulation.run`.
    """
    import numpy as np
    from mpi4py import MPI

    from pecvel.constrained.lattice import constrained_start
    from pecvel.simulation.evolution import evolved_to_today

    file, ranks = Path(white_noise) if white_noise else None, comm or MPI.COMM_WORLD
    start = constrained_start(draw, settings.particles, settings.start_redshift, ranks, file)
    snapshot = evolved_to_today(settings, start, ranks, checkpoint)
    flow, velocity = draw["box_flow"].values, snapshot.particles["velocity"]
    velocity += flow.astype(velocity.dtype)
    centre = np.full(3, draw.attrs["box"] / 2)
    snapshot.template.attrs |= {"observer": centre, "axes": draw.attrs["axes"], "box_flow": flow}
    return snapshot
