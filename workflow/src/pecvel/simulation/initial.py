"""Initial conditions: a Gaussian density field, and the particle lattice that it displaces.

The displacement is that of second-order Lagrangian perturbation theory:
x = q + D ∇φ1 + E ∇φ2, with ∇²φ1 = −δ and ∇²φ2 = Σ_{i<j} (φ1,ii φ1,jj − φ1,ij²).
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pecvel.core.jit import kernel
from pecvel.core.progress import track
from pecvel.core.streams import Keyed
from pecvel.cosmology.growth import Epoch
from pecvel.mesh.cloud import TILE
from pecvel.mesh.grid import Complex, Real
from pecvel.simulation.particles import Particles, drift
from pecvel.simulation.slabs import SlabFFT, Slabs


def white_noise(slabs: Slabs, rng: np.random.Generator) -> Complex:
    """This rank's planes of unit normal deviates, each in Fourier space by `SlabFFT.to_modes`.

    They are keyed by plane, so the noise does not depend on the ranks.
    """
    fft, keyed, size = SlabFFT(slabs), Keyed(rng), slabs.grid.size
    field = fft.empty()
    for modes, plane in zip(field, slabs.planes, strict=True):
        modes[...] = fft.to_modes(keyed.generator(plane).standard_normal((size, size), np.float32))
    return field


def gaussian_density(
    slabs: Slabs,
    power: Callable[[Real], Real],
    rng: np.random.Generator,
    fixed_amplitude: bool = False,
    paired: bool = False,
) -> Complex:
    """The density contrast that `coloured` makes of new `white_noise`."""
    return coloured(slabs, white_noise(slabs, rng), power, fixed_amplitude, paired)


def coloured(
    slabs: Slabs,
    field: Complex,
    power: Callable[[Real], Real],
    fixed_amplitude: bool = False,
    paired: bool = False,
) -> Complex:
    """Turn a `field` of `white_noise` into a density contrast with spectrum `power`, in place.

    `SlabFFT.to_plane` of a plane gives δ on the nodes. `fixed_amplitude` keeps only its phases and
    `paired` flips its sign (Angulo & Pontzen 2016). Modes at the Nyquist frequency of any axis are
    left out: they have no derivative on the lattice.
    """
    grid, fft, size = slabs.grid, SlabFFT(slabs), slabs.grid.size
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


def lpt_particles(slabs: Slabs, density: Complex, epoch: Epoch) -> Particles:
    """One particle for each node of this rank's planes, displaced to `epoch`.

    `density` is the linear contrast today, as `gaussian_density` returns it. Its memory is
    reused, so it is destroyed.
    """
    solver = _Potentials(slabs)
    displacement, speed = solver.solve(density, epoch)
    del density
    side, box = slabs.grid.size, slabs.grid.box
    particles = Particles(slabs.comm, side, box, epoch.a)
    particles.resize(len(slabs.planes) * side**2)
    planes, nodes = len(slabs.planes), slabs.grid.nodes().astype(np.float32)
    sites = np.stack(np.broadcast_arrays(nodes[0], nodes[:, None], nodes))

    for index, position in enumerate(solver.gradient(displacement, "initial positions")):
        sites[0] = nodes[slabs.planes[index]]
        drift(position.ravel(), sites.ravel(), np.float32(1), np.float32(box))
        _tile(particles["position"], position, index, planes)
    # Freed before the velocities are touched, which keeps the peak below that of a time step.
    del displacement
    for index, velocity in enumerate(solver.gradient(speed, "initial velocities")):
        _tile(particles["velocity"], velocity, index, planes)
    del speed
    within = np.arange(side**2, dtype=particles["id"].dtype).reshape(1, side, side)
    for index, plane in enumerate(slabs.planes):
        _tile(particles["id"].reshape(-1, 1), within + plane * side**2, index, planes)
    return particles


@kernel
def _tile(rows: NDArray[Any], values: NDArray[Any], i: int, planes: int) -> None:
    """Put the `values` [component, j, k] of lattice plane `i`, of `planes`, into their `rows`.

    Rows run through one cubic tile of the lattice after another. Particles that are close in
    memory then stay close in space, and the mesh around them stays in the cache.
    """
    side, i0 = values.shape[1], i - i % TILE
    depth = min(TILE, planes - i0)
    for j in range(side):
        j0 = j - j % TILE
        height = min(TILE, side - j0)
        for k0 in range(0, side, TILE):
            width = min(TILE, side - k0)
            tile = i0 * side**2 + depth * (j0 * side + height * k0)
            first = tile + ((i - i0) * height + j - j0) * width
            for axis in range(len(values)):
                for k in range(width):
                    rows[np.uint64(first + k), axis] = values[axis, j, np.uint64(k0 + k)]


class _Potentials:
    """A potential is a pair of half-transformed fields: itself and its x derivative."""

    def __init__(self, slabs: Slabs) -> None:
        self._slabs, self._fft = slabs, SlabFFT(slabs)
        self._kx, self._ky, self._kz = slabs.grid.wavenumbers()
        self._dx, dy, dz = (
            np.where(np.abs(k) < np.abs(k).max(), 1j * k, 0).astype(np.complex64)
            for k in (self._kx, self._ky, self._kz)
        )
        self._dy, self._dz = dy[0], dz[0]

    def solve(self, density: Complex, epoch: Epoch) -> tuple[list[Complex], list[Complex]]:
        """The potentials of the displacement [Mpc/h] and of the velocity [km/s]."""
        fft, size = self._fft, self._slabs.grid.size
        fields = [density, fft.empty(), fft.empty()]

        def first_order(rows: slice, delta: Complex) -> list[Complex]:
            phi = delta * self._inverse_k2(rows, 1 / size)
            return [phi, phi * self._dx, phi * -(self._kx**2)]

        def combine(rows: slice, phi1: Complex, source: Complex) -> list[Complex]:
            phi1 *= 1 / size
            phi2 = source * self._inverse_k2(rows, -1 / size**3)
            shift = epoch.first * phi1 + epoch.second * phi2
            speed = epoch.velocity_unit * (phi1 + epoch.second_slope * phi2)
            return [shift, shift * self._dx, speed, speed * self._dx]

        fft.apply(first_order, [density], fields)
        for phi, phi_x, phi_xx in self._track(fields, "second-order source"):
            phi_xx[...] = fft.to_modes(self._source(phi, phi_x, phi_xx))
        fields.append(fft.empty())
        fft.apply(combine, [fields[0], fields[2]], fields)
        return fields[:2], fields[2:]

    def gradient(self, potential: list[Complex], label: str) -> Iterator[Real]:
        """A potential's gradient [component, y, z], plane by plane, in one reused array."""
        gradient = np.empty((3, *2 * [self._slabs.grid.size]), np.float32)
        for plane, plane_x in self._track(potential, label):
            for axis, modes in enumerate((plane_x, plane * self._dy, plane * self._dz)):
                self._fft.to_plane(modes, out=gradient[axis])
            yield gradient

    def _track(self, fields: list[Complex], label: str) -> Iterator[tuple[Complex, ...]]:
        planes = zip(*fields, strict=True)
        return iter(track(planes, label, len(fields[0]), show=self._slabs.comm.rank == 0))

    def _inverse_k2(self, rows: slice, scale: float) -> Real:
        k2 = self._kx**2 + self._ky[:, rows] ** 2 + self._kz**2
        k2[k2 == 0] = np.inf
        return np.float32(scale) / k2

    def _source(self, phi: Complex, phi_x: Complex, phi_xx: Complex) -> Real:
        dy, dz, real = self._dy, self._dz, self._fft.to_plane
        phi_y, phi_z = phi * dy, phi * dz
        yy, zz = real(phi_y * dy), real(phi_z * dz)
        source = real(phi_xx) * (yy + zz) + yy * zz
        for mixed in (phi_x * dy, phi_x * dz, phi_y * dz):
            source -= real(mixed) ** 2
        return source
