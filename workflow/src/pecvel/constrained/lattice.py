"""A constrained draw on the lattice of particles, which the ranks share."""

import zlib
from pathlib import Path

import numpy as np
import xarray as xr
from mpi4py import MPI

from pecvel.constrained.music import write_white_noise
from pecvel.core.streams import stream
from pecvel.cosmology.growth import Growth
from pecvel.cosmology.power import Spectrum
from pecvel.fields.wiener.prior import Level
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Complex, Grid, to_fourier
from pecvel.simulation.initial import coloured, lpt_particles, white_noise
from pecvel.simulation.limits import check_wavenumbers
from pecvel.simulation.slabs import SlabFFT, Slabs
from pecvel.simulation.snapshot import Snapshot, snapshot_of


def constrained_noise(draw: xr.Dataset, slabs: Slabs) -> Complex:
    """This rank's planes of a `draw`'s white noise, as `white_noise` gives them. Collective.

    New noise makes up all the power that the draw lacks. The waves that the draw holds are thus
    the same on any lattice.
    """
    mesh, lattice = grid_of(draw), slabs.grid
    modes = to_fourier(draw["noise"].values)
    modes *= np.float32((mesh.size * lattice.size) ** 1.5)
    passed = Level(mesh, 0, 0, float(draw.attrs["cut"])).passed(mesh.tabulated_k())
    lacking, squares = np.sqrt(1 - passed).astype(np.float32), mesh.squared_indices()[0].ravel()
    # A wave has the same signed index on both. Neither's Nyquist frequency is shared.
    half = min(mesh.size, lattice.size) // 2
    x, z = np.arange(1 - half, half), np.arange(half)

    def blend(rows: slice, noise: Complex) -> list[Complex]:
        index = np.fft.fftfreq(lattice.size, 1 / lattice.size).round().astype(int)[rows]
        shared = np.flatnonzero(np.abs(index) < half)
        here, there = np.ix_(x, shared, z), np.ix_(x, index[shared], z)
        noise[here] = noise[here] * lacking[sum(squares[i] for i in there)] + modes[there]
        return [noise / np.float32(lattice.size)]

    field = white_noise(slabs, stream(int(draw.attrs["seed"]), "finer waves"))
    SlabFFT(slabs).apply(blend, [field], [field])
    return field


def constrained_start(
    draw: xr.Dataset,
    particles: int,
    redshift: float,
    comm: MPI.Intracomm,
    noise_file: Path | None = None,
) -> Snapshot:
    """`particles`³ particles of a `draw` at a `redshift`, by 2LPT. Collective.

    Their white noise is written to any `noise_file`, for MUSIC.
    """
    power, slabs = Spectrum.of(draw), Slabs(comm, Grid(particles, float(draw.attrs["box"])))
    check_wavenumbers(power.k[0], power.k[-1], particles, slabs.grid.box)
    omega_m, noise = float(draw.attrs["omega_m"]), [constrained_noise(draw, slabs)]
    if noise_file:
        write_white_noise(slabs, noise[0], int(draw.attrs["seed"]), noise_file)
    epoch = Growth(omega_m).at(1 / (1 + redshift))
    # No name here may hold the field, whose memory the particles need.
    start = lpt_particles(slabs, coloured(slabs, noise.pop(), power), epoch)
    snapshot = snapshot_of(start, omega_m)
    # By this, a checkpoint is known to be of the same draw.
    snapshot.template.attrs["draw"] = zlib.crc32(draw["noise"].values.tobytes())
    return snapshot
