"""The Gaussian density field from which a simulation starts."""

from collections.abc import Callable

import numpy as np

from pecvel.core.streams import Keyed
from pecvel.mesh.grid import Complex, Real
from pecvel.simulation.fft import SlabFFT
from pecvel.simulation.slabs import Slabs


def gaussian_density(
    slabs: Slabs,
    power: Callable[[Real], Real],
    rng: np.random.Generator,
    fixed_amplitude: bool = False,
    paired: bool = False,
) -> Complex:
    """This rank's planes of a density contrast with spectrum `power`, half transformed.

    `SlabFFT.to_plane` of a plane gives δ on the nodes. Noise is keyed by plane, so the field
    does not depend on the ranks. `fixed_amplitude` keeps only its phases and `paired` flips
    its sign (Angulo & Pontzen 2016). Modes at the Nyquist frequency of any axis are left
    out: they have no derivative on the lattice.
    """
    grid, fft, keyed = slabs.grid, SlabFFT(slabs), Keyed(rng)
    size = grid.size
    field = fft.empty()
    for modes, plane in zip(field, slabs.planes, strict=True):
        modes[...] = fft.to_modes(keyed.generator(plane).standard_normal((size, size), np.float32))

    variance = power(grid.tabulated_k()) / grid.box**3
    amplitude = ((-1 if paired else 1) * np.sqrt(variance)).astype(np.float32)
    amplitude[0] = 0
    x, y, z = grid.squared_indices()
    nyquist = (size // 2) ** 2

    def colour(rows: slice, noise: Complex) -> list[Complex]:
        scale = amplitude[x + y[:, rows] + z]
        scale *= (x < nyquist) & (y[:, rows] < nyquist) & (z < nyquist)
        scale /= np.maximum(np.abs(noise), 1e-20) if fixed_amplitude else size**1.5
        return [noise * scale]

    fft.apply(colour, [field], [field])
    return field
