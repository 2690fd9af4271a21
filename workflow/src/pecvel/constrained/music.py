"""White noise as the initial-conditions generator MUSIC reads it (Hahn & Abel 2011).

The file is Fortran's unformatted kind, in the layout of grafic: a record of four 32-bit integers,
which are the three sides and a seed, and then one record of 32-bit reals for each z plane, with x
running fastest.
"""

from pathlib import Path

import numpy as np
from scipy.io import FortranFile

from pecvel.core.storage import atomic
from pecvel.mesh.grid import Complex, Real
from pecvel.simulation.slabs import SlabFFT, Slabs


def _at_cell_centres(slabs: Slabs, noise: Complex) -> Real:
    """This rank's x planes of `noise`, half a cell beyond its nodes along each axis."""
    grid, fft = slabs.grid, SlabFFT(slabs)
    # A wave at the Nyquist frequency cannot be shifted, and holds no constraint.
    x, y, z = (
        np.where(np.abs(k) < np.abs(k).max(), np.exp(0.5j * k * grid.spacing), 1)
        for k in grid.wavenumbers()
    )

    def shift(rows: slice, modes: Complex) -> list[Complex]:
        modes *= x * y[:, rows] * z / grid.size**3
        return [modes]

    fft.apply(shift, [noise], [shifted := fft.empty()])
    return np.stack([fft.to_plane(modes) for modes in shifted])


def write_white_noise(slabs: Slabs, noise: Complex, seed: int, path: Path) -> None:
    """Write `noise`, as `white_noise` gives it, through rank 0. Collective.

    MUSIC takes a number to stand at the centre of its cell, and reverses its sign on reading.
    """
    size, own = slabs.grid.size, _at_cell_centres(slabs, noise)
    planes = (slabs.comm.gather(-own[:, :, z]) for z in range(size))
    if slabs.comm.rank:
        list(planes)
        return
    with atomic(path) as partial, FortranFile(partial, "w") as file:
        file.write_record(np.array([size, size, size, seed % 2**31], np.int32))
        for parts in planes:
            file.write_record(np.concatenate(parts or []).T.ravel())
