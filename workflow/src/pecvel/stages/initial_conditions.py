"""Gaussian initial conditions, displaced to second order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import MeshSize, Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr
    from mpi4py import MPI

    from pecvel.simulation.snapshot import Snapshot


class Settings(Model):
    """The particle lattice and its random field."""

    particles: MeshSize = 512
    """Particles a side; any even number."""
    box: float = Field(default=1000.0, gt=0)
    """Side of the periodic box [Mpc/h]."""
    start_redshift: float = Field(default=9.0, ge=1, le=999)
    """Redshift at which 2LPT hands over to the particle mesh."""
    fixed_amplitude: bool = False
    """Give every mode exactly its mean power, and only a random phase."""
    paired: bool = False
    """Flip the sign of the seed's field: the partner of a paired simulation."""


@stage
def run(
    settings: Settings, power: xr.Dataset, *, seed: int, comm: MPI.Intracomm | None = None
) -> Snapshot:
    """The particles at the starting redshift. Collective over `comm` (default: all ranks)."""
    from mpi4py import MPI

    from pecvel.core.streams import stream
    from pecvel.cosmology.growth import Growth
    from pecvel.cosmology.power import Spectrum
    from pecvel.mesh.grid import Grid
    from pecvel.simulation.initial import gaussian_density, lpt_particles
    from pecvel.simulation.limits import check_wavenumbers
    from pecvel.simulation.slabs import Slabs
    from pecvel.simulation.snapshot import snapshot_of

    spectrum = Spectrum.of(power)
    check_wavenumbers(spectrum.k[0], spectrum.k[-1], settings.particles, settings.box)
    slabs = Slabs(comm or MPI.COMM_WORLD, Grid(settings.particles, settings.box))
    omega_m = float(power.attrs["omega_m"])
    rng = stream(seed, "initial conditions")
    particles = lpt_particles(
        slabs,
        gaussian_density(slabs, spectrum, rng, settings.fixed_amplitude, settings.paired),
        Growth(omega_m).at(1 / (1 + settings.start_redshift)),
    )
    return snapshot_of(particles, omega_m)
