"""Second-order Lagrangian perturbation theory on the particle lattice.

x = q + D ∇φ1 + E ∇φ2, with ∇²φ1 = −δ and ∇²φ2 = Σ_{i<j} (φ1,ii φ1,jj − φ1,ij²).
"""

from collections.abc import Iterator

import numpy as np

from pecvel.cosmology.growth import Epoch
from pecvel.jit import kernel
from pecvel.mesh.grid import Complex, Real
from pecvel.progress import track
from pecvel.simulation.fft import SlabFFT
from pecvel.simulation.particles import Particles, wrap
from pecvel.simulation.slabs import Slabs

_GROUP = 8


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
    nodes = slabs.grid.nodes().astype(np.float32)

    for index, (dx, dy, dz) in enumerate(solver.gradient(displacement, "initial positions")):
        out = _plane_of(particles, "position", index)
        _displace(out, nodes[slabs.planes[index]], nodes, dx, dy, dz, np.float32(box))
    # Freed before the velocities are touched, which keeps the peak below that of a time step.
    del displacement
    for index, gradient in enumerate(solver.gradient(speed, "initial velocities")):
        np.stack(gradient, axis=-1, out=_plane_of(particles, "velocity", index))
    del speed
    within = np.arange(side**2, dtype=particles["id"].dtype).reshape(side, side)
    for index, plane in enumerate(slabs.planes):
        _plane_of(particles, "id", index)[...] = within + plane * side**2
    return particles


def _plane_of(particles: Particles, name: str, index: int) -> np.ndarray:
    """The rows of one lattice plane, as a view indexed [j, k].

    Planes are interleaved in groups, row by row. Particles that are close in space are then
    close in memory, and the mesh around them stays in the cache.
    """
    side, column = particles.side, particles[name]
    first = index - index % _GROUP
    group = column[first * side**2 : (first + _GROUP) * side**2]
    return group.reshape(side, -1, side, *column.shape[1:])[:, index - first]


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

    def gradient(self, potential: list[Complex], label: str) -> Iterator[list[Real]]:
        """The three components of a potential's gradient, plane by plane."""
        for plane, plane_x in self._track(potential, label):
            yield [self._fft.to_plane(m) for m in (plane_x, plane * self._dy, plane * self._dz)]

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


@kernel
def _displace(
    out: Real, x: np.float32, nodes: Real, dx: Real, dy: Real, dz: Real, box: np.float32
) -> None:
    for j in range(len(nodes)):
        for k in range(len(nodes)):
            out[j, k, 0] = wrap(x + dx[j, k], box)
            out[j, k, 1] = wrap(nodes[j] + dy[j, k], box)
            out[j, k, 2] = wrap(nodes[k] + dz[j, k], box)
